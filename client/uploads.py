"""The multipart fields of an upload, streamed from disk."""

import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path

_CHUNK_BYTES = 2**20


class LazyFile(io.RawIOBase):
    """Open only while a chunk is read, since a cohort may have more files than we may open."""

    def __init__(self, path: Path, on_move: Callable[[int], object]) -> None:
        self.size = path.stat().st_size
        self._path, self._on_move = path, on_move
        self._position = self._sent = 0

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        """Larger chunks than httpx asks for, which it sends as they come, at less cost."""
        with self._path.open("rb") as file:
            file.seek(self._position)
            chunk = file.read(_CHUNK_BYTES)
        self._position += len(chunk)
        self._on_move(self._position - self._sent)  # negative when a retry starts over
        self._sent = self._position
        return chunk


def upload_fields(
    files: Iterable[tuple[str, str, Path]], on_move: Callable[[int], object]
) -> list[tuple[str, tuple[str, LazyFile]]]:
    return [(field, (name, LazyFile(path, on_move))) for field, name, path in files]
