"""Confidence intervals, each as three rows: the estimate, the low end and the high end."""

import numpy as np
from scipy import special

from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats.families import is_rejected


def wilson_interval(edges: Array, pairs: Array, *, alpha: float = 0.05) -> Floats:
    """The densities p with (edges - pairs p)^2 <= z^2 pairs p (1 - p) (Wilson 1927)."""
    z, density = -special.ndtri(alpha / 2), edges / pairs
    outer = edges + z**2 / 2 + z * np.sqrt(edges * (1 - density) + z**2 / 4)
    return np.stack([density, edges * density / outer, outer / (pairs + z**2)])


def difference_interval(a: Floats, b: Floats) -> Floats:
    """For a - b, from independent intervals: their arms add in squares (Newcombe 1998)."""
    gap = a[0] - b[0]
    below, above = np.hypot(a[0] - a[1], b[2] - b[0]), np.hypot(a[2] - a[0], b[0] - b[1])
    return np.stack([gap, gap - below, gap + above])


def ratio_interval(a: Floats, b: Floats) -> Floats:
    """For a / b, neither negative: the r at which the `difference_interval` of a and r b holds 0
    (Donner and Zou 2012). It holds where an estimate is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.stack([a[0] / b[0], _least_ratio(a, b), 1 / _least_ratio(b, a)])


def _least_ratio(a: Floats, b: Floats) -> Floats:
    inner_a, inner_b = a[1] * (2 * a[0] - a[1]), b[2] * (2 * b[0] - b[2])
    root = np.sqrt(np.maximum((a[0] * b[0]) ** 2 - inner_a * inner_b, 0))
    return np.where(a[0] > 0, inner_a / (a[0] * b[0] + root), 0)


def consistent_interval(
    interval: Floats, log_p: Floats, *, null: float = 0, alpha: float = 0.05, log: bool = False
) -> Floats:
    """Make an interval leave out `null` just where its test rejects. `log` is for ratios.

    Where the two disagree, the end nearer the null becomes Miettinen's (1976) test-based limit,
    null + (estimate - null) (1 - z / z_observed). Then the null is judged by the test and every
    other value by the interval, and such a set covers as often as they do.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate, low, high = np.log(interval / null) if log else interval - null
        shrink = special.ndtri(alpha / 2) / -np.abs(special.ndtri_exp(log_p - np.log(2)))
        gap = np.nan_to_num(estimate, nan=0, posinf=1, neginf=-1)
        limit = gap * np.where(
            is_rejected(log_p, alpha), np.maximum(1 - shrink, 1e-9), 1 - np.minimum(shrink, 2)
        )
        limit = null * np.exp(limit) if log else null + limit
    wrong = (((low > 0) | (high < 0)) != is_rejected(log_p, alpha)) & ~np.isnan(
        [log_p, low, high]
    ).any(axis=0)
    ends = np.where(wrong & np.array([gap > 0, gap < 0]), limit, interval[1:])
    return np.concatenate([interval[:1], ends])
