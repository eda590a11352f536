"""Where one dataset keeps its files."""

import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol


class Files(Protocol):
    """Keys are relative paths of our own making. A file appears whole or not at all."""

    def put(self, key: str, content: bytes | Path, *, durable: bool = True) -> None:
        """Store bytes, or a local file that nobody will change. Caches need not be durable."""

    def path(self, key: str) -> Path:
        """A local file to read or map. Raises FileNotFoundError."""


@contextmanager
def scratch_file() -> Iterator[Path]:
    """A passing file's name. Windows would not open a NamedTemporaryFile a second time."""
    descriptor, name = tempfile.mkstemp(prefix="blockmotif-")
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        with suppress(OSError):  # nor does it remove a file that is still mapped
            Path(name).unlink()


class TemporaryFiles:
    """Files that last as long as this object, for work outside the service."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="blockmotif-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._borrowed: dict[str, Path] = {}

    def borrow(self, path: Path) -> str:
        """A key for a file that stays where it is."""
        key = f"borrowed/{len(self._borrowed)}"
        self._borrowed[key] = path
        return key

    def put(self, key: str, content: bytes | Path, *, durable: bool = True) -> None:
        draft, target = self._folder / uuid.uuid4().hex, self._folder / key
        if isinstance(content, Path):
            try:
                draft.hardlink_to(content)
            except OSError:  # they are on different disks
                shutil.copyfile(content, draft)
        else:
            draft.write_bytes(content)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)

    def path(self, key: str) -> Path:
        return self._borrowed.get(key, self._folder / key).resolve(strict=True)
