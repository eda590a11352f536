"""Do the nodes of each block connect alike, as a block model says?

After Zhang and Amini (2023): a block's table has a row for each of its nodes and a column for each
block, and holds their edges. Under the SBM the rows have one mean, and under the degree-corrected
SBM one set of proportions. Pearson's statistic is referred to a chi-square with its own first
three cumulants, since the counts are too small for the usual one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from blockmotif.core.arrays import Array, Floats, Ints, ratio
from blockmotif.core.stats import LocalTests, Reference, count_by_node, log_chi2_sf

_LEAST_EDGES, _LEAST_A_NODE = 5, 0.2  # in a column; thinner ones are pooled


def fit_tests(
    matrix: coo_array, membership: Array, blocks: int, *, directed: bool
) -> tuple[LocalTests, LocalTests]:
    """A test of each block under the SBM, and one under the degree-corrected SBM."""
    kept = np.flatnonzero(membership >= 0)
    counts = count_by_node(matrix, membership, blocks, directed=directed)[: 1 + directed]
    block, counts = membership[kept].astype(np.int64), tuple(each[kept] for each in counts)
    tables = [
        _Tables.of(near, far.sum(axis=1), block, blocks)
        for near, far in zip(counts, counts[::-1], strict=True)
    ]
    plain = np.sum([each.equal_means() for each in tables], axis=0)
    corrected = np.sum([each.equal_proportions() for each in tables], axis=0)
    return _judge(*plain), _judge(*corrected)


def _judge(statistic: Floats, mean: Floats, variance: Floats, third: Floats) -> LocalTests:
    """The statistic given is Pearson's over its mean, so 1 is a good fit."""
    tested = (variance > 1e-6) & (mean > 0)
    third = np.maximum(third, 2 * ratio(variance**2, mean))  # no less skewed than a chi-square
    df = np.where(tested, 8 * ratio(variance**3, third**2), 1)
    log_p = log_chi2_sf(df + (statistic - mean) * np.sqrt(2 * ratio(df, variance.clip(0))), df)
    return LocalTests.of(ratio(statistic, mean), log_p, Reference.MOMENTS).only(tested)


@dataclass(frozen=True)
class _Tables:
    """Every block's table at once. Arrays by column are in shape (blocks, blocks + 1)."""

    counts: coo_array
    block: Ints
    sizes: Ints
    totals: Floats
    density: Floats
    """The mean probability of a column's edges under the SBM."""
    crowding: Floats
    """The same with degrees, for a node of mean degree."""

    @classmethod
    def of(cls, counts: csr_array, far_degree: Floats, block: Ints, blocks: int) -> "_Tables":
        listed, sizes = counts.tocoo(), np.bincount(block, minlength=blocks)
        node, other = listed.coords
        totals = _by_place(block[node], other, listed.data, blocks)[:, :-1]
        least = np.maximum(_LEAST_EDGES, _LEAST_A_NODE * sizes)[:, None]
        column = np.where(totals >= least, np.arange(blocks), blocks)

        def pooled(values: Floats) -> Floats:
            rows = np.arange(blocks).repeat(blocks)
            return _by_place(rows, column.ravel(), values.ravel(), blocks)

        kept = pooled(totals) * (pooled(totals) >= least)
        place = column[block[node], other]
        data = listed.data * (kept[block[node], place] > 0)
        table = csr_array((data, (node, place)), (len(block), blocks + 1))
        table.eliminate_zeros()
        squares = np.bincount(block, far_degree * (far_degree - 1), blocks)
        concentration = ratio(squares, np.bincount(block, far_degree, blocks) ** 2)
        partners = sizes - np.eye(blocks)
        others = totals - 1 - np.eye(blocks) * (totals > 1)  # an edge does not crowd itself
        a_node = totals * others / np.maximum(sizes, 1)[:, None]
        density = ratio(pooled(ratio(a_node, partners)), kept)
        crowding = ratio(pooled(a_node * concentration), kept)
        return cls(table.tocoo(), block, sizes, kept, density, crowding)

    def equal_means(self) -> Floats:
        """The statistic and its cumulants, given each column's total."""
        node, column = self.counts.coords
        n, blocks = self.sizes[:, None].astype(float), len(self.sizes)
        squares = _by_place(self.block[node], column, self.counts.data**2, blocks)
        statistic = ratio(squares * n, self.totals) - self.totals
        # In a nearly complete cell it is the missing edges that are few.
        spread = 1 - self.density
        few = np.minimum(self.totals, ratio(self.totals * spread, self.density))
        used = few >= _LEAST_EDGES
        moments = _multinomial(n, n**2, n**3, 1, ratio(1, few), ratio(1, few**2))
        return np.asarray((np.array([ratio(statistic, spread), *moments]) * used).sum(axis=2))

    def equal_proportions(self) -> Floats:
        """The same, given the rows' totals too. The variance is Haldane's (1940) and Dawson's."""
        node, column = self.counts.coords
        degree, total = self.counts.sum(axis=1), self.totals.sum(axis=1)
        expected = degree[node] * ratio(self.totals, total[:, None])[self.block[node], column]
        statistic = np.bincount(self.block[node], self.counts.data**2 / expected, len(total))

        def by_rows(power: int) -> Floats:
            powers = np.power(degree, power, where=degree > 0, out=np.zeros(len(degree)))
            return np.asarray(np.bincount(self.block, powers, len(total)), float)

        rows, columns, n = by_rows(0), (self.totals > 0).sum(axis=1), np.maximum(total, 4)
        inverse = ratio(total[:, None], self.totals)
        sigma, tau = (n * by_rows(-1) - rows**2) / (n - 2), (inverse.sum(1) - columns**2) / (n - 2)
        nu, mu = (rows - 1) * (n - rows) / (n - 1), (columns - 1) * (n - columns) / (n - 1)
        mean = n / (n - 1) * (rows - 1) * (columns - 1)
        variance = 2 * n / (n - 3) * (nu - sigma) * (mu - tau) + n**2 / (n - 1) * sigma * tau
        sums = inverse.sum(axis=1), (inverse**2).sum(axis=1)
        _, free, third = _multinomial(columns, *sums, rows, by_rows(-1), by_rows(-2))
        third = third * ratio(variance, free).clip(0) ** 1.5

        # An edge is there or not, so it varies less than a Poisson count, by its probability.
        weight = ratio((self.totals > 0) - self.totals / n[:, None], columns[:, None] - 1)
        crowded = np.minimum(self.crowding * ratio(self.sizes, rows)[:, None], 1)
        first, second = (weight * crowded).sum(axis=1), (weight * crowded**2).sum(axis=1)
        square = np.maximum(1 - 2 * first + second * rows * by_rows(2) / n**2, 0)
        moments = statistic - total, mean * (1 - first), variance * square, third * square**1.5
        return np.asarray(np.array(moments) * ((columns > 1) & (rows > 1) & (first < 1)))


def _multinomial(
    k: Array,
    inverse: Array,
    inverse_squared: Array,
    rows: Array | int,
    by: Array,
    by_squared: Array,
) -> list[Floats]:
    """Three cumulants of Pearson's statistic, summed over multinomials of k classes (Haldane 1937).

    `inverse` sums 1 / p over the classes, and `by` sums 1 / trials over the rows.
    """
    second = (inverse - k**2 - 2 * k + 2) * by
    third = (22 * inverse - 2 * (9 * k**2 + 18 * k - 16)) * by
    cubic = 2 * (k**3 + 9 * k**2 + 14 * k - 12)
    third = third + (inverse_squared - (3 * k + 22) * inverse + cubic) * by_squared
    df = (k - 1) * rows + 0 * by
    return [df, 2 * df + second, 8 * df + third]


def _by_place(block: Array, column: Array, values: Floats, blocks: int) -> Floats:
    sums = np.bincount(block * (blocks + 1) + column, values, blocks * (blocks + 1))
    return sums.reshape(blocks, blocks + 1).astype(float)
