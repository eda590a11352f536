"""Studentised spread between tied cells, as observed and with the nodes shuffled.

A cell's density is the mean rate of the nodes at either of its two ends, and errs by what the nodes
at both ends add. So there are three statistics: with the source end shuffled, with the target end
shuffled, and with the shifts of both summed. A node takes its rates with it, and no edge is
rewired: moving the node itself would mix edges within copies with edges between them, which differ
under the null, or were never observed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from blockmotif.core.analyses.node_permutation.edge_noise import edge_variance
from blockmotif.core.analyses.node_permutation.nodes import Nodes
from blockmotif.core.analyses.node_permutation.strata import Stratum, stratum_of_blocks
from blockmotif.core.arrays import Array, Bools, Floats, Ints

_TINY = 1e-300  # 0 / 0 counts as no difference


@dataclass(frozen=True)
class Tests:
    """Tests of equally many cells. `source` and `target` hold blocks, by copy and test."""

    nodes: Nodes
    index: Ints
    source: Ints
    target: Ints

    def keep(self, which: Array) -> "Tests":
        return Tests(self.nodes, self.index[which], self.source[:, which], self.target[:, which])

    @property
    def work(self) -> float:
        """For one shuffle, in units of one node's move."""
        products = sum(each.moments.size for each in self._strata) * len(self.source) / 200
        return sum(each.copy.size for each in self._strata) + products + 4 * self.source.size

    @property
    def width(self) -> int:
        """The length of the longest array that one shuffle needs."""
        return max(2 * self.source.size, *(each.copy.size for each in self._strata))

    def shuffled(self, rng: np.random.Generator, count: int) -> Floats:
        """By statistic, test and shuffle."""
        copies = (
            rng.permuted(np.tile(each.copy, (count, 1, 1)), axis=2).reshape(count, -1)
            for each in self._strata
        )
        (source, target), (source_noise, target_noise) = self._summaries(copies, count)
        shifts = [source, target, source + target]
        return self._studentised(shifts, [source_noise, target_noise, source_noise + target_noise])

    def observed(self) -> tuple[Floats, Floats]:
        """The statistics, and how many times noisier nodes make each test than edges alone do."""
        copies = (each.copy.reshape(1, -1) for each in self._strata)
        (source, target), (source_noise, target_noise) = self._summaries(copies, 1)
        inside = (self.source[0] == self.target[0])[:, None]
        shift = np.where(inside, source / 2, source)
        noise = self._joint_noise(source_noise, target_noise, inside)
        both = [np.where(inside, noise, source_noise), target_noise, noise]
        observed = self._studentised([shift, target, shift], both)
        observed[1, inside[:, 0]] = np.inf  # a cell inside a block has but one end
        independent = self._edge_noise(replace(self.nodes, pair=None))
        dispersion = np.divide(noise, independent, np.ones_like(noise), where=independent > 0)
        return observed[..., 0], np.maximum(dispersion[:, 0], 1)

    def log_least_p(self) -> Floats:
        """What the number of distinct shuffles allows."""
        sizes, reorderings = self._sizes, gammaln(len(self.source) + 1)
        shuffles = gammaln(sizes.sum(axis=0) + 1) - gammaln(sizes + 1).sum(axis=0)
        if self.nodes.pair is not None:
            shuffles = sizes[0] * reorderings
        least: Floats = (reorderings * (sizes == sizes[0]).all(axis=0) - shuffles).max(axis=0)
        return least

    @cached_property
    def _sizes(self) -> Ints:
        """By copy, end and test."""
        return self.nodes.sizes[np.stack([self.source, self.target], axis=1)]

    @cached_property
    def _pairs(self) -> Ints:
        """Ordered, as arcs are."""
        pairs: Ints = self._sizes[:, 0] * (self._sizes[:, 1] - (self.source == self.target))
        return pairs

    @cached_property
    def _weights(self) -> Floats:
        return np.asarray(self._pairs / self._pairs.sum(axis=0))[..., None]

    @cached_property
    def _strata(self) -> list[Stratum]:
        columns = np.hstack([self.target, self.source + len(self.nodes.kind)])
        own = np.hstack([self.source, self.target])
        distinct, stratum_of = np.unique(own, axis=1, return_inverse=True)
        ends = (np.flatnonzero(stratum_of == index) for index in range(distinct.shape[1]))
        return [
            stratum_of_blocks(self.nodes, blocks, each, columns[:, each])
            for blocks, each in zip(distinct.T, ends, strict=True)
        ]

    def _summaries(self, copies: Iterable[Array], count: int) -> tuple[list[Floats], ...]:
        """For both ends: mean rates by copy, and the spread that chance would give them."""
        means, variances = np.empty((2, len(self.source), 2 * len(self.index), count))
        for stratum, copy in zip(self._strata, copies, strict=True):
            means[:, stratum.ends], variances[:, stratum.ends] = stratum.summarise(copy)
        if self.nodes.pair is not None:
            variances /= 1 - 1 / len(self.source)  # what centring each pair took away
        # A small block that misses the hubs looks both low and steady, and pooling prevents that.
        noise = np.maximum(*(np.einsum("ce,ces->es", by, variances) for by in self._noise_weights))
        return np.split(means, 2, axis=1), np.split(noise, 2)

    @cached_property
    def _noise_weights(self) -> tuple[Floats, Floats]:
        """From the copies' variances to the expected spread: each on its own, and pooled."""
        sizes = self._sizes.reshape(len(self.source), -1)
        own = np.tile((self._weights * (1 - self._weights))[..., 0], 2)
        return own, (own / sizes).sum(axis=0) * sizes * (sizes - 1) / (sizes - 1).sum(axis=0)

    def _joint_noise(self, source: Floats, target: Floats, inside: Bools) -> Floats:
        """Each end's variance holds the noise of single edges, which must count only once.

        The factors make the estimate unbiased in small blocks.
        """
        edges = self._edge_noise(self.nodes)
        n, m = self._sizes.min(axis=0)[..., None]
        across = (source * m * (n - 1) + target * n * (m - 1) - edges * n * m) / (n - 1) / (m - 1)
        within = np.maximum(source - edges * n / (n - 1), source / 2) * (n - 1) ** 2
        within /= ((n - 2) * (n - 3)).clip(min=1)
        return np.asarray(np.where(inside, within, np.max([across, source, target], axis=0)))

    def _edge_noise(self, nodes: Nodes) -> Floats:
        variance = edge_variance(nodes, self.source, self.target, self._pairs)[..., None]
        return np.asarray((self._weights * (1 - self._weights) * variance).sum(axis=0))

    def _studentised(self, shifts: list[Floats], noises: list[Floats]) -> Floats:
        """For two cells, Welch's t squared, bounded so that tiny blocks cannot own the maximum."""
        source, target = (self._sizes - 1).sum(axis=0)[..., None]
        statistics = np.empty((3, *noises[0].shape))
        for out, shift, noise, freedom in zip(
            statistics, shifts, noises, (source, target, source + target), strict=True
        ):
            centred = shift - (self._weights * shift).sum(axis=0)
            spread = (self._weights * centred**2).sum(axis=0)
            np.divide(spread, noise + spread / freedom + _TINY, out=out)
        return statistics
