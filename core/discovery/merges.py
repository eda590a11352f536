"""Merge blocks, several pairs at a time."""

import numpy as np

from blockmotif.core.arrays import Floats, Ints, ratio
from blockmotif.core.discovery.length import block_length, count_length, log_choose, log_factorial
from blockmotif.core.discovery.state import State

_NEIGHBOURS = 3  # each block's nearest, whose merges are costed exactly
_ALIKE = 0.8  # the prior share of counts that go by size
_SHARE = 0.5  # candidates looked at in one round, for each block


def merge_once(state: State, fewest: int, *, forced: bool) -> State:
    """The cheapest merges: those that shorten the description, or any if `forced`.

    Each family keeps at least `fewest` blocks. Gives the same state if there is nothing to merge.
    """
    spare = np.bincount(state.family) - fewest
    first, second = _candidates(state)
    cost = _costs(state, first, second)
    into, taken = np.arange(len(state)), np.zeros(len(state), bool)
    # A pair whose own better partners are taken waits for the next round.
    order = np.argsort(cost, kind="stable")
    order = order[(spare[state.family[first[order]]] > 0) & (forced | (cost[order] < 0))]
    for pair in order[: int(_SHARE * len(state)) + 1]:
        a, b = first[pair], second[pair]
        if not (taken[a] or taken[b]) and spare[state.family[a]] > 0:
            into[b] = a
            spare[state.family[a]] -= 1
        taken[[a, b]] = True
    return state.merged(into) if taken.any() else state


def _candidates(state: State) -> tuple[Ints, Ints]:
    """Near by Hellinger distance, weighted as the likelihood would."""
    rows = state.cells.reshape(len(state), -1).clip(0)
    total = rows.sum(axis=1) + 1e-9
    roots = np.sqrt(rows / total[:, None])
    distance = (1 - roots @ roots.T) * np.outer(total, total) / np.add.outer(total, total)
    distance[(state.family[:, None] != state.family) | np.eye(len(state), dtype=bool)] = np.inf
    near = np.zeros(distance.shape, bool)
    np.put_along_axis(near, np.argsort(distance, axis=1)[:, :_NEIGHBOURS], True, axis=1)
    first, second = np.nonzero(np.triu((near | near.T) & np.isfinite(distance)))
    return first, second


def _costs(state: State, a: Ints, b: Ints) -> Floats:
    """The change in length from each merge alone."""
    cells, pairs = state.cells, np.arange(len(a))
    each = log_factorial(cells)
    saved = log_factorial(cells[a] + cells[b]) - each[a] - each[b]
    saved[pairs, :, a] = saved[pairs, :, b] = 0
    corners = np.array([cells[a, :, a], cells[a, :, b], cells[b, :, a], cells[b, :, b]])
    inside = (log_factorial(corners.sum(axis=0)) - log_factorial(corners).sum(axis=0)) / 2
    own = block_length(state.totals, state.sizes)
    joint = block_length(state.totals[a] + state.totals[b], state.sizes[a] + state.sizes[b])
    histogram = np.ascontiguousarray(state.histogram.T)
    factorials = log_factorial(np.arange(2 * histogram.max() + 1))
    alone = factorials[histogram].sum(axis=1)
    degrees = factorials[histogram[a] + histogram[b]].sum(axis=1) - alone[a] - alone[b]
    counts = count_length(state.network, len(state)) - _in_proportion(state, a, b)
    counts -= count_length(state.network, max(len(state) - 1, 1))
    likelihood = saved.sum(axis=(1, 2)) + inside.sum(axis=1)
    if state.sides:
        weight = ratio(state.totals[a], state.totals[a] + state.totals[b])
        likelihood -= state.sides.merging(cells, a, b, weight)
    return np.asarray(joint - own[a] - own[b] - degrees - likelihood - counts)


def _in_proportion(state: State, a: Ints, b: Ints) -> Floats:
    """What it saves to say that most of two blocks' counts go by their sizes.

    Two blocks of one metablock differ in a few cells only. The flat prior charges for all of them,
    and so would merge blocks that a hierarchical prior tells apart.
    """
    rows = state.cells.reshape(len(state), -1).clip(0)
    first, second = rows[a], rows[b]
    share = (state.sizes[a] / (state.sizes[a] + state.sizes[b]))[:, None]
    binomial = log_choose(first + second, first) + first * np.log(share) + second * np.log1p(-share)
    over_uniform = np.exp(binomial) * (first + second + 1)
    return np.asarray(np.log(_ALIKE * over_uniform + 1 - _ALIKE).sum(axis=1).clip(0))
