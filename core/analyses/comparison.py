"""What every test of two sides returns, whatever its unit."""

from dataclasses import dataclass

import polars as pl

from blockmotif.core.arrays import Array, Bools, Floats, Ints
from blockmotif.core.stats import LocalTests
from blockmotif.schema.errors import InputError
from blockmotif.schema.notes import Note


@dataclass(frozen=True)
class Comparison:
    """An entry for each cell, under the null that side a is `scale` times side b."""

    tests: LocalTests
    status: Array | pl.Series
    scale: float
    means: Floats
    """Two rows: side a and side b."""
    ratio: Floats
    """Three rows: the estimate and the ends of its interval."""
    difference: Floats
    density: LocalTests
    """The one test of the overall densities."""
    notes: list[Note]
    resampled: Floats | None = None
    """Log adjusted p-values, from a correction that takes permutations."""
    component: Ints | None = None


def skipped_cells(edges: Array, pairs: Array, skip_empty: str) -> dict[str, Bools]:
    """Why cells cannot be compared, from counts with a row for each side."""
    return {
        "no_pairs": ~pairs.any(axis=0),
        "only_in_a": pairs[1] == 0,
        "only_in_b": pairs[0] == 0,
        "no_edges": ~edges.any(axis=0),
        "no_edges_on_one_side": ~edges.all(axis=0) & (skip_empty == "either"),
    }


def ratio_of(level_a: float, level_b: float) -> float:
    """An estimated scale."""
    if level_a == level_b == 0:
        return 1.0  # there is nothing to test
    if level_a <= 0 or level_b <= 0:
        raise InputError(
            f"Side {'a' if level_a <= 0 else 'b'} has no edges, or no positive total weight, to "
            'estimate a scale from. Give `scale` as a number, or "none".'
        )
    return float(level_a / level_b)
