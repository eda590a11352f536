"""From the ids at the ends of edges to node numbers."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.readers.values import (
    EXACT_IN_FLOATS,
    Place,
    as_ids,
    require_exact,
    rounded_id,
)
from blockmotif.schema.errors import InputError


def number_nodes(
    source: pl.Series, target: pl.Series, place: Place
) -> tuple[pl.Series, Array, Array]:
    """The distinct ids in order, and each end's place among them."""
    ends = [_whole_numbers(source), _whole_numbers(target)]
    if len(source) and all(end.dtype.is_integer() and not end.has_nulls() for end in ends):
        bounds = [cast(int, bound) for end in ends for bound in (end.min(), end.max())]
        if min(bounds) >= 0 and max(bounds) < len(source) + 2**18:
            return _number_by_table(ends, max(bounds) + 1)
    if ends[0].dtype != ends[1].dtype:
        ends = [end.cast(pl.String) for end in ends]
    spellings = pl.concat([end.unique() for end in ends]).unique()
    ids = as_ids(spellings)
    if ids.has_nulls():
        row = (as_ids(ends[0]).is_null() | as_ids(ends[1]).is_null()).arg_true()[0]
        raise InputError(f"{place(row)} lacks a source or a target. Complete it or remove it.")
    require_exact(ids)
    distinct = ids.unique().to_frame("id").sort(pl.col("id").str.len_bytes(), "id")["id"]
    codes = ids.cast(pl.Enum(distinct)).to_physical()
    first, second = (end.replace_strict(spellings, codes).cast(codes.dtype) for end in ends)
    return distinct, first.to_numpy(), second.to_numpy()


def _whole_numbers(values: pl.Series) -> pl.Series:
    if not values.dtype.is_float():
        return values
    exact = EXACT_IN_FLOATS if values.dtype == pl.Float64 else 2**24
    if len(long := values.filter(values.is_finite() & (values.abs() > exact))):
        raise rounded_id(long[0])
    is_whole = values.is_finite() & (values == values.floor())
    return values.cast(pl.Int64) if is_whole.all() else values


def _number_by_table(ends: Sequence[pl.Series], size: int) -> tuple[pl.Series, Array, Array]:
    """Small integers index a table, which is several times faster than hashing them."""
    chunks = [[chunk.to_numpy() for chunk in end.get_chunks()] for end in ends]
    present = np.zeros(size, bool)
    for chunk in chunks[0] + chunks[1]:
        present[chunk] = True
    ids = np.flatnonzero(present)
    codes = (np.cumsum(present) - 1).astype(np.min_scalar_type(len(ids)))
    source, target = (np.concatenate([codes.take(chunk) for chunk in end]) for end in chunks)
    return pl.Series(ids).cast(pl.String), source, target
