"""The cells of a table in any format, before anyone knows what they mean."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array, Bools
from blockmotif.core.io.readers.names import (
    end_columns,
    is_id_name,
    is_usual_header,
    names_ends_plainly,
)
from blockmotif.core.io.readers.values import INTEGER, is_number, is_word, parse_numbers, trimmed
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError

Row = list[str]
SAMPLE_ROWS = 40


@dataclass(frozen=True)
class Grid:
    top: Row
    """The first row, trimmed, which may or may not be a header."""
    rest: pl.DataFrame
    """Text, or numbers where that loses nothing."""
    lines: range | pl.Series
    """Where each row is in the file, `top` included."""
    format: str
    has_header: bool | None = None
    """Where the format tells."""
    comments: Sequence[str] = ()
    """Those above the table."""
    ragged: str | None = None
    """Says which row is first to be shorter than the others; blanks have filled it."""
    notes: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        return len(self.top)

    def column(self, index: int, *, with_top: bool) -> pl.Series:
        below = self.rest.to_series(index)
        if not with_top:
            return below
        first = pl.Series([self.top[index] or None], dtype=pl.String)
        typed = first.cast(below.dtype, strict=False)
        respelt = below.dtype.is_integer() and not re.match(INTEGER, self.top[index])
        if respelt or typed.has_nulls():
            return first.append(below.cast(pl.String))
        return typed.append(below)

    def sample(self, index: int) -> Row:
        """The first filled cells of a column, below the top."""
        cells = self.rest.to_series(index).head(SAMPLE_ROWS).to_list()
        return [text for cell in cells if cell is not None and (text := str(cell).strip())]

    def holds_words(self, index: int) -> bool:
        return not self.rest.to_series(index).dtype.is_numeric() and mostly_words(
            self.sample(index)
        )

    def keep_columns(self, kept: Sequence[int]) -> "Grid":
        return replace(self, top=[self.top[i] for i in kept], rest=self.rest[:, list(kept)])

    def without_first_row(self) -> "Grid":
        if self.rest.is_empty():
            raise InputError("It holds no rows. Check that the export finished.")
        top = ["" if cell is None else str(cell).strip() for cell in self.rest.row(0)]
        return replace(self, top=top, rest=self.rest[1:], lines=self.lines[1:])

    def without_blanks(self) -> "Grid":
        """Without blank rows, and without the blank columns on either side."""
        grid = self.without_blank_rows()
        if grid.top[0] and grid.top[-1]:
            return grid
        blanks = grid.rest.null_count().row(0)
        kept = [i for i in range(grid.width) if grid.top[i] or blanks[i] < len(grid.rest)]
        inner = range(kept[0], kept[-1] + 1) if kept else range(grid.width)
        return grid if len(inner) == grid.width else grid.keep_columns(inner)

    def without_blank_rows(self) -> "Grid":
        grid = self
        if all(column.has_nulls() for column in self.rest):
            filled = self.rest.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            lines = pl.Series(self.lines).filter(pl.Series([True]).append(filled))
            grid = replace(self, rest=self.rest.filter(filled), lines=lines)
        return grid if any(grid.top) else grid.without_first_row()

    def numbers(
        self,
        indices: Sequence[int],
        options: DatasetOptions,
        place: Callable[[int, int], str],
        *,
        with_top: bool,
    ) -> tuple[Array, Bools | None]:
        """Those columns, with NaN for what is missing, and which cells are blank, if any."""
        every = self.rest.get_columns()
        columns, above, height = [every[i] for i in indices], int(with_top), len(self.rest)
        matrix = np.empty((above + height, len(columns)), order="F")
        blank = np.zeros(matrix.shape, bool, order="F")
        worded = [i for i, column in enumerate(columns) if not column.dtype.is_numeric()]
        for index in set(range(len(columns))).difference(worded):
            matrix[above:, index] = columns[index].to_numpy()
            if columns[index].has_nulls():
                blank[above:, index] = columns[index].is_null().to_numpy()
        top = pl.Series([self.top[i] or None for i in indices] * above, dtype=pl.String)

        def place_of(cell: int) -> str:
            if cell < len(top):
                return place(0, cell)
            column, row = divmod(cell - len(top), height)
            return place(above + row, worded[column])

        # All the text at once, so that one decimal mark holds for the whole matrix.
        text = pl.concat([top, *(columns[index] for index in worded)], rechunk=True)
        numbers = parse_numbers(text, options, place_of)
        for whole, cells in (matrix, numbers), (blank, text.is_null().to_numpy()):
            whole[:above] = cells[: len(top)].reshape(above, len(columns))
            whole[above:, worded] = cells[len(top) :].reshape(len(worded), height).T
        return matrix, blank if blank.any() else None


def mostly_words(cells: Row) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(map(is_word, filled)) > len(filled)


def counts_rows(values: pl.Series) -> bool:
    """Whether the values run 0, 1, 2... or 1, 2, 3..."""
    first = [str(cell).strip().removesuffix(".0") for cell in values.head(9).to_list()]
    if not first or first not in ([str(start + i) for i in range(len(first))] for start in (0, 1)):
        return False
    numbers = (values if values.dtype.is_numeric() else trimmed(values)).cast(float, strict=False)
    return bool((np.diff(numbers.to_numpy()) == 1).all())


def usual_width(rows: Sequence[Row]) -> int:
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def filled_width(row: Row) -> int:
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)


def lacks_corner(header: Row, below: Sequence[Row]) -> bool:
    """R's write.table gives the row names no heading, so the header is one cell short."""
    if not below or any(len(row) != len(header) + 1 for row in below):
        return False
    names = [row[0] for row in below]
    if all(name.isdecimal() and len(name) < 20 for name in names):
        numbered = all(int(a) < int(b) for a, b in pairwise(names))
        if numbered and all(map(is_word, header)) and (len(names) > 3 or names[0] == "1"):
            return True
    return len(header) > 1 and names[: len(header)] == header[: len(names)]


def count_titles(rows: Sequence[Row]) -> int:
    """How many of the first rows stand above the table."""
    width = usual_width(rows)
    needed = max(filled_width(row) for row in rows if len(row) == width)
    count = 0
    for index, row in enumerate(rows[:-1]):
        filled, below = [cell for cell in row if cell], rows[index + 1 :]
        if not filled:
            count += count > 0 and count == index
            continue
        lone = len(filled) == 1 and needed > 1 and (bool(row[0]) or needed > 2)
        is_header = len(row) > 1 and (end_columns(row) or (is_usual_header(row) and not lone))
        if is_number(filled[0]) and (len(filled) == 1 or not is_word(filled[1])):
            break
        if lacks_corner(row, below) or (is_header and len(row) - 1 <= width):
            break
        misfit = len(row) < needed or filled_width(row) > width
        recurs = any(filled[0] in other for other in below)
        if recurs or not (lone or misfit or any(map(_is_plain_header, below[:8]))):
            break
        count = index + 1
    return count


def _is_plain_header(row: Row) -> bool:
    named = names_ends_plainly(row) or any(is_id_name(c) or c == "participant_id" for c in row[:2])
    return named and not any(map(is_number, row))


def title_notes(titles: Sequence[Row]) -> list[str]:
    texts = [" ".join(filter(None, row))[:60] for row in titles if any(row)]
    return [f"The title {texts[0]!r} above the table was skipped."] if texts else []
