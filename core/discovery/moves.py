"""Move nodes between blocks, many at once."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.discovery.length import block_length, log_factorial
from blockmotif.core.discovery.state import State

_SCORES_AT_ONCE = 500_000
_IN_DOUBT = 5.0  # nats: a node that would lose more by moving sits out the next few sweeps
_FULL_SWEEP_EVERY = 4


def settle(state: State, sweeps: int, rng: np.random.Generator) -> State:
    """Each node's gain assumes that the others stay, so only a random share of them move, and a
    smaller share after a sweep that lengthened the description."""
    share, nodes = 0.8, np.arange(len(state.block))
    for sweep in range(sweeps if len(state) > state.family.max() + 1 else 0):
        if sweep % _FULL_SWEEP_EVERY == 0:
            nodes = np.arange(len(state.block))
        moves = [_best_moves(state, some) for some in in_chunks(nodes, len(state))]
        to, gain = (np.concatenate(each) for each in zip(*moves, strict=True))
        while (chosen := _choose(state, nodes, gain, share, rng)).size:
            if (trial := state.moved(nodes[chosen], to[chosen])).length < state.length:
                state, share = trial, min(0.8, 1.5 * share)
                break
            share /= 2
        else:
            break
        nodes = nodes[gain > -_IN_DOUBT]
    return state


def in_chunks(nodes: Ints, blocks: int) -> Iterator[Ints]:
    step = _SCORES_AT_ONCE // blocks
    return (nodes[start : start + step] for start in range(0, len(nodes), step))


def log_likelihoods(state: State, nodes: Ints, profiles: csr_array) -> Array:
    """Of each node's neighbours' blocks, if the node were in each block that it may join."""
    padded = state.cells.reshape(len(state), state.network.directions, -1) + 0.5
    rates = np.log(padded / padded.sum(axis=2, keepdims=True), dtype=np.float32)
    scores: Array = profiles.astype(np.float32) @ rates.reshape(len(state), -1).T
    if state.family.any():
        scores[state.family[state.block[nodes], None] != state.family] = -np.inf
    return scores


def side_costs(state: State, nodes: Ints, profiles: csr_array) -> Array:
    """What to take from those where blocks are tied."""
    if state.sides is None:
        return np.broadcast_to(np.float32(0), (len(nodes), len(state)))
    degree, side = state.network.degree[nodes], state.network.side[nodes]
    price = np.einsum("id,rid->ir", degree, state.sides.price[:, side])
    return np.asarray(profiles @ state.sides.log_share.reshape(len(state), -1).T + price)


def _best_moves(state: State, nodes: Ints) -> tuple[Ints, Floats]:
    """The likeliest other block for each node, and how much shorter the move makes the length."""
    network, own, rows = state.network, state.block[nodes], np.arange(len(nodes))
    profiles = network.profiles(state.block, len(state), nodes)
    degree_class = network.degree_class[nodes].T
    costs = side_costs(state, nodes, profiles)
    scores = log_likelihoods(state, nodes, profiles) - costs
    scores -= (network.directions - 1) * np.log1p(state.sizes, dtype=np.float32)
    for each in degree_class:
        scores += np.log1p(state.histogram, dtype=np.float32)[each]
    scores[rows, own] = -np.inf
    to = scores.argmax(axis=1)
    gain = _gains(state, nodes, to, profiles) + costs[rows, own] - costs[rows, to]
    return to, np.where(np.isfinite(scores[rows, to]), gain, -np.inf)


def doubt(state: State, a: int, b: int) -> float:
    """The log of the ways to place the nodes of two blocks, each weighted by its probability over
    the present one's. A length that names every node's block overcharges by this much."""
    nodes = np.flatnonzero((state.block == a) | (state.block == b))
    profiles = state.network.profiles(state.block, len(state), nodes)
    gain = _gains(state, nodes, a + b - state.block[nodes], profiles)
    return float(np.logaddexp(0, -np.abs(gain)).sum())


def _gains(state: State, nodes: Ints, to: Ints, profiles: csr_array) -> Floats:
    """Of each node's move alone, but for `side_costs`."""
    network, own, rows = state.network, state.block[nodes], np.arange(len(nodes))
    degree_class = network.degree_class[nodes].T
    entries, edges = np.diff(profiles.indptr), profiles.data
    left, joined = (
        state.cells.take((each * profiles.shape[1]).repeat(entries) + profiles.indices)
        for each in (own, to)
    )
    change = log_factorial(joined + edges) - log_factorial(joined)
    change -= log_factorial(left) - log_factorial(np.maximum(left - edges, 0))
    gain = np.bincount(rows.repeat(entries), change, len(nodes)).astype(float)
    for each in degree_class:
        gain += np.log((state.histogram[each, to] + 1) / state.histogram[each, own])
    degree, now = network.degree[nodes], block_length(state.totals, state.sizes)
    for block, sign in ((own, -1), (to, 1)):
        totals = np.maximum(state.totals[block] + sign * degree, 0)
        gain += now[block] - block_length(totals, state.sizes[block] + sign)
    return gain


def _choose(
    state: State, nodes: Ints, gain: Floats, share: float, rng: np.random.Generator
) -> Ints:
    """Places in `nodes`. Emptying a block is left to a merge, which counts all that it saves."""
    wanting = np.flatnonzero(gain > 0)
    chosen = rng.permutation(wanting)[: int(share * len(wanting) + 0.5)]
    own = state.block[nodes[chosen]]
    return np.asarray(chosen[(np.bincount(own, minlength=len(state)) < state.sizes)[own]])
