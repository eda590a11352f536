"""The variance that cell densities would have if edges were independent."""

import numpy as np

from blockmotif.core.analyses.node_permutation.nodes import Nodes
from blockmotif.core.arrays import Floats, Ints


def edge_variance(nodes: Nodes, source: Ints, target: Ints, pairs: Ints) -> Floats:
    """The arrays run by copy and test, and `pairs` counts ordered pairs."""
    copies, tests = source.shape
    cell_of = np.full((len(nodes.kind),) * 2, -1)
    cell_of[source, target] = np.arange(source.size).reshape(source.shape)
    cell = cell_of[tuple(nodes.block[nodes.arcs])]
    arcs, cell = nodes.arcs[:, cell >= 0], cell[cell >= 0]
    value = 1 / nodes.scale[source]  # of one arc
    mean = value * np.bincount(cell, minlength=source.size).reshape(source.shape) / pairs
    variance = mean * (value - mean)
    if nodes.pair is not None:
        # Homologous edges tend to agree, and only their differences count.
        totals = _squared_totals(nodes.pair[arcs], cell % tests, value.take(cell), tests)
        of_total = totals / pairs[0] - mean.sum(axis=0) ** 2
        variance = (variance.sum(axis=0) - of_total / copies) / (copies - 1)
    counted_twice = (source == target) & (not nodes.directed)
    return np.asarray(variance * (1 + counted_twice) / pairs)


def _squared_totals(ends: Ints, test: Ints, value: Floats, tests: int) -> Floats:
    """Total the values of homologous arcs, and sum the squares of those totals for each test."""
    span = ends.max(initial=0) + 1
    keys, inverse = np.unique((test * span + ends[0]) * span + ends[1], return_inverse=True)
    return np.asarray(np.bincount(keys // span**2, np.bincount(inverse, value) ** 2, tests), float)
