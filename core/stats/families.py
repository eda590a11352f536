"""Correct and combine families of tests. A family runs along the last axis, NaN left out.

The corrections give statsmodels' `multipletests` values, but work on logs, so that they keep
p-values below 1e-308 apart, and on many families at once.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.stats.tails import log_chi2_sf


def adjust(log_p: Floats, correction: str) -> Floats:
    """Log adjusted p-values. `max_statistic` needs the permutations, so `resample` gives it."""
    size = _family_size(log_p)[..., None]
    if correction == "none":
        return log_p
    if correction == "bonferroni":
        return np.asarray(np.minimum(log_p + np.log(size), 0))
    if correction == "sidak":
        return _sidak(log_p, size)
    order = np.argsort(log_p, axis=-1)  # NaN sorts last
    adjusted = np.empty_like(log_p)
    stepped = _stepwise(np.take_along_axis(log_p, order, axis=-1), size, correction)
    np.put_along_axis(adjusted, order, np.minimum(stepped, 0), axis=-1)
    return adjusted


def combine(log_p: Floats, method: str) -> Floats:
    """One log p-value for each family of uncorrected p-values; NaN if it is empty."""
    size = _family_size(log_p)
    least = np.fmin.reduce(log_p, axis=-1, initial=np.nan)
    if method == "tippett":
        return _sidak(least, size)
    if method == "simes":
        return np.asarray(np.fmin.reduce(adjust(log_p, "fdr_bh"), axis=-1, initial=np.nan))
    if method == "fisher":
        combined = log_chi2_sf(-2 * np.nansum(log_p, axis=-1), 2 * size)
        return np.where(np.isnan(least), np.nan, combined)
    raise ValueError(f"unknown combination {method!r}")


def is_rejected(log_p: ArrayLike, alpha: float) -> Bools:
    """The nudge lets a permutation p-value of exactly alpha reject despite rounding."""
    return np.asarray(np.less_equal(log_p, np.log(alpha) + 1e-12))


def p_and_log10(log_p: ArrayLike) -> tuple[Floats, Floats]:
    """A result's `p_value` and `log10_p`."""
    return np.exp(log_p), np.divide(log_p, np.log(10))


def _family_size(log_p: Floats) -> Floats:
    return np.asarray(np.maximum((~np.isnan(log_p)).sum(axis=-1), 1), float)


def _sidak(log_p: Floats, size: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        exact = np.log(-np.expm1(size * np.log1p(-np.exp(np.minimum(log_p, 0)))))
    return np.where(log_p < -100, log_p + np.log(size), exact)


def _stepwise(ascending: Floats, size: Floats, correction: str) -> Floats:
    rank = np.arange(1, ascending.shape[-1] + 1)
    if correction == "holm":
        return np.maximum.accumulate(ascending + np.log(np.maximum(size - rank + 1, 1)), axis=-1)
    if correction == "fdr_by":
        size = size * (special.digamma(size + 1) + np.euler_gamma)  # the harmonic number
    elif correction != "fdr_bh":
        raise ValueError(f"unknown correction {correction!r}")
    scaled = ascending + np.log(size) - np.log(rank)
    return np.asarray(np.fmin.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1])
