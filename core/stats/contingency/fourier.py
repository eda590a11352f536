"""Cumulants of the likelihood ratio given a table's total, for any number of sparse cells.

Let the cells be independent binomials at the table's density, with total T. The statistic G is
then a sum of independent terms, so E[G^r exp(i t T)] follows from one short sum for each cell.
Integrating over t picks out T = the observed total (Bartlett 1938), and so gives the moments of
G under the hypergeometric distribution. Tables have shape (cells, tables).
"""

import numpy as np
from scipy import special

from blockmotif.core.arrays import Array, Floats, Ints, alike, slices
from blockmotif.core.stats.contingency.tables import Tables, cell_deviance

_NODES = 10  # of the trapezoid rule, on each side of t = 0
_EXACT_SIZES = 32
_CLASSES_PER_DOUBLING = 4  # errs by under 0.001 a cell in the mean, and on the safe side


def fourier_cumulants(tables: Tables) -> Floats:
    """Three rows: mean, variance and third cumulant."""
    some_at_a_time = slices(len(tables.density), 200 * min(len(tables.pairs), 100))
    parts = [_cumulants(tables.pairs[:, some], tables.density[some]) for some in some_at_a_time]
    return np.hstack([np.empty((3, 0)), *parts])


def _cumulants(pairs: Floats, density: Floats) -> Floats:
    table, size, cells = _size_classes(pairs)
    spread = np.sqrt(pairs.sum(axis=0) * density * (1 - density))
    # The rule also counts totals one period away. An odd period keeps t off pi.
    period = 2 * np.maximum(np.ceil(3.5 * spread + 2), _NODES) + 1
    means, (plain, *raw) = _transforms(size, density[table], 2 * np.pi / period[table])
    first, second, third = raw / plain
    terms = [np.log(plain), first, second - first**2, third - first * (3 * second - 2 * first**2)]
    starts = np.searchsorted(table, np.arange(len(density)))
    log_plain, a, b, c = np.add.reduceat(np.array(terms) * cells[:, None], starts, axis=1)
    weight = np.exp(log_plain)
    weight[:, 0] /= 2
    total, mean, square, cube = (
        (weight * moment).real.sum(axis=1) for moment in (1, a, b + a**2, c + a * (3 * b + a**2))
    )
    mean, square, cube = mean / total, square / total, cube / total
    centre = np.add.reduceat(means * cells, starts)
    return np.array([centre + mean, square - mean**2, cube - mean * (3 * square - 2 * mean**2)])


def _size_classes(pairs: Floats) -> tuple[Ints, Floats, Ints]:
    """Cells of nearly one size count as one, at their mean: its table, size and number of cells."""
    doublings = np.log2(np.maximum(pairs / _EXACT_SIZES, 1))
    rank = (np.minimum(pairs, _EXACT_SIZES) + _CLASSES_PER_DOUBLING * doublings).astype(int)
    classes = rank.max() + 1
    key = (rank + classes * np.arange(pairs.shape[1])).ravel()
    cells, total = np.bincount(key), np.bincount(key, pairs.ravel())
    used = np.flatnonzero(total)
    return used // classes, total[used] / cells[used], cells[used]


def _transforms(size: Floats, density: Floats, angle: Floats) -> tuple[Floats, Array]:
    """For each binomial x, with deviance g: E g, and E[(g - E g)^r exp(i j angle (x - E x))].

    The second has shape (4, binomials, nodes), for r and j from 0.
    """
    expected = size * density
    spread = np.sqrt(expected * (1 - density))
    stride = np.maximum(spread // 2.2, 1)  # a smooth bell needs only a few points to a deviation
    low = np.maximum(np.floor(expected - 5.5 * spread), 0)
    points = (np.minimum(expected + 5.5 * spread + 4, size) - low) / stride + 1
    means, sums = np.empty(len(size)), np.empty((len(size), 4, _NODES + 1), complex)
    for width, which in alike(np.ceil(points / 8) * 8):
        x = low[which, None] + stride[which, None] * np.arange(width, dtype=float)
        means[which], moments = _weighted_powers(x, size[which, None], density[which, None])
        waves = np.empty((*x.shape, _NODES + 1), complex)
        waves[..., 0] = 1
        turn = np.exp(1j * angle[which, None] * (x - expected[which, None]))
        for node in range(_NODES):
            np.multiply(waves[..., node], turn, out=waves[..., node + 1])
        sums[which] = (moments @ waves.view(float)).view(complex)
    return means, sums.transpose(1, 0, 2)


def _weighted_powers(x: Floats, size: Floats, density: Floats) -> tuple[Floats, Floats]:
    log_chance = x * special.logit(density) - special.gammaln(x + 1)
    log_chance -= np.where(x <= size, special.gammaln(size - x + 1), np.inf)
    chance = special.softmax(log_chance, axis=1)
    term = cell_deviance(x, size, size * density)
    mean = (chance * term).sum(axis=1)
    term -= mean[:, None]
    square = chance * term**2
    return mean, np.stack([chance, chance * term, square, square * term], axis=1)
