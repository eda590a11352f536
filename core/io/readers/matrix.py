"""Adjacency matrices: a row is a source, a column a target."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.readers.raw import RawGraph, require_size
from blockmotif.core.io.readers.simplify import weigh_alike
from blockmotif.core.io.readers.values import fill_missing, require_finite
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError
from blockmotif.schema.limits import Limits

Names = tuple[str, ...]
CellPlace = Callable[[int, int], str]

_LARGEST_HALVED = 2048  # the indices of a larger triangle are not worth their memory


def graph_of_matrix(
    matrix: Any,
    read_as: str,
    options: DatasetOptions,
    limits: Limits,
    names: tuple[Names, Names] | None = None,
    place: CellPlace = lambda row, column: f"Row {row + 1}, column {column + 1}",
) -> RawGraph:
    """`matrix` is a NumPy array or a SciPy sparse one; `names` are its rows' and columns'."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"It holds {matrix.dtype.name} values. Save the weights as real numbers.")
    if names is None and matrix.shape[0] != matrix.shape[1]:
        refuse_triangles(*matrix.shape)
        raise InputError(
            f"It has {matrix.shape[0]:,} rows of {matrix.shape[1]:,} numbers, and a matrix without "
            "names must be square. Export a square one, or a CSV file with row and column names."
        )
    require_size(limits, nodes=max(matrix.shape))
    nodes, node_of_column = (
        _named_nodes(*names) if names else (numbered_nodes(matrix.shape[0]), None)
    )
    ids: Any = "listed" if names else "positions"
    if node_of_column is None and not options.directed and (half := _half(matrix, options)):
        loops = int(np.count_nonzero(matrix.diagonal()))
        return RawGraph(nodes, ids, *half, read_as, is_matrix=True, mirrored=True, loops=loops)
    rows, columns, weight = _entries(matrix, limits)
    ends = rows, columns if node_of_column is None else node_of_column.take(columns)
    # A diagonal of NaN or infinity, as correlations have, is dropped like any loop.
    weight = np.where((ends[0] == ends[1]) & ~np.isfinite(weight), 1, weight)
    weight = require_finite(weight, options, lambda i: place(int(rows[i]), int(columns[i])))
    source, target = ends[::-1] if options.transpose else ends
    read_as += ", columns to rows" if options.transpose else ""
    return RawGraph(nodes, ids, source, target, weight, read_as, is_matrix=True)


def refuse_triangles(*sides: int) -> None:
    """For numbers that are no square matrix, if they would fill half of one."""
    count = max(sides)
    nodes = round((1 + (1 + 8 * count) ** 0.5) / 2)
    if count > 5 and nodes * (nodes - 1) == 2 * count and (min(sides) == 1 or count > 100):
        raise InputError(
            f"Its {count:,} numbers in a line may be the bare triangle of a {nodes} x {nodes} "
            "matrix, which does not say in what order the pairs come. Save square matrices "
            "(SciPy's squareform, nilearn's vec_to_sym_matrix), or name each column like A.B."
        )


def checked(sparse: Any) -> Any:
    """SciPy trusts the indices of a sparse matrix unless it is asked to check them."""
    if hasattr(sparse, "check_format"):
        sparse.check_format(full_check=True)
    return sparse


@lru_cache(1)  # a cohort shares one table, which is then stored once
def numbered_nodes(count: int, first: int = 0) -> pl.DataFrame:
    return pl.int_range(first, first + count, eager=True).cast(pl.String).to_frame("id")


@lru_cache(1)
def _named_nodes(rows: Names, columns: Names) -> tuple[pl.DataFrame, Array | None]:
    ids = pl.Series(rows + columns).unique(maintain_order=True)
    places = pl.Series(columns).cast(pl.Enum(ids)).to_physical().to_numpy()
    return ids.to_frame("id"), None if rows == columns else places


def _half(matrix: Any, options: DatasetOptions) -> tuple[Array, Array, Array] | None:
    """The upper triangle of a dense, symmetric matrix, whose edges then need no sorting."""
    if not isinstance(matrix, np.ndarray) or len(matrix) > _LARGEST_HALVED:
        return None
    rows, columns, upper, lower = _triangle(len(matrix))
    cells = matrix.ravel()
    forth, back = (fill_missing(cells.take(half), options) for half in (upper, lower))
    filled = forth != 0
    if not (filled.any() and np.isfinite(forth).all() and np.array_equal(filled, back != 0)):
        return None
    if not filled.all():
        rows, columns, forth, back = (each[filled] for each in (rows, columns, forth, back))
    return (rows, columns, forth) if weigh_alike(forth, back) else None


@lru_cache(1)
def _triangle(size: int) -> tuple[Array, Array, Array, Array]:
    rows, columns = np.triu_indices(size, 1)
    narrow = np.min_scalar_type(size)
    return rows.astype(narrow), columns.astype(narrow), rows * size + columns, columns * size + rows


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
