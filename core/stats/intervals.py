"""Confidence intervals, each as three rows: the estimate, the low end and the high end."""

import numpy as np
from scipy import special

from blockmotif.core.arrays import Array, Floats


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
