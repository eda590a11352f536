"""A matrix in a table: its names, its corner, its margins and its blanks."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array, Bools
from blockmotif.core.io.readers.grid import counts_rows
from blockmotif.core.io.readers.layout import MatrixLayout
from blockmotif.core.io.readers.matrix import CellPlace, Names, graph_of_matrix
from blockmotif.core.io.readers.names import end_role, is_margin_name, is_synaptic, squashed
from blockmotif.core.io.readers.raw import RawGraph
from blockmotif.core.io.readers.values import as_ids, require_exact
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.limits import Limits

_MADE_UP = r"(?i)^(var|v|x|column|col|field|row|unnamed:|\.\.\.)[ _]?"


@dataclass(frozen=True)
class MatrixTable:
    numbers: Array
    rows: Names | None
    columns: Names | None
    corner: str
    format: str
    place: CellPlace
    blank: Bools | None = None


def cells_of(layout: MatrixLayout, options: DatasetOptions) -> MatrixTable:
    grid, first, skipped = layout.grid, int(layout.row_names), int(layout.column_names)
    if grid.ragged:
        raise InputError(f"{grid.ragged}. Write a matrix with every row in full, not a triangle.")
    if grid.width == first or len(grid.rest) < skipped:
        raise InputError("It holds names but no weights. Check that the export finished.")

    def place(row: int, column: int) -> str:
        return f"Line {grid.lines[skipped + row]}, column {first + column + 1}"

    numbers, blank = grid.numbers(range(first, grid.width), options, place, with_top=not skipped)
    rows = tuple(as_ids(grid.column(0, with_top=not skipped)).fill_null("")) if first else None
    columns = tuple(grid.top[first:]) if skipped else None
    corner = grid.top[0] if first and skipped else ""
    return MatrixTable(numbers, rows, columns, corner, grid.format, place, blank)


def read_matrix(table: MatrixTable, options: DatasetOptions, limits: Limits) -> RawGraph:
    table, notes = _without_margins(table)
    names, numbered = _align(table.rows, table.columns, options.layout == "matrix")
    matrix = table.numbers
    if table.blank is not None:
        matrix[table.blank] = np.where(_missing(table.blank, matrix, names), np.nan, 0)[table.blank]
    if names and set(names[0]) != set(names[1]):
        _refuse_stray_names(*names, matrix)
        notes.append("The rows and columns name different nodes, and were aligned by name.")
    row_word = re.split(r"[\\/|]", table.corner)[0]
    stated = {"directed": True} if is_synaptic(row_word) and options.directed is None else {}
    if options.transpose is None and end_role(row_word) == "target":
        stated["transpose"] = True
    options = options.model_copy(update=stated) if stated else options
    read_as = f"matrix {'with' if names else 'without'} names in {table.format}"
    graph = graph_of_matrix(matrix, read_as, options, limits, names, table.place)
    graph.declared_directed, graph.notes = stated.get("directed"), notes
    if numbered:
        graph.ids = "numbered"
    return graph


def _without_margins(table: MatrixTable) -> tuple[MatrixTable, list[str]]:
    """A last row or column that sums the others is no node."""
    row, column = (names[-1] if names else "" for names in (table.rows, table.columns))
    matrix = table.numbers
    stray = row != column and bool(row and column)
    sums = [_sums_the_rest(each) for each in (matrix, matrix.T)]
    has_row, has_column = (
        fits and (all(sums) or is_margin_name(name) or (stray and name not in (others or ())))
        for fits, name, others in [(sums[0], row, table.columns), (sums[1], column, table.rows)]
    )
    if not (has_row or has_column):
        return table, []
    rows, columns = slice(-1 if has_row else None), slice(-1 if has_column else None)
    return replace(
        table,
        numbers=matrix[rows, columns],
        blank=None if table.blank is None else table.blank[rows, columns],
        rows=table.rows and table.rows[rows],
        columns=table.columns and table.columns[columns],
    ), [f"Its margin {(row if has_row else column)!r} sums the weights, and was left out."]


def _sums_the_rest(matrix: Array) -> bool:
    if len(matrix) < 3 or abs(np.nansum(matrix[:-1, 0]) - matrix[-1, 0]) > abs(matrix[-1, 0]) / 500:
        return False
    rest, last = np.nan_to_num(matrix[:-1]), np.nan_to_num(matrix[-1])
    shown = np.isfinite(matrix[-1]) & (last != 0)  # the corner is often left blank
    shown[:-1] = True
    with np.errstate(over="ignore", invalid="ignore"):
        fits = np.allclose(rest.sum(axis=0)[shown], last[shown], rtol=1e-3)
    return fits and bool((np.count_nonzero(rest[:, :-1], axis=0) > 1).any())


def _missing(blank: Bools, matrix: Array, names: tuple[Names, Names] | None) -> Bools:
    """A blank is 0 in the unwritten half of a matrix, and where a file writes its zeros so."""
    ends = [np.array(each) for each in names] if names else list(map(np.arange, blank.shape))
    pairs = ends[0][:, None] != ends[1]
    if np.array_equal(*ends):
        for half in np.tril(pairs), np.triu(pairs):
            if blank[half].all():
                pairs &= ~half
                break
    blank, written = blank & pairs, ~blank & pairs
    kept = [np.isin(side, [*ends[0][written.any(1)], *ends[1][written.any(0)]]) for side in ends]
    only_whole_nodes = not (blank & kept[0][:, None] & kept[1]).any() and written.sum() > 2
    return np.asarray(blank & (only_whole_nodes or (matrix[written] == 0).any()), bool)


def _refuse_stray_names(rows: Names, columns: Names, matrix: Array) -> None:
    """Aligning by name would turn a slip in one name into a node."""
    if len(rows) == len(columns) and np.allclose(matrix, matrix.T, equal_nan=True):
        differing = [pair for pair in zip(rows, columns, strict=True) if pair[0] != pair[1]]
        if len(differing) < len(rows) or len(rows) > 3:
            raise InputError(
                f"It is symmetric, but its row {differing[0][0]!r} is called {differing[0][1]!r} "
                "as a column. Give rows and columns the same names."
            )


def _names(cells: Names, side: str) -> Names:
    ids = as_ids(pl.Series(cells, dtype=pl.String))
    require_exact(ids)
    if ids.has_nulls():
        raise InputError(f"Its {side} {ids.is_null().arg_true()[0] + 1} has no name. Give it one.")
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"Several {side}s are called {quote_some(repeated)}. Give each node its own name, "
            "or remove the names and upload them as `nodes`."
        )
    if margins := [name for name in ids if is_margin_name(name) and name.lower() != "all"]:
        raise InputError(f"It has a {side} called {margins[0]!r}, which is no node. Remove that.")
    return tuple(ids)


@lru_cache(1)  # a cohort's files share their names
def _align(
    rows: Names | None, columns: Names | None, told: bool
) -> tuple[tuple[Names, Names] | None, bool]:
    """The names that count, and whether they only number the nodes.

    Writers make up numbers or V1, V2... where a matrix has none.
    """
    rows, columns = rows and _names(rows, "row"), columns and _names(columns, "column")
    real = [names for names in (rows, columns) if names and not _counts(names, _MADE_UP)]
    if not (rows and columns):
        return ((real[0], real[0]) if real else None), False
    if set(rows) == set(columns):
        return (rows, columns), rows not in real
    if len(real) == 2:
        # R turns the column name "1 a" into "X1.a".
        plain = [[squashed(name).removeprefix("x") for name in names] for names in real]
        if plain[0] == plain[1]:
            return (rows, rows), False
        is_apart = len(rows) == len(columns) > 3 and set(rows).isdisjoint(columns)
        if is_apart and not told and _counts(columns, r"^\D+"):
            raise InputError(
                f"Its columns {quote_some(columns, 2)} may be the nodes of its rows, or others. "
                'Give rows and columns the same names, or for others set `layout` to "matrix".',
                {"layout": ["matrix"]},
            )
        return (rows, columns), False
    if real and len(rows) != len(columns):
        return ((rows, columns) if set(rows) & set(columns) else None), False
    return ((real[0], real[0]) if real else None), False


def _counts(names: Names, prefix: str) -> bool:
    return counts_rows(pl.Series([re.sub(prefix, "", name) for name in names]))
