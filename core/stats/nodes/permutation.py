"""The node test's F, judged by shuffling nodes between the copies of their block.

A cell's mean is the mean rate of the nodes at either of its ends, and errs by what the nodes at
both ends add. A node takes its rates with it, and no edge is rewired: moving the node itself would
mix edges within copies with edges between them, which differ under the null or were never seen.
Each draw is studentised, so that copies may differ in spread (Chung and Romano 2013).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, Ints, alike, ratio
from blockmotif.core.stats.nodes.network import Network, indicator
from blockmotif.core.stats.resampling import Resampled, Workers, resample

_SECONDS_A_VALUE = 2e-8


def between_copies(network: Network) -> Bools:
    """Whether each group has one cell to a copy: they join matching blocks, and share no node."""
    found = np.zeros(network.group.max() + 1, bool)
    for groups, _, blocks in _batches(network):
        kinds, inside = network.kind[blocks], blocks[0] == blocks[1]
        repeats = (np.diff(np.sort(np.vstack(list(blocks)), axis=0), axis=0) == 0).sum(axis=0)
        matching = (kinds == kinds[:, :1]).all(axis=(0, 1)) & (inside == inside[0]).all(axis=0)
        found[groups] = matching & (repeats == inside.sum(axis=0))
    return found


def shuffle_nodes(
    network: Network,
    statistic: Floats,
    draws: int,
    *,
    seed: int = 0,
    workers: Workers | None = None,
) -> Resampled:
    """`statistic` is the F of `node_test`, and NaN for a group that is to take no part. The others
    are `between_copies`, and have two or more nodes in each block."""
    strata = list(_strata(network, ~np.isnan(statistic)))
    shares, cells = network.shares[:, None], np.bincount(network.group)[:, None]
    total = indicator(network.group, len(statistic))
    df = total @ (network.sizes[network.source] + network.sizes[network.target] - 1.0)[:, None]

    def comparable(square: Floats, noise: Floats) -> Floats:
        """F, bounded and scaled so that neither small blocks nor small groups own the maximum."""
        return np.asarray((ratio(square, noise + square / df) - 1) * np.sqrt(cells - 1) + 1).T

    def statistics(numbers: range, rng: np.random.Generator) -> Floats:
        shift, variance = moments = np.zeros((2, len(shares), len(numbers)))
        for stratum in strata:
            moments[:, stratum.cells] += stratum.shuffled(len(numbers), rng)
        square = total @ (shares * shift**2) - (total @ (shares * shift)) ** 2
        return comparable(square, total @ (shares * (1 - shares) * variance))

    width = len(network.block) + 8 * len(shares)
    return resample(
        comparable(statistic[:, None], np.ones_like(df))[0],
        statistics,
        draws,
        seed=seed,
        width=width,
        workers=workers,
        stage="shuffling nodes",
        seconds_a_draw=_SECONDS_A_VALUE * (width + sum(each.rates.size for each in strata) / 100),
    )


@dataclass(frozen=True)
class _Stratum:
    """The copies of a block, whose nodes trade places: homologues only with each other."""

    cells: Ints
    """Those that have an end here, by copy and group."""
    rates: Floats
    """By node and group, less the mean of the nodes that it trades with. Homologues are first."""
    sizes: Ints
    homologues: int

    def shuffled(self, draws: int, rng: np.random.Generator) -> Floats:
        """The mean rate and its variance, each by copy, group and draw."""
        copies, n = np.arange(len(self.sizes), dtype=np.int16), self.sizes[:, None, None]
        paired = rng.permuted(np.tile(copies, (draws, self.homologues, 1)), axis=2)
        single = np.tile(np.repeat(copies, self.sizes - self.homologues), (draws, 1))
        copy = np.hstack([paired.reshape(draws, -1), rng.permuted(single, axis=1)]).T
        squares = self.rates**2
        squares[: paired[0].size] /= 1 - 1 / len(copies)  # what centring each set took away
        powers = np.hstack([self.rates, squares]).T
        mean, square = np.split(np.array([powers @ (copy == c) for c in copies]) / n, 2, axis=1)
        return np.array([mean, np.maximum(square - mean**2, 0) / (n - 1)])


def _batches(network: Network) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Groups of one size, their cells by copy and group, and the blocks at both ends of those."""
    ends = np.stack([network.source, network.target])
    if not network.directed:
        ends = np.where(network.kind[ends[0]] > network.kind[ends[1]], ends[::-1], ends)
    order, sizes = np.argsort(network.group, kind="stable"), np.bincount(network.group)
    for size, groups in alike(sizes):
        cells = order[(np.cumsum(sizes) - sizes)[groups] + np.arange(size)[:, None]]
        yield groups, cells, ends[:, cells]


def _strata(network: Network, tested: Bools) -> Iterator[_Stratum]:
    for groups, cells, (source, target) in _batches(network):
        used = np.hstack([tested[groups], tested[groups] & (source[0] != target[0])])
        blocks, cells = np.hstack([source, target])[:, used], np.hstack([cells, cells])[:, used]
        cells = np.take_along_axis(cells, np.argsort(blocks, axis=0), axis=0)
        distinct, stratum = np.unique(np.sort(blocks, axis=0), axis=1, return_inverse=True)
        for index, ends in alike(stratum):
            yield _stratum(network, distinct[:, index], cells[:, ends])


def _stratum(network: Network, blocks: Ints, cells: Ints) -> _Stratum:
    pair = np.full(len(network.block), -1) if network.pair is None else network.pair
    paired: list[Array] = []
    single: list[Array] = []
    for block, own in zip(blocks, cells, strict=True):
        nodes = np.flatnonzero(network.block == block)
        nodes = nodes[np.argsort(pair[nodes])]
        rates = network.by_node[nodes][:, own].toarray() * len(nodes) / network.pairs[own]
        alone = rates[pair[nodes] < 0]
        paired.append(rates[len(alone) :])
        single.append(alone[np.lexsort(alone.T)])  # so that the nodes' order cannot matter
    sets, rest = np.stack(paired, axis=1), np.concatenate(single)
    centred = (sets - sets.mean(axis=1, keepdims=True)).reshape(-1, cells.shape[1])
    rates = np.vstack([centred, rest - rest.sum(axis=0) / max(len(rest), 1)])
    return _Stratum(cells, rates, network.sizes[blocks], len(sets))
