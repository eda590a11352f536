"""What a subject-level test measures in each cell."""

from collections.abc import Sequence

import numpy as np

from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Counts
from blockmotif.schema.analysis import Measure
from blockmotif.schema.errors import InputError


def measure_of(counts: Counts, measure: Measure) -> Floats:
    """A value for each row and cell, NaN where there are no pairs."""
    totals = counts.edges if measure == "density" else counts.weights
    if totals is None:
        raise ValueError(f"{measure} needs counts with weights")
    means = np.divide(
        totals, counts.pairs, out=np.full(totals.shape, np.nan), where=counts.pairs > 0
    )
    return log_of_means(means, counts.names) if measure == "log_mean_weight" else means


def log_of_means(means: Floats, names: Sequence[str]) -> Floats:
    """A zero counts as half the smallest positive mean, so the weights' unit cannot matter."""
    if (means < 0).any():
        name = names[np.nonzero(means < 0)[-2][0]]
        raise InputError(
            f"{name!r} has a cell whose mean weight is negative, and so has no log. Use the "
            "measure `mean_weight`, or drop negative edges with `edges.min_weight: 0`."
        )
    smallest = means.min(where=means > 0, initial=np.inf)
    floored = np.maximum(means, smallest / 2 if np.isfinite(smallest) else 1)
    return np.asarray(np.log(floored, out=floored))
