"""Tests and intervals for 2 x 2 tables, under the null density a = `scale` x density b."""

from typing import NamedTuple

import numpy as np
from scipy import special

from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats import log_chi2_sf, log_exact_p, log_normal_p

_EXTREME_ODDS = 1e15


class Tables(NamedTuple):
    """Arrays of one shape. Every table has pairs on both sides."""

    edges_a: Floats
    pairs_a: Floats
    edges_b: Floats
    pairs_b: Floats

    def take(self, cells: Array) -> "Tables":
        return Tables(*(each[..., cells] for each in self))


def null_densities(tables: Tables, scale: float | Floats) -> tuple[Floats, Floats]:
    """The likeliest densities under the null (Miettinen and Nurminen 1985)."""
    x, n, y, m = tables
    linear = scale * (n + y) + m + x
    # The discriminant as a sum of squares, which cannot round below zero.
    root = np.sqrt((scale * (n + y) - m - x) ** 2 + 4 * scale * (n - x) * (m - y))
    density_b = np.minimum(2 * (x + y) / (linear + root), 1)
    return np.minimum(scale * density_b, 1), density_b


def gap_and_variance(tables: Tables, scale: float) -> tuple[Floats, Floats]:
    """Density a less `scale` times density b, and its variance under the null."""
    x, n, y, m = tables
    a, b = null_densities(tables, scale)
    variance = a * (1 - a) / n + scale**2 * b * (1 - b) / m
    return x / n - scale * y / m, variance * (n + m) / (n + m - 1)


def score(tables: Tables, scale: float) -> Floats:
    gap, variance = gap_and_variance(tables, scale)
    return np.asarray(gap / np.sqrt(np.maximum(variance, 1e-300)))


def log_score_p(tables: Tables, scale: float) -> Floats:
    return log_normal_p(score(tables, scale))


def log_fisher_p(tables: Tables, scale: float) -> Floats:
    """The exact test at the odds ratio of the null's fit, which is not the ratio of densities."""
    if scale == 1:
        return log_exact_p(*tables)
    a, b = null_densities(tables, scale)
    odds = scale * np.maximum(1 - b, 1 / _EXTREME_ODDS) / np.maximum(1 - a, 1 / _EXTREME_ODDS)
    return log_exact_p(*tables, odds)


def log_chi2_p(tables: Tables, scale: float) -> Floats:
    """Pearson's test with Yates's correction."""
    x, n, y, m = tables
    a, b = null_densities(tables, scale)
    excess = np.maximum(np.abs([x - n * a, y - m * b]) - 0.5, 0)
    variance = np.maximum([n * a * (1 - a), m * b * (1 - b)], 1e-300)
    return log_chi2_sf((excess**2 / variance).sum(axis=0), 1)


def intervals(tables: Tables, scale: float, alpha: float) -> tuple[Floats, Floats]:
    """The ratio and the scaled difference, from each side's Wilson interval.

    They are Donner and Zou's (2012) and Newcombe's (1998), and hold at counts of zero.
    """
    a, low_a, high_a = _wilson(tables.edges_a, tables.pairs_a, alpha)
    b, low_b, high_b = _wilson(tables.edges_b, tables.pairs_b, alpha)
    gap = a - scale * b
    below = np.hypot(a - low_a, scale * (high_b - b))
    above = np.hypot(high_a - a, scale * (b - low_b))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = [a / b, _least_ratio(a, low_a, b, high_b), 1 / _least_ratio(b, low_b, a, high_a)]
    return np.stack(ratio), np.stack([gap, gap - below, gap + above])


def _wilson(edges: Floats, pairs: Floats, alpha: float) -> tuple[Floats, Floats, Floats]:
    z = -special.ndtri(alpha / 2)
    outer = edges + z**2 / 2 + z * np.sqrt(edges * (pairs - edges) / pairs + z**2 / 4)
    return edges / pairs, edges**2 / (pairs * outer), outer / (pairs + z**2)


def _least_ratio(a: Floats, low_a: Floats, b: Floats, high_b: Floats) -> Floats:
    """The r at which the interval for a - r b starts at zero."""
    inner_a, inner_b = low_a * (2 * a - low_a), high_b * (2 * b - high_b)
    root = np.sqrt(np.maximum((a * b) ** 2 - inner_a * inner_b, 0))
    return np.where(a > 0, inner_a / (a * b + root), 0)
