"""Merge blocks, several pairs at a time."""

import numpy as np

from blockmotif.core.arrays import Bools, Floats, Ints, ratio
from blockmotif.core.discovery.length import block_length, count_length, log_choose, log_factorial
from blockmotif.core.discovery.moves import doubt
from blockmotif.core.discovery.state import State

_NEIGHBOURS = 3  # each block's nearest, whose merges are costed
_MOST_DOUBT = np.log(2) / 2  # for each node, in blocks that can be told apart at all
_ALIKE = 0.8  # the prior share of two blocks' counts that go by their sizes


def merge_once(state: State, fewest: int, *, forced: bool) -> State:
    """The cheapest merges: those that shorten the description, or any if `forced`.

    Each family keeps at least `fewest` blocks. Gives the same state if there is nothing to merge.
    """
    spare = np.bincount(state.family) - fewest
    first, second = _candidates(state, spare[state.family] > 0)
    if not len(first):
        return state
    degrees, capped = _degrees(state, first, second)
    cost = _costs(state, first, second) - degrees
    close = ~capped & (-cost < _MOST_DOUBT * (state.sizes[first] + state.sizes[second]))
    order = np.argsort(cost, kind="stable")[: len(state) // 2 + 1]
    into, taken = np.arange(len(state)), np.zeros(len(state), bool)
    for pair in order[forced | (cost[order] < 0)]:
        a, b = first[pair], second[pair]
        if not (taken[a] or taken[b]) and spare[state.family[a]] > 0:
            if not forced and close[pair] and cost[pair] + doubt(state, a, b) > 0:
                continue
            into[b] = a
            spare[state.family[a]] -= 1
        taken[[a, b]] = True  # a block whose better partner is taken waits for the next round
    return state.merged(into) if taken.any() else state


def _candidates(state: State, open_: Bools) -> tuple[Ints, Ints]:
    """Near by Hellinger distance, weighted as the likelihood would."""
    rows = state.cells.reshape(len(state), -1).clip(0)
    total = rows.sum(axis=1) + 1e-9
    roots = np.sqrt(rows / total[:, None])
    distance = (1 - roots @ roots.T) * np.outer(total, total) / np.add.outer(total, total)
    allowed = (state.family[:, None] == state.family) & ~np.eye(len(state), dtype=bool) & open_
    nearest = np.argsort(np.where(allowed, distance, np.inf), axis=1)[:, :_NEIGHBOURS]
    near = np.zeros_like(allowed)
    np.put_along_axis(near, nearest, True, axis=1)
    first, second = np.nonzero(np.triu((near | near.T) & allowed))
    return first, second


def _costs(state: State, a: Ints, b: Ints) -> Floats:
    """The change in length from each merge alone, but for `_degrees`."""
    own = block_length(state.totals, state.sizes)
    joint = block_length(state.totals[a] + state.totals[b], state.sizes[a] + state.sizes[b])
    return joint - own[a] - own[b] - _cells(state, a, b) - _counts(state, a, b)


def _cells(state: State, a: Ints, b: Ints) -> Floats:
    cells, pairs = state.cells.clip(0), np.arange(len(a))
    each = log_factorial(cells)
    saved = log_factorial(cells[a] + cells[b]) - each[a] - each[b]
    saved[pairs, :, a] = saved[pairs, :, b] = 0
    corners = np.array([cells[a, :, a], cells[a, :, b], cells[b, :, a], cells[b, :, b]])
    inside = (log_factorial(corners.sum(axis=0)) - log_factorial(corners).sum(axis=0)) / 2
    total: Floats = saved.sum(axis=(1, 2)) + inside.sum(axis=1)
    if state.sides:
        weight = ratio(state.totals[a], state.totals[a] + state.totals[b])
        total -= state.sides.merging(cells, a, b, weight)
    return total


def _degrees(state: State, a: Ints, b: Ints) -> tuple[Floats, Bools]:
    """What joining two histograms saves, and whether that had to be raised.

    Degrees can tell which of two blocks a node is in, but only once. The prior takes in- and
    out-degrees as unrelated, and where they go together it would keep hubs in a block apart.
    """
    histogram = np.ascontiguousarray(state.histogram.T)
    factorials = log_factorial(np.arange(2 * histogram.max() + 1))
    alone = factorials[histogram].sum(axis=1)
    saved = factorials[histogram[a] + histogram[b]].sum(axis=1) - alone[a] - alone[b]
    which = log_choose(state.sizes[a] + state.sizes[b], state.sizes[a])
    least = (state.network.directions - 1) * which
    return np.maximum(saved, least), saved < least


def _counts(state: State, a: Ints, b: Ints) -> Floats:
    """What it takes to state two blocks' counts in place of their sums.

    Two blocks of one metablock differ in a few cells, and the rest go by their sizes. The flat
    prior charges for all, and so would merge blocks that a hierarchical prior tells apart.
    """
    flat = count_length(state.network, len(state)) - count_length(state.network, len(state) - 1)
    rows = state.cells.reshape(len(state), -1).clip(0)
    first, both = rows[a], rows[a] + rows[b]
    share = (state.sizes[a] / (state.sizes[a] + state.sizes[b]))[:, None]
    binomial = log_choose(both, first) + first * np.log(share) + (both - first) * np.log1p(-share)
    saved = np.log(_ALIKE * np.exp(binomial) * (both + 1) + 1 - _ALIKE).sum(axis=1)
    return np.asarray(np.minimum(flat, np.maximum(flat, np.log1p(both).sum(axis=1)) - saved))
