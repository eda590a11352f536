"""Arrays of many matrices, read a slab at a time, so that a cohort never sits in memory whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from blockmotif.core.arrays import Array
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError

SLAB_BYTES = 2**27


@dataclass(frozen=True)
class OnDisk:
    """A 3-D array, as far as `layers` needs one."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[tuple[slice, ...]], Array]
    ndim = 3

    def __getitem__(self, index: tuple[slice, ...]) -> Array:
        return self.read(index)


def mapped_anew(array: np.memmap[Any, Any]) -> OnDisk:
    """Mapped pages count as the process's memory for as long as the map lasts."""
    flipped = not array.flags.c_contiguous
    shape = array.shape[::-1] if flipped else array.shape
    path, dtype, offset = str(array.filename), array.dtype, array.offset
    step = max(1, SLAB_BYTES // max(1, shape[1] * shape[2] * dtype.itemsize))

    def read(index: tuple[slice, ...]) -> Array:
        first, *others = index[::-1] if flipped else index
        start, stop, _ = first.indices(shape[0])
        pieces = [
            np.array(np.memmap(path, dtype, "r", offset, shape)[at : min(at + step, stop), *others])
            for at in range(start, stop, step)
        ]
        slab = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        return slab.T if flipped else slab

    return OnDisk(array.shape, dtype, read)


def subject_axis(shape: tuple[int, ...], options: DatasetOptions) -> int:
    a, b, c = shape
    if options.stack_axis is None and a == b == c:
        raise InputError(
            f"In its {a} x {a} x {a} array the subjects may be on either axis. "
            'Set `stack_axis` to "first" or "last".',
            {"stack_axis": ["first", "last"]},
        )
    if not a * b * c or (a != b and b != c):
        raise InputError(f"Its {a} x {b} x {c} array is no stack of square matrices. Save one.")
    return 2 if options.stack_axis == "last" or (not options.stack_axis and a == b) else 0


def layers(stack: Any, axis: int) -> Iterator[Array]:
    count = stack.shape[axis]
    step = max(1, SLAB_BYTES * count // (int(np.prod(stack.shape)) * stack.dtype.itemsize))
    for start in range(0, count, step):
        index = tuple(slice(start, start + step) if i == axis else slice(None) for i in range(3))
        yield from np.moveaxis(stack[index], axis, 0)
