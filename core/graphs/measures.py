"""What a test measures in each cell."""

from collections.abc import Sequence

import numpy as np

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.graphs.counting import count_edges
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.analysis import Measure
from blockmotif.schema.errors import InputError

_PROBES = 3
NEARLY_COMPLETE, _SIGNED = 0.9, 0.01  # shares of the pairs with an edge, and of negative edges
_TELLING_PAIRS = 10


def default_measure(sides: Sequence[Selected]) -> Measure:
    """Presence says nothing in graphs that are signed or nearly complete. Judged on a few graphs
    of each side, spread evenly over the order of their names."""
    return "mean_weight" if any(map(_needs_weights, sides)) else "density"


def _needs_weights(side: Selected) -> bool:
    edges = pairs = negative = listed = 0
    weights: set[float] = set()
    for row in np.unique(np.linspace(0, len(side.graphs) - 1, _PROBES).astype(int)).tolist():
        if not side.graphs[row].weighted:
            continue
        kept = side.edges(row)
        weights.update(kept.weight_range())
        negative, listed = negative + int((kept.weight < 0).sum()), listed + len(kept)
        counted = count_edges(kept, side.membership(row), side.blocks)[0]
        possible = side.blocks.pairs(side.sizes[row])
        # Large cells with no edge at all were not measured, as between hemispheres taken apart.
        measured = (counted > 0) | (possible < _TELLING_PAIRS)
        edges, pairs = edges + int(counted.sum()), pairs + int(possible[measured].sum())
    signed = _SIGNED * listed < negative < (1 - _SIGNED) * listed
    return len(weights) > 1 and (signed or edges >= NEARLY_COMPLETE * pairs > 0)


def means_of(edges: Array, pairs: Array, weights: Floats | None, measure: Measure) -> Floats:
    """The measure before any log; NaN where there is nothing to average over."""
    totals = edges if measure == "density" else weights
    if totals is None:
        raise ValueError(f"{measure} needs counts with weights")
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / (edges if measure == "mean_edge_weight" else pairs))


def log_of_means(means: Floats, starts: Ints | None = None) -> Floats:
    """A zero counts as half the smallest positive mean of its column, so that neither the weights'
    unit nor other cells can matter. Runs of columns that begin at `starts` share theirs."""
    if (means < 0).any():
        raise InputError(
            "Some cell's mean weight is negative, and so has no log. Use the measure "
            "`mean_weight`, or drop negative edges with `edges.min_weight: 0`."
        )
    smallest = means.min(axis=0, where=means > 0, initial=np.inf)
    if starts is not None:
        sizes = np.diff(starts, append=len(smallest))
        smallest = np.minimum.reduceat(smallest, starts).repeat(sizes)
    floored = np.maximum(means, np.where(np.isfinite(smallest), smallest / 2, 1))
    return np.asarray(np.log(floored, out=floored))
