"""Scores that let connected cells support each other, for a permutation test of their maximum.

Cells are the edges of a graph whose nodes are blocks. Each function takes rows of statistics, one
for each draw, and treats the rows as separate graphs.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from blockmotif.core.arrays import Array, Bools, Floats, Ints, alike

Ends = tuple[Ints, Ints]

_EXTENT_POWER, _HEIGHT_POWER = 0.5, 3  # within the range that Baggio et al. recommend
_STEP, _STEPS = 0.2, 250


def components(passing: Bools, ends: Ends) -> tuple[Ints, Ints, Ints]:
    """The network-based statistic (Zalesky et al. 2010): the cells in each connected set.

    Returns the row, the cell and the component's number for each true entry of `passing`.
    """
    row, cell = np.divmod(np.flatnonzero(passing), passing.shape[1])
    nodes = _node_count(ends)
    source, target = (row * nodes + end[cell] for end in ends)
    return row, cell, _connect(source, target, len(passing) * nodes)[source]


def largest_component(passing: Bools, ends: Ends) -> Floats:
    row, _, component = components(passing, ends)
    largest = np.zeros(len(passing))
    np.maximum.at(largest, row, np.bincount(component)[component] * 1.0)
    return largest


def enhance(t: Array, ends: Ends) -> Floats:
    """The threshold-free network-based statistic (Baggio et al. 2018): for each cell, the integral
    up to its |t| of extent(h)^E h^H dh, where extent is the size of its component at threshold h.

    The threshold falls step by step, so that components only ever merge.
    """
    steps = np.minimum(np.maximum(t, 0) / _STEP, _STEPS).astype(np.uint8).ravel()
    nodes = _node_count(ends)
    label: Ints = np.arange(len(t) * nodes)
    extent: Array = np.zeros(len(label))
    gathered = np.zeros(len(label))
    entering, scores = dict(alike(steps)), np.zeros(len(steps))
    for step in range(steps.max(initial=0), 0, -1):
        if (places := entering.get(step)) is not None:
            row, cell = np.divmod(places, t.shape[1])
            source, target = (row * nodes + end[cell] for end in ends)
            scores[places] = -gathered[source]
            first, second = label[source], label[target]
            apart = first != second
            merged = _connect(first[apart], second[apart], len(extent))
            extent = np.bincount(merged, extent + np.bincount(first, minlength=len(extent)))
            label = merged[label]
        gathered += extent[label] ** _EXTENT_POWER * (step * _STEP) ** _HEIGHT_POWER * _STEP
    total = gathered.reshape(len(t), nodes)[:, ends[0]]
    return np.asarray((scores.reshape(t.shape) + total) * (steps > 0).reshape(t.shape))


def _node_count(ends: Ends) -> int:
    return int(max(end.max(initial=0) for end in ends)) + 1


def _connect(source: Ints, target: Ints, nodes: int) -> Ints:
    graph = sparse.coo_array((np.ones(len(source), bool), (source, target)), shape=(nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1])
