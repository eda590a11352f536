"""Adjacency matrices: a row is a source, a column a target."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.readers.grid import counts_rows
from blockmotif.core.io.readers.layout import MatrixLayout
from blockmotif.core.io.readers.names import squashed
from blockmotif.core.io.readers.raw import RawGraph, require_size
from blockmotif.core.io.readers.values import as_ids, parse_numbers, require_exact, require_finite
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.limits import Limits

Names = list[str] | None


def graph_of_matrix(
    matrix: Any,
    read_as: str,
    options: DatasetOptions,
    limits: Limits,
    names: tuple[list[str], list[str]] | None = None,
    place: Callable[[int, int], str] = lambda row, column: f"Row {row + 1}, column {column + 1}",
) -> RawGraph:
    """`matrix` is a NumPy array or a SciPy sparse one; `names` are its rows' and columns'."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"It holds {matrix.dtype.name} values. Save the weights as real numbers.")
    if names is None and matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"It has {matrix.shape[0]:,} rows of {matrix.shape[1]:,} numbers, and a matrix without "
            "names must be square. Export a square one, or a CSV file with row and column names."
        )
    require_size(limits, nodes=max(matrix.shape))
    rows, columns, weight = _entries(matrix, limits)
    ids = pl.int_range(matrix.shape[0], eager=True).cast(pl.String)
    source, target = rows, columns
    if names:
        ids = pl.Series(names[0] + names[1]).unique(maintain_order=True)
        target = pl.Series(names[1]).cast(pl.Enum(ids)).to_physical().to_numpy().take(columns)
    # A diagonal of NaN or infinity, as correlations have, is dropped like any loop.
    weight = np.where((source == target) & ~np.isfinite(weight), 1, weight)
    return RawGraph(
        nodes=ids.to_frame("id"),
        ids="listed" if names else "positions",
        source=source,
        target=target,
        weight=require_finite(weight, options, lambda i: place(int(rows[i]), int(columns[i]))),
        read_as=read_as,
        is_matrix=True,
    )


def checked(sparse: Any) -> Any:
    """SciPy trusts the indices of a sparse matrix unless it is asked to check them."""
    if hasattr(sparse, "check_format"):
        sparse.check_format(full_check=True)
    return sparse


def _entries(matrix: Any, limits: Limits) -> tuple[Array, Array, Array]:
    if not isinstance(matrix, np.ndarray):
        entries = matrix.tocoo()
        return entries.row, entries.col, entries.data
    filled = matrix != 0
    per_row = filled.sum(axis=1)
    require_size(limits, edges=int(per_row.sum()) // 2)
    numbers = np.arange(max(matrix.shape), dtype=np.min_scalar_type(max(matrix.shape)))
    columns = np.broadcast_to(numbers[: matrix.shape[1]], matrix.shape)[filled]
    return numbers[: len(matrix)].repeat(per_row), columns, np.asarray(matrix[filled])


def read_matrix(layout: MatrixLayout, options: DatasetOptions, limits: Limits) -> RawGraph:
    grid, first, skipped = layout.grid, int(layout.row_names), int(layout.column_names)
    if grid.ragged:
        raise InputError(f"{grid.ragged}. Write every row of a matrix in full.")
    if grid.width == first or len(grid.rest) < skipped:
        raise InputError("It holds names but no weights. Check that the export finished.")

    def place(row: int, column: int) -> str:
        return f"Line {grid.lines[skipped + row]}, column {first + column + 1}"

    names = _align(
        _names(grid.column(0, with_top=not skipped), "row") if first else None,
        _names(pl.Series(grid.top[first:]), "column") if skipped else None,
    )
    read_as = f"matrix {'with' if names else 'without'} names in {grid.format}"
    matrix = _numbers(layout, options, place)
    if names and set(names[0]) != set(names[1]):
        _refuse_stray_names(*names, matrix)
    graph = graph_of_matrix(matrix, read_as, options, limits, names, place)
    graph.notes += grid.notes
    if names and _is_made_up(names[0]):
        graph.ids = "numbered"
    if names and set(names[0]) != set(names[1]):
        graph.notes.append("The rows and columns name different nodes, and were aligned by name.")
    return graph


def _numbers(
    layout: MatrixLayout, options: DatasetOptions, place: Callable[[int, int], str]
) -> Array:
    """Missing weights are NaN here, since on the diagonal they are no fault."""
    grid, first = layout.grid, int(layout.row_names)
    columns = grid.rest.get_columns()[first:]
    above, height = int(not layout.column_names), len(grid.rest)
    matrix = np.empty((above + height, len(columns)), order="F")
    worded = [i for i, column in enumerate(columns) if not column.dtype.is_numeric()]
    for index in set(range(len(columns))).difference(worded):
        column = columns[index]
        matrix[above:, index] = (column.fill_null(0) if column.has_nulls() else column).to_numpy()
    top = pl.Series([cell or None for cell in grid.top[first:]] * above, dtype=pl.String)

    def place_of(cell: int) -> str:
        if cell < len(top):
            return place(0, cell)
        column, row = divmod(cell - len(top), height)
        return place(above + row, worded[column])

    # All the text at once, so that one decimal mark holds for the whole matrix.
    text = pl.concat([top, *(columns[index] for index in worded)], rechunk=True).fill_null("0")
    numbers = parse_numbers(text, options, place_of)
    matrix[:above] = numbers[: len(top)].reshape(above, len(columns))
    matrix[above:, worded] = numbers[len(top) :].reshape(len(worded), height).T
    return matrix


def _refuse_stray_names(rows: list[str], columns: list[str], matrix: Array) -> None:
    """Aligning by name would turn a total, or a slip in one name, into a node."""
    if totals := {rows[-1], columns[-1]}.intersection(["Total", "total", "TOTAL", "Sum", "sum"]):
        raise InputError(f"It ends in a row or column called {totals.pop()!r}. Remove that.")
    if len(rows) == len(columns) and np.allclose(matrix, matrix.T, equal_nan=True):
        differing = [pair for pair in zip(rows, columns, strict=True) if pair[0] != pair[1]]
        if len(differing) < len(rows) or len(rows) > 3:
            raise InputError(
                f"It is symmetric, but its row {differing[0][0]!r} is called {differing[0][1]!r} "
                "as a column. Give rows and columns the same names."
            )


def _names(cells: pl.Series, side: str) -> list[str]:
    ids = as_ids(cells)
    require_exact(ids)
    if ids.has_nulls():
        raise InputError(f"Its {side} {ids.is_null().arg_true()[0] + 1} has no name. Give it one.")
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"Several {side}s are called {quote_some(repeated)}. Give each node its own name, "
            "or remove the names and upload them as `nodes`."
        )
    return ids.to_list()


def _align(rows: Names, columns: Names) -> tuple[list[str], list[str]] | None:
    """The names that count. Writers make up numbers or V1, V2... where a matrix has none."""
    real = [names for names in (rows, columns) if names and not _is_made_up(names)]
    if rows and columns and len(real) == 2:
        # R turns the column name "1 a" into "X1.a".
        plain = [[squashed(name).removeprefix("x") for name in names] for names in real]
        respelt = plain[0] == plain[1] and set(rows) != set(columns)
        return (rows, rows) if respelt else (rows, columns)
    if rows and columns and real and len(rows) != len(columns):
        return (rows, columns) if set(rows) & set(columns) else None
    if rows and columns and set(rows) == set(columns):
        return (rows, columns)
    return (real[0], real[0]) if real else None


def _is_made_up(names: list[str]) -> bool:
    numbers = [re.sub(r"^(V|X|Var|Column|column_)", "", name) for name in names]
    return counts_rows(pl.Series(numbers))
