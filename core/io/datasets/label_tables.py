"""Node and subjects tables, as named columns of text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import polars as pl

from blockmotif.core.context import Context
from blockmotif.core.files import scratch_file
from blockmotif.core.io.datasets.parts import budget_of
from blockmotif.core.io.readers.archives import decompressed
from blockmotif.core.io.readers.grid import Grid, counts_rows
from blockmotif.core.io.readers.names import is_id_name, is_label_name, plain_names
from blockmotif.core.io.readers.tables import read_grid
from blockmotif.core.io.readers.values import (
    INTEGER,
    as_ids,
    as_labels,
    is_number,
    is_word,
    trimmed,
)
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError

_ROW_NUMBERS = ("", "#", "x", "index", "unnamed: 0", "no", "no.", "row")


@dataclass(frozen=True)
class Table:
    names: list[str]
    """As the header has them: some may be blank or repeated."""
    columns: list[pl.Series]
    lines: pl.Series
    notes: list[str]

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: pl.Series) -> "Table":
        columns = [column.gather(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines.gather(rows))

    def without(self, index: int) -> "Table":
        kept = [i for i in range(len(self.names)) if i != index]
        names, columns = [self.names[i] for i in kept], [self.columns[i] for i in kept]
        return replace(self, names=names, columns=columns)

    def find(self, *wanted: str) -> int | None:
        lowered = [name.lower() for name in self.names]
        return next((lowered.index(name) for name in wanted if name in lowered), None)

    @cached_property
    def ids(self) -> Callable[[int], pl.Series]:
        columns = self.columns
        return cache(lambda index: as_ids(columns[index]))

    def holds(self, column: int, ids: pl.Series) -> bool:
        return ids.is_in(self.ids(column).implode()).all()

    def is_distinct(self, column: int) -> bool:
        return self.ids(column).drop_nulls().n_unique() == len(self)

    @cached_property
    def has_row_numbers(self) -> bool:
        is_usual = len(self.names) > 1 and self.names[0].lower() in _ROW_NUMBERS
        return is_usual and counts_rows(self.columns[0])

    @cached_property
    def has_nameless_numbers(self) -> bool:
        """As pandas and R write a table's row numbers, in whatever order it has been sorted."""
        is_nameless = len(self.names) > 1 and self.names[0].lower() in ("", "unnamed: 0")
        return is_nameless and self.ids(0).str.contains(INTEGER).all()

    def frame(self, key: int | None) -> pl.DataFrame:
        """The key column first, as ids, then the others as labels."""
        others = [i for i in range(self.has_nameless_numbers, len(self.names)) if i != key]
        order = others if key is None else [key, *others]
        names = plain_names([self.names[i] or ("id" if i == key else "") for i in order])
        columns = [] if key is None else [self.ids(key)]
        columns += as_labels([self.columns[i] for i in others])
        return pl.DataFrame(dict(zip(names, columns, strict=True)))


def read_table_grid(content: bytes, options: DatasetOptions, context: Context) -> Grid:
    with scratch_file() as copy:
        copy.write_bytes(content)
        with decompressed(copy, budget_of(context)) as (path, kind):
            return read_grid(path, kind, options, context.limits, labels=True).without_blanks()


def table_of(grid: Grid, names: Sequence[str] | None) -> Table:
    """`names` are for a table without a header. A bare list becomes one column, `label`."""
    if grid.rest.is_empty() and grid.width > 1 and len(names or [""]) == 1:
        if any(map(is_id_name, grid.top)):
            raise InputError("It has a header but no rows. Check that the export finished.")
        cells = trimmed(pl.Series(grid.top))
        lines = pl.Series([grid.lines[0]] * grid.width)
        return Table(list(names or ["label"]), [cells], lines, grid.notes)
    if names is not None and len(names) != grid.width:
        raise InputError(
            f"It has {grid.width} columns, and `node_columns` names {len(names)}. Name them all."
        )
    repeats_names = names is not None and [n.lower() for n in names] == [
        c.lower() for c in grid.top
    ]
    header = bool(grid.has_header) or repeats_names or (names is None and _has_header(grid))
    if header and grid.rest.is_empty():
        raise InputError("It has a header but no rows. Check that the export finished.")
    return Table(
        names=list(names or (grid.top if header else ["label"])),
        columns=[grid.column(index, with_top=not header) for index in range(grid.width)],
        lines=pl.Series(grid.lines[header:]),
        notes=grid.notes,
    )


def guessed_names(grid: Grid) -> list[str] | None:
    """For a node table whose first row mixes names and numbers just as the others do."""
    numbers = pl.Series([cell for cell in grid.top if is_number(cell)])
    if grid.has_header or grid.rest.is_empty() or numbers.is_empty() or grid.width == 1:
        return None
    is_header = len(numbers) > 1 and counts_rows(numbers)  # as pandas writes one
    if is_header or not all(grid.top) or any(is_id_name(c) or is_label_name(c) for c in grid.top):
        return None
    words = [index for index, cell in enumerate(grid.top) if is_word(cell)]
    if words != [index for index in range(grid.width) if grid.holds_words(index)]:
        return None
    columns = [as_ids(grid.column(index, with_top=True)) for index in range(grid.width)]
    names = [f"column_{index}" for index in range(grid.width)]
    if words:
        names[max(words, key=lambda index: (columns[index].n_unique(), -index))] = "label"
    is_mostly_distinct = 2 * columns[0].n_unique() > len(columns[0])
    if is_mostly_distinct and columns[0].str.contains(r"^[0-9]+$").all():
        names[0] = "id"
    return names


def _has_header(grid: Grid) -> bool:
    first = grid.top[0]
    if grid.width == 1:
        is_usual = is_label_name(first) or is_id_name(first) or first == "x"  # x is R's
        return is_usual and not (grid.column(0, with_top=False) == first).any()
    positions = [str(index) for index in range(grid.width)]
    recurs = any(cell and cell in grid.sample(index) for index, cell in enumerate(grid.top[:9]))
    named = first == "graph" or any(is_id_name(cell) or is_label_name(cell) for cell in grid.top)
    is_pandas = grid.top in (positions, ["", *positions[:-1]]) and grid.holds_words(grid.width - 1)
    if not (named or is_pandas or not first) and (is_number(first) or recurs):
        raise InputError(
            f"Line {grid.lines[0]} looks like data, not a header. Add a header, or for a node "
            'table name the columns in `node_columns`, such as ["id", "label"].'
        )
    return True


def without_repeats(frame: pl.DataFrame, keys: int, lines: pl.Series, what: str) -> pl.DataFrame:
    """One row for each value of the first `keys` columns. Rows that repeat must agree."""
    key = frame[:, :keys].to_struct() if keys > 1 else frame.to_series()
    if key.n_unique() == len(frame):
        return frame
    distinct = frame.to_struct().is_first_distinct()
    if len(clashes := (distinct & ~key.is_first_distinct()).arg_true()):
        later = clashes[0]
        first = next(
            i for i, row in enumerate(frame.iter_rows()) if row[:keys] == frame.row(later)[:keys]
        )
        rows = zip(frame.columns, frame.row(first), frame.row(later), strict=True)
        name, one, other = next(row for row in rows if row[1] != row[2])
        raise InputError(
            f"Lines {lines[first]} and {lines[later]} give the {what} {frame[later, 0]!r} two "
            f"values of {name!r}: {one!r} and {other!r}. Keep one, or add a `graph` column that "
            "says which graph each row is for."
        )
    return frame.filter(distinct)
