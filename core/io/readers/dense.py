"""The short way through a plainly written matrix, several times faster than a table's."""

from functools import lru_cache

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.readers.dialect import SEPARATORS
from blockmotif.core.io.readers.matrix import Names
from blockmotif.core.io.readers.matrix_table import MatrixTable
from blockmotif.core.io.readers.names import names_ends_plainly
from blockmotif.core.io.readers.values import is_word
from blockmotif.schema.datasets import DatasetOptions

_NARROWEST = 9  # smaller tables are cheap to read, and may be other things


def plain_matrix(text: bytes, options: DatasetOptions) -> MatrixTable | None:
    """None wherever there is anything to tidy or to doubt."""
    told = options.columns or options.where or options.split_by or options.header is not None
    if told or options.decimal == "," or options.layout not in (None, "matrix"):
        return None
    first = text[: text.find(b"\n")].rstrip(b"\r ")
    separator = next((mark for mark in (b"\t", b",") if mark in first), b" ")
    top = first.split(separator)
    if len(top) < _NARROWEST or any(mark in text for mark in (b"#", b"%", b"'")):
        return None
    lines = [line.rstrip(b"\r ") for line in text.split(b"\n", len(top) + 2)]
    while not lines[-1]:
        lines.pop()
    rows = columns = None
    if len(lines) == len(top) + 1 and (columns := _names(tuple(top), may_count=False)):
        lines = lines[1:]
    elif len(lines) != len(top):
        return None
    elif lines[1].startswith(top[1] + separator) and (
        columns := _names(tuple(top[1:]), may_count=top[0] in (b"", b'""'))
    ):
        parted = [line.partition(separator) for line in lines[1:]]
        if [part[0] for part in parted] != top[1:]:
            return None
        rows, lines = columns, [part[2] for part in parted]
    elif _may_be_ids(top[1:]):
        return None
    if (numbers := _square(lines, separator)) is None:
        return None

    def place(row: int, column: int) -> str:
        return f"Line {row + 1 + bool(columns)}, column {column + 1 + bool(rows)}"

    corner = top[0].decode().strip('" ') if rows else ""
    form = f"{SEPARATORS[separator.decode()]}-separated text"
    return MatrixTable(numbers, rows, columns, corner, form, place)


def _square(lines: list[bytes], separator: bytes) -> Array | None:
    """Parsed as one long column, since polars pays for each column that it reads."""
    text, size = separator.join([b"0", *lines, b""]), len(lines)
    marks = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(separator))
    line_ends = np.cumsum([1, *(len(line) + 1 for line in lines)])
    if len(marks) != size * size + 1 or not np.array_equal(marks[::size], line_ends):
        return None
    try:
        cells = pl.read_csv(
            text,
            eol_char=separator.decode(),
            separator="\n",
            quote_char=None,
            schema={"0": pl.Float64},
        ).to_series()
    except pl.exceptions.PolarsError:
        return None
    is_whole = len(cells) == size * size and not cells.has_nulls()
    return cells.to_numpy().reshape(size, size) if is_whole else None


@lru_cache(1)
def _names(cells: tuple[bytes, ...], *, may_count: bool) -> Names | None:
    """Numbers name the columns only if they count them, beside an empty corner."""
    names = tuple(cell.decode().strip('" ') for cell in cells)
    counted = (tuple(map(str, range(start, start + len(names)))) for start in (0, 1))
    are_words = all(is_word(name) and '"' not in name for name in names)
    is_plain = (are_words and not names_ends_plainly(names)) or (may_count and names in counted)
    return names if is_plain else None


def _may_be_ids(cells: list[bytes]) -> bool:
    try:
        return len(set(cells)) == len(cells) and all(float(cell) % 1 == 0 for cell in cells)
    except ValueError:
        return True
