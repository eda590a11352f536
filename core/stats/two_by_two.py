"""Tests of 2 x 2 tables, under the null that density a = `scale` x density b.

Arguments broadcast, and every table has pairs on both sides. Each test's statistic is the score
statistic z = (x/n - c y/m) / sqrt(v), with v from `score_variance`.
"""

import numpy as np

from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats.exact import log_exact_p
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.tails import log_chi2_sf, log_normal_p

_EXTREME_ODDS = 1e15


def fisher_test(
    edges_a: Array, pairs_a: Array, edges_b: Array, pairs_b: Array, *, scale: float = 1.0
) -> LocalTests:
    """Fisher's exact test, at the odds ratio of the null's fit, which is not `scale` itself."""
    counts = _as_floats(edges_a, pairs_a, edges_b, pairs_b)
    odds: Floats | float = 1.0
    if scale != 1:
        absent_a, absent_b = np.maximum(1 - null_densities(*counts, scale=scale), 1 / _EXTREME_ODDS)
        odds = scale * absent_b / absent_a
    x, n, y, m = counts
    return LocalTests.of(_score(counts, scale), log_exact_p(x, n, y, m, odds), Reference.FISHER)


def score_test(
    edges_a: Array, pairs_a: Array, edges_b: Array, pairs_b: Array, *, scale: float = 1.0
) -> LocalTests:
    """The score test of a ratio of proportions (Miettinen and Nurminen 1985)."""
    z = _score(_as_floats(edges_a, pairs_a, edges_b, pairs_b), scale)
    return LocalTests.of(z, log_normal_p(z), Reference.SCORE)


def chi2_test(
    edges_a: Array, pairs_a: Array, edges_b: Array, pairs_b: Array, *, scale: float = 1.0
) -> LocalTests:
    """Pearson's test with Yates's correction: the sum of (|observed - expected| - 1/2)^2 / var."""
    counts = _as_floats(edges_a, pairs_a, edges_b, pairs_b)
    edges, pairs, null = counts[::2], counts[1::2], null_densities(*counts, scale=scale)
    excess = np.maximum(np.abs(edges - pairs * null) - 0.5, 0)
    statistic = (excess**2 / np.maximum(pairs * null * (1 - null), 1e-300)).sum(axis=0)
    return LocalTests.of(_score(counts, scale), log_chi2_sf(statistic, 1), Reference.CHI2)


def null_densities(
    edges_a: Array, pairs_a: Array, edges_b: Array, pairs_b: Array, *, scale: float | Floats = 1.0
) -> Floats:
    """Two rows: the likeliest densities under the null, from the root of a quadratic."""
    x, n, y, m = _as_floats(edges_a, pairs_a, edges_b, pairs_b)
    linear = scale * (n + y) + m + x
    # The discriminant as a sum of squares, which cannot round below zero.
    root = np.sqrt((scale * (n + y) - m - x) ** 2 + 4 * scale * (n - x) * (m - y))
    density_b = np.minimum(2 * (x + y) / (linear + root), 1)
    return np.stack([np.minimum(scale * density_b, 1), density_b])


def score_variance(
    edges_a: Array, pairs_a: Array, edges_b: Array, pairs_b: Array, *, scale: float = 1.0
) -> Floats:
    """v = (a (1 - a) / n + c^2 b (1 - b) / m) N / (N - 1), at the `null_densities` a and b."""
    a, b = null_densities(edges_a, pairs_a, edges_b, pairs_b, scale=scale)
    variance = a * (1 - a) / pairs_a + scale**2 * b * (1 - b) / pairs_b
    return np.asarray(variance * (pairs_a + pairs_b) / (pairs_a + pairs_b - 1))


def _score(counts: Floats, scale: float) -> Floats:
    x, n, y, m = counts
    variance = np.maximum(score_variance(*counts, scale=scale), 1e-300)
    return np.asarray((x / n - scale * y / m) / np.sqrt(variance))


def _as_floats(*counts: Array) -> Floats:
    return np.array(np.broadcast_arrays(*counts), float)
