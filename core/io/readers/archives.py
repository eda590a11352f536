"""The files inside archives and compressed files. A member's name is never used as a path."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from blockmotif.core.files import scratch_file
from blockmotif.core.io.readers.formats import Format, detect
from blockmotif.core.io.readers.raw import reading
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.folders import role_of

_DECOMPRESSORS: dict[Format, Callable[..., Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
}

Opener = Callable[[], IO[bytes] | None]


@dataclass
class Budget:
    """The bytes that compressed files may still expand to."""

    total: int
    per_file: int
    """A file is read whole, so one beyond the memory need not be expanded to the end."""
    spent: int = 0

    def spend(self, size: int, file_size: int = 0) -> None:
        self.spent += size
        if self.spent > self.total:
            raise LimitError(
                f"The upload expands to more than the limit of {self.total:,} bytes. Upload fewer "
                "graphs at once, or ask the operator to raise max_expanded_bytes."
            )
        if file_size > self.per_file:
            raise LimitError(
                f"It expands to more than the {self.per_file:,} bytes of memory that a job may "
                "use. Upload a smaller file, or a compact format such as Parquet or sparse .npz."
            )


def is_archive(path: Path, name: str) -> Format | None:
    """An .npz is a zip of arrays, so only its name tells it from a zipped cohort of .npy files."""
    kind = detect(path)
    if kind == "zip" or (kind == "npz" and name.lower().endswith(".zip")):
        return "zip"
    if kind in _DECOMPRESSORS:
        with reading(kind), _DECOMPRESSORS[kind](path) as file:
            return "tar" if file.read(262)[257:] == b"ustar" else None
    return "tar" if kind == "tar" else None


def zip_listing(path: Path) -> list[tuple[str, int]]:
    """Each member's name and size. A folder's name ends in a slash."""
    with reading("zip"), zipfile.ZipFile(path) as archive:
        return [
            (member.filename.replace("\\", "/"), member.file_size) for member in archive.infolist()
        ]


def zip_members(path: Path, indices: Sequence[int] = ()) -> Iterator[tuple[str, Opener]]:
    with reading("zip"), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        for member in (members[index] for index in indices or range(len(members))):
            if not member.is_dir():
                is_link = member.external_attr >> 28 == 0o12
                opener = (lambda: None) if is_link else partial(archive.open, member)
                yield _plain(member.filename), opener


def tar_members(path: Path, budget: Budget) -> Iterator[tuple[str, Opener]]:
    opener = _DECOMPRESSORS.get(detect(path), open)
    with (
        reading("tar"),
        opener(path, "rb") as file,
        tarfile.open(fileobj=file, mode="r:") as archive,
    ):
        for member in archive:
            name = _plain(member.name)
            if role_of(name) in ("junk", "document"):  # passing over a member expands it too
                budget.spend(member.size)
            if not member.isdir():
                yield (
                    name,
                    partial(archive.extractfile, member) if member.isfile() else lambda: None,
                )
        # tarfile takes a damaged or missing header for the end, and would drop the files after it.
        file.seek(archive.offset)
        ending = file.read(2**20)
        if len(ending) < tarfile.BLOCKSIZE or any(ending):
            raise InputError("The archive is cut short or damaged. Make it again.")


def _plain(name: str) -> str:
    readable = name.encode(errors="replace").decode().replace("\\", "/")
    return str(PurePosixPath(readable))


@contextmanager
def expanded(opener: Opener, budget: Budget) -> Iterator[Path]:
    with scratch_file() as copy:
        with reading("a compressed file"), copy.open("wb") as file:
            if (member := opener()) is None:
                raise InputError("It is a link, not a file. Archive the file itself.")
            with member:
                while chunk := member.read(2**20):
                    budget.spend(len(chunk), file.tell())
                    file.write(chunk)
        yield copy


@contextmanager
def decompressed(path: Path, budget: Budget) -> Iterator[tuple[Path, Format]]:
    """The file itself, or a passing copy of it if it is compressed."""
    kind = detect(path)
    if kind not in _DECOMPRESSORS:
        yield path, _checked(path, kind, budget)
        return
    with expanded(partial(_DECOMPRESSORS[kind], path), budget) as copy:
        yield copy, _checked(copy, detect(copy), budget)


def _checked(path: Path, kind: Format, budget: Budget) -> Format:
    if kind in ("zip", "tar", *_DECOMPRESSORS):
        raise InputError("It is an archive where a single file should be. Unpack it first.")
    if kind in ("npz", "workbook") and zipfile.is_zipfile(path):
        size = sum(size for _, size in zip_listing(path))
        budget.spend(size, size)
    return kind
