"""Files in S3, with the most recently used kept on the local disk."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from blockmotif.schema.errors import InputError
from blockmotif.store.errors import StorageError
from blockmotif.store.files import Folder, make_private
from blockmotif.store.settings import Settings

_IN_USE_SECONDS = 60  # whoever was given a path has this long to open it
_AWS_ADDRESS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_VIRTUAL_HOSTED_STYLE_REQUEST")


class Bucket:
    def __init__(self, settings: Settings) -> None:
        self.cache = Folder(settings.data_dir / "cache")
        make_private(self.cache.root)
        self._cache_bytes = settings.cache_bytes
        self._bytes_until_trim = 0
        self._objects = _connect(settings)

    def put(self, key: str, content: bytes | Path, *, durable: bool = True) -> None:
        if durable:
            with _translating_errors():
                self._objects.put(key, content)
        else:
            self.cache.put(key, content, durable=False)
            self._note_cached(key)

    def path(self, key: str) -> Path:
        path = self.cache.root / key
        try:
            os.utime(path)
        except FileNotFoundError:
            self._download(key)
            self._note_cached(key)
        return path

    def remove(self, prefix: str) -> None:
        with _translating_errors():
            for found in self._objects.list(f"{prefix}/"):
                self._objects.delete([item["path"] for item in found])
        self.cache.remove(prefix)

    def size(self, prefix: str) -> int:
        with _translating_errors():
            return sum(item["size"] for found in self._objects.list(f"{prefix}/") for item in found)

    def ping(self) -> None:
        with _translating_errors():
            self._objects.list_with_delimiter("ping/")

    def drop_deleted(self, existing: Callable[[set[str]], set[str]]) -> None:
        cached = {folder.name for folder in self.cache.root.iterdir()}
        for dataset_id in cached - existing(cached):
            self.cache.remove(dataset_id)

    def _note_cached(self, key: str) -> None:
        self._bytes_until_trim -= self.cache.path(key).stat().st_size
        if self._bytes_until_trim <= 0:
            self._bytes_until_trim = self._cache_bytes // 20
            self._trim_cache()

    def _trim_cache(self) -> None:
        """Drop the least recently used files, until the rest fit."""
        found = []
        for folder, _, names in os.walk(self.cache.root):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    found.append((status.st_mtime, status.st_size, path))
        kept = 0
        for used_at, size, path in sorted(found, reverse=True):
            kept += size
            if kept > self._cache_bytes and used_at < time.time() - _IN_USE_SECONDS:
                path.unlink(missing_ok=True)

    def _download(self, key: str) -> None:
        with _translating_errors():
            response = self._objects.get(key)
            with self.cache.drafting(key) as draft, draft.open("wb") as file:
                file.writelines(response.stream())
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave a hollow copy to be read


def _connect(settings: Settings) -> S3Store:
    """Without keys of our own, they come from the AWS variables, or else the machine's role."""
    key, secret = settings.s3_access_key_id, settings.s3_secret_access_key
    if bool(key) != bool(secret):
        raise InputError(
            "Give both BLOCKMOTIF_S3_ACCESS_KEY_ID and BLOCKMOTIF_S3_SECRET_ACCESS_KEY, or neither."
        )
    ours: dict[str, Any] = {
        "endpoint": settings.s3_endpoint,
        "region": settings.s3_region,
        "access_key_id": key,
        "secret_access_key": secret and secret.get_secret_value(),
    }
    # Beside keys of our own, every AWS variable is meant for another program.
    with _hiding(("AWS_",) if key else _AWS_ADDRESS if settings.s3_endpoint else ()):
        endpoints = [settings.s3_endpoint, *map(os.environ.get, _AWS_ADDRESS)]
        plain = any(endpoint.startswith("http://") for endpoint in filter(None, endpoints))
        return S3Store.from_url(
            str(settings.storage_url),
            client_options={"allow_http": plain, "timeout": "10m"},
            retry_config={"max_retries": 5, "retry_timeout": timedelta(seconds=20)},
            **{name: value for name, value in ours.items() if value},
        )


@contextmanager
def _hiding(prefixes: tuple[str, ...]) -> Iterator[None]:
    """The library lets some variables win over its arguments."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(prefixes)}
    try:
        yield
    finally:
        os.environ.update(hidden)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except BaseError as error:
        raise StorageError("The file storage cannot be used just now.") from error
