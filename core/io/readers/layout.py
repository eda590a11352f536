"""Whether a table is an edge list or a matrix, and where a matrix has its names."""

from dataclasses import dataclass

import polars as pl

from blockmotif.core.io.readers.grid import Grid, counts_rows, mostly_words
from blockmotif.core.io.readers.matrix import refuse_triangles
from blockmotif.core.io.readers.names import end_columns, names_ends_plainly
from blockmotif.core.io.readers.values import as_ids, is_word
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError

_WIDEST_EDGE_LIST = 4  # of those that nothing but their shape tells from a matrix


@dataclass(frozen=True)
class MatrixLayout:
    grid: Grid
    column_names: bool
    row_names: bool


def find_matrix(whole: Grid, grid: Grid, options: DatasetOptions) -> MatrixLayout | None:
    """None for an edge list. `grid` is the `whole` without its blanks."""
    about_rows = options.columns or options.where or options.split_by
    if options.layout == "edges" or (not options.layout and about_rows):
        return None
    told = options.layout == "matrix"
    if grid.top[:2] == ["data", "data"]:  # DSI Studio numbers the regions, then names them
        grid = grid.keep_columns(range(1, grid.width)).without_first_row()
    if grid.rest.is_empty() and grid.width > _WIDEST_EDGE_LIST and not end_columns(grid.top):
        if not mostly_words(grid.top):
            refuse_triangles(1, grid.width)
        raise InputError("It has only one row. A list of labels belongs in `nodes`.")
    if grid.width == 1 and not grid.holds_words(0):
        refuse_triangles(1, len(grid.rest) + 1)
    if not told and (grid.width < 2 or any(map(grid.holds_words, range(1, min(grid.width, 5))))):
        return None
    row_words = grid.holds_words(0)
    header = grid.has_header or options.header
    if header is None:
        header = _has_column_names(grid, row_words)
    if header:
        return _below_header(grid, row_words, told)
    return _without_header(whole, grid, row_words, told)


def _has_column_names(grid: Grid, row_words: bool) -> bool:
    corner, *others = grid.top
    if mostly_words(others) or (not corner and row_words):
        return True
    if row_words or not others or not all(others):
        return False
    names, first = pl.Series(others), grid.column(0, with_top=False)
    if is_word(corner) or (not corner and counts_rows(names) and len(names) > 2):
        return True
    if len(first) == grid.width and counts_rows(pl.Series(grid.top)) and grid.width > 3:
        return True
    distinct = names.n_unique() == len(names) and not first.has_nulls()
    if not corner and distinct and (len(first) != len(names) or _diagonal_is_filled(grid)):
        return True
    numbers = names.cast(pl.Float64, strict=False)
    rising = len(names) > 3 and (numbers.diff() > 0).all() and (numbers % 1 == 0).all()
    is_whole = len(names) > 3 and not numbers.has_nulls() and (numbers % 1 == 0).all()
    if (
        distinct
        and (rising or not corner or (is_whole and _all_below(grid, numbers)))
        and as_ids(names).equals(as_ids(first))
    ):
        raise InputError(
            "Its first row and column may be node ids or weights. Set `header` to true or false.",
            {"header": [True, False]},
        )
    return False


def _all_below(grid: Grid, numbers: pl.Series) -> bool:
    """Whether the first row stands apart from the weights, as an atlas's codes would."""
    inner = grid.rest[:20, 1:].cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    return not (inner >= numbers.to_numpy().min()).any()


def _diagonal_is_filled(grid: Grid) -> bool:
    return all(grid.rest[row, row + 1] is not None for row in range(min(len(grid.rest), 20)))


def _below_header(grid: Grid, row_words: bool, told: bool) -> MatrixLayout | None:
    rows, corner, names = len(grid.rest), grid.top[0], grid.top[1:]
    named = MatrixLayout(grid, column_names=True, row_names=True)
    if row_words:
        shared = set(names).intersection(as_ids(grid.column(0, with_top=False).head(100_000)))
        if 2 * len(shared) >= min(rows, len(names)) and (len(names) > 1 or not corner):
            return named
    is_square = rows in (grid.width, len(names)) and rows > _WIDEST_EDGE_LIST
    if not told and (names_ends_plainly if is_square else end_columns)(grid.top):
        return None
    if corner and not row_words and rows == grid.width:
        _refuse_small(grid.width, told)
        return MatrixLayout(grid, column_names=True, row_names=False)
    if rows == len(names) > 1 and (not corner or rows > 3):
        _refuse_small(rows, told or row_words or not counts_rows(grid.column(0, with_top=False)))
        return named
    is_wide = len(names) > _WIDEST_EDGE_LIST and not (corner and mostly_words(names))
    return named if told or is_wide or (row_words and not corner) else None


def _without_header(whole: Grid, grid: Grid, row_words: bool, told: bool) -> MatrixLayout | None:
    # Where blank stands for zero, a blank row or column is a node, so the whole grid counts.
    has_blanks = not all(grid.top) or any(grid.rest.null_count().row(0))
    candidates = [grid]
    if has_blanks or grid.width != len(grid.rest) + 1:
        ends_blank = not whole.top[-1] and not whole.rest.to_series(-1).count()
        candidates = [whole, whole.keep_columns(range(whole.width - ends_blank))]
    for each in candidates if has_blanks else [grid, *candidates]:
        rows = len(each.rest) + 1
        numbered = rows > 3 and counts_rows(each.column(0, with_top=True))
        if each.width == rows + row_words or (each.width == rows + 1 and numbered):
            ends_filled = all(each.top[:2]) and not any(each.rest[:, :2].null_count().row(0))
            _refuse_small(each.width, told or not ends_filled)
            return MatrixLayout(each, column_names=False, row_names=each.width > rows)
    rows = len(grid.rest) + 1
    if told or grid.width > _WIDEST_EDGE_LIST:
        if grid.ragged:
            raise InputError(f"{grid.ragged}. Write a matrix in full, not a bare triangle.")
        refuse_triangles(min(rows, grid.width), grid.width)
        raise InputError(
            f"It has {rows:,} rows of {grid.width - row_words:,} numbers, and a matrix without "
            "names must be square. Give it row and column names, set `header` to true if its "
            "first row holds them, or if it is an edge list, set "
            '`layout` to "edges".',
            {"header": [True], "layout": ["edges"]},
        )
    return None


def _refuse_small(size: int, settled: bool) -> None:
    if size <= 3 and not settled:
        raise InputError(
            f"A {size} x {size} table of numbers may be a matrix or an edge list. "
            'Set `layout` to "matrix" or "edges".',
            {"layout": ["matrix", "edges"]},
        )
