"""Packs: files of many arrays and tables, written once and never changed.

Arrays are raw and aligned, so they can be memory-mapped; tables are Arrow IPC.
"""

import hashlib
import io
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.files import Files, scratch_file

ALIGNMENT = 64
PACK_BYTES = 2**26  # mapped pages count as memory, so a large cohort takes several packs


@dataclass(slots=True)  # a cohort has hundreds of thousands
class Blob:
    pack: str
    offset: int
    size: int
    dtype: str
    digest: str


class Pack:
    """Gathers many arrays in one file, so that they cost one write to durable storage."""

    def __init__(self, files: Files) -> None:
        self._files, self._key = files, ""
        self._file: IO[bytes] | None = None
        self._draft = ExitStack()
        self._written: dict[str, Blob] = {}
        self._last_table: tuple[pl.DataFrame, Blob] | None = None

    def add_array(self, array: Array) -> Blob:
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        hasher = hashlib.sha256(array.dtype.str.encode())
        hasher.update(array.data)
        digest = hasher.hexdigest()
        if digest not in self._written:
            file = self._file or self._start()
            file.write(bytes(-file.tell() % ALIGNMENT))
            self._written[digest] = Blob(
                pack=self._key,
                offset=file.tell(),
                size=array.nbytes,
                dtype=array.dtype.str,
                digest=digest,
            )
            file.write(array.data)
            if file.tell() > PACK_BYTES:
                self.store()
        return self._written[digest]

    def add_bytes(self, content: bytes) -> Blob:
        return self.add_array(np.frombuffer(content, np.uint8))

    def add_table(self, table: pl.DataFrame) -> Blob:
        if not (self._last_table and self._last_table[0] is table):
            # Gathered afresh and at the oldest level, equal tables give equal bytes and digests.
            buffer, level = io.BytesIO(), pl.CompatLevel.oldest()
            whole = table[np.arange(len(table))] if table.width > 1 else table
            whole.rechunk().write_ipc(buffer, compression="lz4", compat_level=level)
            self._last_table = table, self.add_bytes(buffer.getvalue())
        return self._last_table[1]

    def _start(self) -> IO[bytes]:
        self._key = f"packs/{uuid.uuid4().hex}"  # so that a stale attempt overwrites nothing
        self._path = self._draft.enter_context(scratch_file())
        self._file = self._draft.enter_context(self._path.open("wb"))
        return self._file

    def store(self) -> None:
        if self._file:
            self._file.close()
            self._files.put(self._key, self._path)
        self.close()

    def close(self) -> None:
        self._file = None
        self._draft.close()


@contextmanager
def writing_pack(files: Files) -> Iterator[Pack]:
    with closing(Pack(files)) as pack:
        yield pack
        pack.store()


class Packs:
    """Reads blobs. The last few stay at hand, since a job comes back to the same ones."""

    def __init__(self, files: Files, elsewhere: Mapping[str, Files] | None = None) -> None:
        @lru_cache(4)
        def mapped(key: str) -> Array:
            return np.asarray(np.memmap((elsewhere or {}).get(key, files).path(key), mode="r"))

        self._mapped = mapped
        self._decoded = lru_cache(2)(
            lambda key, start, size: pl.read_ipc(mapped(key)[start : start + size].tobytes())
        )

    def array(self, blob: Blob) -> Array:
        if not blob.size:
            return np.empty(0, blob.dtype)
        return self._mapped(blob.pack)[blob.offset : blob.offset + blob.size].view(blob.dtype)

    def table(self, blob: Blob) -> pl.DataFrame:
        return self._decoded(blob.pack, blob.offset, blob.size).clone()

    def scan(self, blob: Blob) -> pl.LazyFrame:
        return pl.scan_ipc(self.array(blob).tobytes())
