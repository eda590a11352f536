"""The files of datasets and of large results, in a folder or in S3, each under its id."""

import errno
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

from blockmotif.store.errors import StorageError
from blockmotif.store.settings import Settings

UPLOADS = "uploads"
"""Where a dataset keeps its files as they came, until they have been read."""
_LEAST_FREE_BYTES = 2**20


class Storage(Protocol):
    def put(self, key: str, content: bytes | Path, *, durable: bool = True) -> None: ...

    def path(self, key: str) -> Path:
        """A local file to read. Raises FileNotFoundError."""

    def remove(self, prefix: str) -> None: ...

    def size(self, prefix: str) -> int: ...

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


def open_storage(settings: Settings, *, create: bool = True) -> Storage:
    """A child process must not `create`: to it, a folder that has gone is an outage."""
    location = settings.storage_url or str(settings.data_dir / "files")
    url = urlsplit(location)
    if url.scheme == "s3":
        from blockmotif.store.bucket import Bucket

        return Bucket(settings)
    if url.scheme not in ("", "file"):
        raise ValueError("BLOCKMOTIF_STORAGE_URL must be a folder, file://... or s3://...")
    root = Path(unquote(url.path) if url.scheme else location)
    if create and settings.storage_url:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    elif create:
        make_private(root)
    return Folder(root)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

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
        self._require_reachable()
        target = self.root / key
        (self.root / Path(key).parts[0]).mkdir(mode=0o700, exist_ok=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}")
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def path(self, key: str) -> Path:
        try:
            return (self.root / key).resolve(strict=True)
        except FileNotFoundError:
            self._require_reachable()
            with os.scandir(self.root) as folders:
                if next(folders, None) is None:  # as a share leaves it that is not mounted
                    raise StorageError("The folder of stored files is empty.") from None
            raise

    def remove(self, prefix: str) -> None:
        self._require_reachable()
        shutil.rmtree(self.root / prefix, ignore_errors=True)  # another process may be at it too
        if (self.root / prefix).exists():
            raise OSError(f"Some files of {prefix} could not be removed.")

    def size(self, prefix: str) -> int:
        self._require_reachable()
        # A name that begins with a dot is a draft.
        return sum(p.stat().st_size for p in (self.root / prefix).rglob("[!.]*") if p.is_file())

    def ping(self) -> None:
        self._require_reachable()
        require_room(self.root)

    def drop_deleted(self, existing: Callable[[set[str]], set[str]]) -> None:
        """A folder keeps no copies."""

    def _require_reachable(self) -> None:
        if not os.access(self.root, os.W_OK):
            raise StorageError("The folder of stored files cannot be reached just now.")


def require_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, "The disk is full.")


def make_private(folder: Path) -> None:
    """For a folder that is ours alone, whoever made it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # it is another user's, who has shared it
        folder.chmod(0o700)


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
