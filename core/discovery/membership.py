"""Each node's likeliest block, and the probability that it belongs there."""

import numpy as np
from scipy.special import softmax

from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.discovery.moves import in_chunks, log_likelihoods, side_costs
from blockmotif.core.discovery.state import State

_SWEEPS = 6


def assign(state: State, rng: np.random.Generator) -> tuple[State, Floats]:
    """The shortest description rewards a node for matching another's exact degree, and for its own
    part in its block's rates. Neither predicts anything, so these last moves leave both out."""
    everyone = np.arange(len(state.block))
    nodes = everyone
    for _ in range(_SWEEPS):
        to, own = _likeliest(state, nodes)
        moving = (to != state.block[nodes]) & (rng.random(len(nodes)) < 0.7)
        leaving = np.bincount(state.block[nodes[moving]], minlength=len(state))
        moving &= (leaving < state.sizes)[state.block[nodes]]
        state, nodes = state.moved(nodes[moving], to[moving]), nodes[own < 0.99]
    return state, _likeliest(state, everyone)[1]


def _likeliest(state: State, nodes: Ints) -> tuple[Ints, Floats]:
    """The best block for each node, and the probability of its present one."""
    by_degree, by_block = _log_prior(state)
    best, own = np.empty(len(state.block), np.int64), np.empty(len(state.block))
    for some in in_chunks(nodes, len(state)):
        profiles, rows = state.network.profiles(state.block, len(state), some), np.arange(len(some))
        scores = (
            log_likelihoods(state, some, profiles) - side_costs(state, some, profiles) + by_block
        )
        scores += state.network.degree[some] @ by_degree
        block, entries = state.block[some], np.diff(profiles.indptr)
        cells = state.cells.take((block * profiles.shape[1]).repeat(entries) + profiles.indices)
        mine = profiles.data * np.log1p(-np.minimum(profiles.data, cells) / (cells + 0.5))
        degree, totals = state.network.degree[some], state.totals[block]
        spare = 0.5 * len(state) * state.network.channels
        scores[rows, block] += np.bincount(rows.repeat(entries), mine, len(some))
        scores[rows, block] -= (degree * np.log1p(-degree / (totals + spare))).sum(axis=1)
        best[some], own[some] = scores.argmax(axis=1), softmax(scores, axis=1)[rows, block]
    return best[nodes], own[nodes]


def _log_prior(state: State) -> tuple[Floats, Floats]:
    """Each block's slopes in degree and its intercept, if degrees in it are negative binomial."""
    network = state.network
    mean = (state.totals + 0.5) / state.sizes[:, None]
    expected = mean[state.block]
    excess = ((network.degree - expected) ** 2 - expected).sum() / (expected**2).sum()
    shape = 1 / max(excess, 1e-6)
    chance = mean / (mean + shape)
    return np.log(chance).T, np.log(state.sizes) + shape * np.log1p(-chance).sum(axis=1)
