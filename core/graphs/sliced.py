"""Matrices of graphs by cells that are too large to hold, and are read some cells at a time."""

import tempfile
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from blockmotif.core.arrays import Array, Ints

VALUES_AT_ONCE = 2**21


def cell_slices(shape: tuple[int, ...]) -> Iterator[slice]:
    step = max(1, VALUES_AT_ONCE // shape[0])
    return (slice(start, start + step) for start in range(0, shape[1], step))


@dataclass(frozen=True)
class Sliced:
    """Stands in for an array. `[rows, cells]` and `sum` give ordinary int64 or float64 arrays,
    and `[rows]` another `Sliced`. It has no arithmetic, which would load it whole."""

    shape: tuple[int, int]
    read: Callable[[slice | Ints], Array]
    sums: tuple[Array, Array] | None = None
    """Along each axis, if they are known."""

    __array_ufunc__ = None

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, tuple):
            return by_rows(cast(Array, self), lambda values: values[index])
        rows, cells = index
        if isinstance(cells, int | np.integer):
            return self.read(np.array([cells]))[rows, 0]
        return self.read(cells)[rows]

    def __array__(self, *_: object, **__: object) -> Array:
        raise TypeError("These counts are too large to load; read them by slices of cells.")

    def sum(self, axis: int | None = None) -> Any:
        if self.sums:
            return self.sums[1].sum() if axis is None else self.sums[axis].copy()
        sums = (self.read(cells).sum(axis=axis) for cells in cell_slices(self.shape))
        return np.concatenate(list(sums)) if axis == 0 else sum(sums)


def of_cells(values: Array, cells: slice | Ints) -> Array:
    """`values[:, cells]`, but a broadcast row stays one. Anything else comes row by row, since
    the order in memory decides how sums round."""
    if isinstance(values, np.ndarray) and not values.strides[0]:
        row = values[0, cells]
        return np.broadcast_to(row, (len(values), *row.shape))
    if isinstance(values, np.ndarray) and not isinstance(cells, slice):
        return values.take(cells, axis=1)
    return np.ascontiguousarray(values[:, cells])


def by_rows(values: Array, rearrange: Callable[[Array], Array]) -> Array:
    """Pick or merge rows: now, or for a `Sliced` as its cells are read."""
    if not isinstance(values, Sliced):
        return rearrange(values)
    shape = (len(rearrange(values.read(slice(0)))), values.shape[1])
    return cast(Array, Sliced(shape, lambda cells: rearrange(values.read(cells))))


class Spill:
    """Takes a matrix some rows at a time into a temporary file, in which a cell's values lie
    together. Whole numbers are stored in the narrowest type that holds them."""

    def __init__(self, shape: tuple[int, int], dtype: type) -> None:
        self._shape, self._dtype = shape, dtype
        self._file = tempfile.TemporaryFile(prefix="blockmotif-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._batches: list[tuple[slice, int, np.dtype[Any]]] = []
        self._sums: tuple[Array, Array] = np.zeros(shape[1], dtype), np.zeros(shape[0], dtype)

    def __setitem__(self, rows: slice, values: Array) -> None:
        stored = np.min_scalar_type(values.max()) if values.dtype.kind == "i" else values.dtype
        self._batches.append((rows, self._file.tell(), stored))
        self._file.write(np.ascontiguousarray(values.T, stored).data)
        self._file.flush()
        by_cell, by_row = self._sums
        by_row[rows] = values.sum(axis=1)
        for row in values:  # in the order of an array's own sum, so that it rounds alike
            by_cell += row

    def matrix(self) -> Array:
        return cast(Array, Sliced(self._shape, self._read, self._sums))

    def _read(self, cells: slice | Ints) -> Array:
        width = np.broadcast_to(0, self._shape[1])[cells].shape
        values: Array = np.empty((self._shape[0], *width), self._dtype)
        for rows, offset, stored in self._batches:
            # Mapped only for now, so that the pages read do not add up in this process.
            shape = (self._shape[1], len(values[rows]))
            values[rows] = np.moveaxis(
                np.memmap(self._file, stored, "r", offset, shape)[cells], -1, 0
            )
        return values
