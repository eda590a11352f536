"""Array types, and the way from arrays to results and parts."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

_VALUES_AT_ONCE = 120_000


def ratio(above: Array | float, below: Array) -> Floats:
    """0 where there is nothing to divide by."""
    return np.asarray(above / (below if below.all() else np.where(below == 0, np.inf, below)))


def slices(length: int, values_each: int, at_once: int = _VALUES_AT_ONCE) -> Iterator[slice]:
    """Runs short enough that working arrays stay small."""
    step = max(1, at_once // max(values_each, 1))
    return (slice(start, start + step) for start in range(0, length, step))


def alike(keys: Array) -> Iterator[tuple[int, Ints]]:
    """Each distinct key, with the places that have it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(map(int, distinct), np.split(order, starts)[1:], strict=True)


def nullable(values: Array) -> list[Any]:
    """Python numbers for a result, with None for what is not finite."""
    boxed = values.astype(object)
    boxed[~np.isfinite(values)] = None
    return list(boxed.tolist())


def finite_or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def pack(**arrays: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(packed: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(packed)) as arrays:
        return dict(arrays)
