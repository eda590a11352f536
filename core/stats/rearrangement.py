"""Rearrangements of a linear model's tested terms, and the statistic that each one gives.

What the nuisance leaves of the tested terms is shuffled, and the model is fitted again (Smith's
method; Winkler et al. 2014 found it as good as Freedman and Lane's). The data stay where they are,
so a draw costs the same few matrix products however many covariates there are. Clusters trade their
mean of the terms, and each flips the sign of how the terms vary within it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np
from scipy import sparse, special

from blockmotif.core.arrays import Array, Floats, Ints, alike, slices
from blockmotif.core.stats.linear import ROUNDING, LinearModel, inverse_root, unexplained

TOLERANCE = 1e-4
"""The statistics are in single precision, which halves the time."""

_IN_CACHE = 100_000


@dataclass(frozen=True)
class Rearranged:
    """The terms under some draws, as the factors of F = |A|^2 / trace V (see `linear`).

    For residuals e under the null, A = X'e and trace V = e'We - 2 A'(WX)'e + A'(X'WX)A.
    """

    x: Array
    """Terms by draws by rows."""
    df: int
    w: Array | None = None
    """Draws by pairs of rows of one cluster; None for the pooled variance."""
    wx: Array | None = None
    xwx: Array | None = None

    def statistics(self, data: "Residuals", *, signed: bool = False) -> Array:
        """F for each draw and column, or if `signed` t."""
        draws, columns = self.x.shape[1], data.unit.shape[1]
        found = np.empty((draws, columns), np.float32)
        step = min(draws, 512)
        for some in slices(columns, step, _IN_CACHE):
            for rows in slices(draws, 1, step):
                scores = self.x[:, rows] @ data.unit[:, some]
                signal = _summed(scores * scores)
                noise = self._variance(scores, signal, rows, data, some)
                np.maximum(noise, TOLERANCE / len(data.unit), out=noise)
                if signed:
                    np.divide(scores[0], np.sqrt(noise, out=noise), out=found[rows, some])
                else:
                    np.divide(signal, noise, out=found[rows, some])
        return found

    def _variance(
        self, scores: Array, signal: Array, rows: slice, data: "Residuals", some: slice
    ) -> Array:
        if self.w is None or self.wx is None or self.xwx is None:
            return np.asarray((1 - signal) * np.float32(len(scores) / self.df))
        cross = self.wx[:, rows] @ data.unit[:, some]
        for term, score in enumerate(scores):
            cross += self.xwx[term, :, rows, None] * score
        cross *= scores
        variance: Array = self.w[rows] @ data.products[:, some]
        variance += _summed(cross)
        return variance


@dataclass(frozen=True)
class Residuals:
    """Under the null, each column of length 1."""

    unit: Array
    pairs: tuple[Ints, Ints] | None

    @cached_property
    def products(self) -> Array:
        if self.pairs is None:
            return self.unit * self.unit
        return np.asarray(self.unit[self.pairs[0]] * self.unit[self.pairs[1]])


@dataclass(frozen=True, eq=False)
class Rearrangements:
    model: LinearModel

    def residuals(self, rows: Floats) -> Residuals:
        """`rows` are whitened values."""
        left = unexplained(rows, self.model.z)
        left /= np.maximum(np.sqrt(np.einsum("ij,ij->j", left, left)), 1e-300)
        return Residuals(left.astype(np.float32), self._pairs)

    @property
    def values_a_column(self) -> int:
        """In its `Residuals`."""
        return len(self.model.x) + len(self.model.x if self._pairs is None else self._pairs[0])

    @cached_property
    def observed(self) -> Rearranged:
        return self._fitted(self.model.x[None].copy())

    @cached_property
    def log_count(self) -> float:
        """How many distinct rearrangements there are, the observed one included."""
        sizes = np.bincount(self._kinds)
        orders = special.gammaln(len(self._kinds) + 1) - special.gammaln(sizes + 1).sum()
        return float(orders + len(self._flipped) * math.log(2))

    @cached_property
    def log_resolution(self) -> float:
        """The share of rearrangements that a large effect cannot be told from: those that keep a
        level's members together, or flip no sign or all. It is of one tail, where there are two."""
        model = self.model
        if (self._within**2).sum() > model.terms / 2:
            return (self.two_sided - len(self._flipped)) * math.log(2)
        sizes = np.bincount(_kinds_of(self._cluster_means(model.tested)))
        log_factorials, total = special.gammaln(sizes + 1), special.gammaln(sizes.sum() + 1)
        if model.terms > 1 and len(sizes) == model.terms + 1:
            rests = special.gammaln(sizes.sum() - sizes + 1)
            return float(special.logsumexp(log_factorials + rests) - total)
        return float(log_factorials.sum() - total + self.symmetric * math.log(2))

    @property
    def two_sided(self) -> bool:
        """Whether one statistic, F, can stand for both tails."""
        return self.model.terms > 1 or self.symmetric

    @property
    def least_log_p(self) -> float:
        """The smallest p-value that counting rearrangements gives to a large effect."""
        return min(self.log_resolution + (not self.two_sided) * math.log(2), 0)

    @cached_property
    def symmetric(self) -> bool:
        """Whether with each rearrangement its negative is one too, so that t is symmetric."""
        means = np.sort(self._means[:, 0]) - self._means[:, 0].sum() / max(len(self._means), 1)
        plain = self.model.whiten is None or not len(means)
        return self.model.terms == 1 and plain and np.allclose(means, -means[::-1], 0, ROUNDING)

    def at_random(self, count: int, rng: np.random.Generator) -> Rearranged:
        places = np.tile(np.argsort(self._kinds, kind="stable"), (count, 1))
        signs = 1 - 2 * rng.integers(2, size=(count, len(self._flipped)))
        rng.permuted(places, axis=1, out=places)
        if self._pairs is None:  # deal them out in an order that the data's own cannot change
            rank = np.argsort(self.model.clusters[np.concatenate(self.like_rows)])
            places = places[:, np.argsort(np.argsort(rank[self._exchanged]))]
            signs = signs[:, np.argsort(np.argsort(rank[self._flipped]))]
        return self._drawn(places, signs)

    @cached_property
    def like_rows(self) -> list[Ints]:
        """The sets of rows that the nuisance cannot tell apart."""
        columns = np.column_stack([self.model.intercept, self.model.nuisance])
        return [rows for _, rows in alike(_kinds_of(columns))]

    def others(self, numbers: range | None = None) -> Rearranged:
        """Every rearrangement but the observed one, or those of these numbers."""
        orders, signs = self._all
        chosen = np.arange(1, len(orders) * len(signs))
        order, sign = np.divmod(chosen if numbers is None else chosen[numbers], len(signs))
        return self._drawn(orders[order], signs[sign])

    @cached_property
    def _all(self) -> tuple[Ints, Ints]:
        """The observed order and signs come first."""
        labels = np.array(list(_distinct_orders(np.bincount(self._kinds).tolist())), int)
        labels = labels[np.argsort((labels != self._kinds).any(axis=1), kind="stable")]
        first = np.unique(self._kinds, return_index=True)[1]
        return first[labels], np.array(list(product((1, -1), repeat=len(self._flipped))), int)

    def _drawn(self, orders: Ints, signs: Ints) -> Rearranged:
        model = self.model
        if len(self._exchanged) == len(model.x) and model.whiten is None:
            return self._fitted(self._means[orders[:, model.clusters]])
        means = np.zeros((len(orders), len(model.groups), model.terms))
        means[:, self._exchanged] = self._means[orders]
        flips = np.ones((len(orders), len(model.groups), 1))
        flips[:, self._flipped, 0] = signs
        x = means[:, model.clusters] * model.intercept[:, None]
        return self._fitted(x + flips[:, model.clusters] * self._within)

    def _fitted(self, x: Floats) -> Rearranged:
        """`x` is draws by rows by terms, and is used up."""
        z, x = self.model.z, np.ascontiguousarray(x.transpose(2, 0, 1))
        x -= x @ z @ z.T
        for term, column in enumerate(x):  # Gram and Schmidt, in every draw at once
            for earlier in x[:term]:
                column -= earlier * (earlier * column).sum(axis=1, keepdims=True)
            column *= inverse_root(np.einsum("dn,dn->d", column, column))[:, None]
        x = x.astype(np.float32)
        if not self.model.robust:
            return Rearranged(x, self.model.df)
        slack = np.maximum(1 - (z**2).sum(axis=1, dtype=np.float32) - _summed(x * x), TOLERANCE)
        if self._pairs is None:
            w = _summed(x * x) / slack
            wx = w * x
        else:
            (first, second), p = self._pairs, x / np.sqrt(slack)
            w = _summed(p[..., first] * p[..., second])
            wx = np.add.reduceat(w * x[..., second], np.unique(first, return_index=True)[1], axis=2)
        return Rearranged(x, self.model.df, w, -2 * wx, np.einsum("kdn,ldn->kld", x, wx))

    @cached_property
    def _exchanged(self) -> Ints:
        return np.unique(self.model.clusters[self.model.intercept != 0])

    @cached_property
    def _means(self) -> Floats:
        return self._cluster_means(self.model.x)

    def _cluster_means(self, columns: Floats) -> Floats:
        model = self.model
        sums = sparse.csr_array((model.intercept, (model.clusters, np.arange(len(model.x)))))
        sums = sums[self._exchanged]
        return np.asarray(sums @ columns / (sums @ model.intercept)[:, None])

    @cached_property
    def _kinds(self) -> Ints:
        if self.model.terms == 1:
            return _kinds_of(self._means)
        # Along axes that the order of the rows cannot turn.
        return _kinds_of(self._means @ (self.model.x.T @ self.model.tested))

    @cached_property
    def _within(self) -> Floats:
        means = np.zeros((len(self.model.groups), self.model.terms))
        means[self._exchanged] = self._means
        return self.model.x - means[self.model.clusters] * self.model.intercept[:, None]

    @cached_property
    def _flipped(self) -> Ints:
        return np.unique(self.model.clusters[(np.abs(self._within) > ROUNDING).any(axis=1)])

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints] | None:
        """Every two rows of one cluster, by the first; None if each row is its own."""
        clusters = self.model.clusters
        if len(self.model.groups) == len(clusters):
            return None
        members = sparse.csr_array((np.ones(len(clusters)), (np.arange(len(clusters)), clusters)))
        first, second = (members @ members.T).nonzero()
        return first, second


def _kinds_of(rows: Floats) -> Ints:
    """Equal for rows that are equal but for rounding, and in their order."""
    scaled = rows / np.abs(rows).max(axis=0, initial=1e-300)
    return np.unique(np.round(np.pi * scaled, 7), axis=0, return_inverse=True)[1].ravel()


def _summed(by_term: Array) -> Array:
    return by_term[0] if len(by_term) == 1 else by_term.sum(axis=0)  # type: ignore[no-any-return]


def _distinct_orders(sizes: list[int]) -> Iterator[Ints]:
    """Every sequence with so many zeros, ones and so on."""
    if len(sizes) < 2:
        yield np.zeros(sum(sizes), int)
        return
    rests = [rest + 1 for rest in _distinct_orders(sizes[1:])]
    for places in combinations(range(sum(sizes)), sum(sizes[1:])):
        for rest in rests:
            order = np.zeros(sum(sizes), int)
            order[list(places)] = rest
            yield order
