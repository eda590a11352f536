"""The short way through a plainly written matrix, several times faster than a table's."""

from functools import lru_cache

import polars as pl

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
    width = first.count(separator) + 1
    if width < _NARROWEST or any(mark in text for mark in (b"#", b"%", b"'")):
        return None
    lines = [line.rstrip(b"\r ") for line in text.split(b"\n", width + 2)]
    while not lines[-1]:
        lines.pop()
    rows = columns = None
    corner, size = "", width
    if len(lines) == width + 1 and (columns := _header(first, separator)):
        lines = lines[1:]
    elif len(lines) != width:
        return None
    elif first.split(separator, 2)[1] == lines[1].partition(separator)[0] and _may_name(
        first, separator
    ):
        corner, *names = (cell.strip('"') for cell in first.decode().split(separator.decode()))
        parted = [line.partition(separator) for line in lines[1:]]
        rows = columns = tuple(names)
        if [part[0].decode().strip('"') for part in parted] != names:
            return None
        lines, size = [part[2] for part in parted], width - 1
    elif _may_be_ids(first.split(separator)[1:]):
        return None
    if any(line.count(separator) != size - 1 for line in lines):
        return None
    try:
        # As one long column, since polars pays for each column that it reads.
        cells = pl.read_csv(
            separator.join([b"0", *lines]),
            eol_char=separator.decode(),
            separator="\n",
            quote_char=None,
            schema={"0": pl.Float64},
        ).to_series()
    except pl.exceptions.PolarsError:
        return None
    if cells.has_nulls() or len(cells) != size * size:
        return None

    def place(row: int, column: int) -> str:
        return f"Line {row + 1 + bool(columns)}, column {column + 1 + bool(rows)}"

    form = f"{SEPARATORS[separator.decode()]}-separated text"
    return MatrixTable(cells.to_numpy().reshape(size, size), rows, columns, corner, form, place)


@lru_cache(1)
def _header(line: bytes, separator: bytes) -> Names | None:
    names = tuple(cell.strip('"') for cell in line.decode().split(separator.decode()))
    return (
        names if all(is_word(n.strip()) for n in names) and not names_ends_plainly(names) else None
    )


def _may_name(line: bytes, separator: bytes) -> bool:
    """Numbers name the columns only if they count them, beside an empty corner."""
    corner, _, rest = line.partition(separator)
    cells = rest.replace(b'"', b"").split(separator)
    if corner.strip(b'"') or cells[0] not in (b"0", b"1"):
        return is_word(cells[0].decode()) and _header(rest, separator) is not None
    return cells == [b"%d" % (int(cells[0]) + index) for index in range(len(cells))]


def _may_be_ids(cells: list[bytes]) -> bool:
    try:
        return len(set(cells)) == len(cells) and all(float(cell) % 1 == 0 for cell in cells)
    except ValueError:
        return True
