"""The files of datasets and of large results, in a folder or in S3, each under its id."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

from blockmotif.store.settings import Settings

ABANDONED_SECONDS = 24 * 3600


class Storage(Protocol):
    def put(self, key: str, content: bytes | Path, *, durable: bool = True) -> None: ...

    def path(self, key: str) -> Path:
        """A local file to read. Raises FileNotFoundError."""

    def remove(self, prefix: str) -> None: ...

    def ping(self) -> None:
        """Raises OSError."""

    def drop_deleted(self, existing: Callable[[set[str]], set[str]]) -> None:
        """Drop this machine's copies of every dataset that `existing` leaves out."""


@dataclass(frozen=True)
class DatasetFiles:
    storage: Storage
    dataset_id: str

    def put(self, key: str, content: bytes | Path, *, durable: bool = True) -> None:
        self.storage.put(f"{self.dataset_id}/{key}", content, durable=durable)

    def path(self, key: str) -> Path:
        return self.storage.path(f"{self.dataset_id}/{key}")


def open_storage(settings: Settings) -> Storage:
    location = settings.storage_url or str(settings.data_dir / "files")
    url = urlsplit(location)
    if url.scheme == "s3":
        from blockmotif.store.bucket import Bucket

        return Bucket(settings)
    if url.scheme not in ("", "file"):
        raise ValueError("BLOCKMOTIF_STORAGE_URL must be a folder, file://... or s3://...")
    return Folder(Path(unquote(url.path) if url.scheme else location))


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    def put(self, key: str, content: bytes | Path, *, durable: bool = True) -> None:
        with self.drafting(key) as draft:
            if isinstance(content, Path):
                _link_or_copy(content, draft)
            else:
                draft.write_bytes(content)
            if durable:
                _flush(draft)
        if durable:
            for folder in Path(key).parents:
                _flush(self.root / folder)

    @contextmanager
    def drafting(self, key: str) -> Iterator[Path]:
        """A place to write, which takes the key's name only once it is whole."""
        target = self.root / key
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}")
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def path(self, key: str) -> Path:
        return (self.root / key).resolve(strict=True)

    def remove(self, prefix: str) -> None:
        shutil.rmtree(self.root / prefix, ignore_errors=True)  # another process may be at it too
        if (self.root / prefix).exists():
            raise OSError(f"Some files of {prefix} could not be removed.")

    def ping(self) -> None:
        if not os.access(self.root, os.W_OK):
            raise PermissionError("The folder of stored files cannot be written.")

    def drop_deleted(self, existing: Callable[[set[str]], set[str]]) -> None:
        """A folder keeps no copies."""


def remove_abandoned(folder: Path) -> None:
    """Remove what a killed process left in a folder of temporary folders."""
    for left in folder.glob("*"):
        with suppress(OSError):
            if left.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                shutil.rmtree(left)


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # they are on different disks
        shutil.copyfile(source, target)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
