"""Log tail probabilities that stay finite where the probability underflows."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from blockmotif.core.arrays import Floats, ratio

_UNDERFLOW = 1e-250
_DEPTH = 40  # this far into a tail, the continued fractions converge in under 20 terms


def log_normal_p(z: ArrayLike) -> Floats:
    """Two-sided."""
    return np.asarray(np.minimum(np.log(2) + special.log_ndtr(-np.abs(z)), 0))


def log_t_p(t: ArrayLike, df: ArrayLike) -> Floats:
    """Two-sided."""
    return log_f_sf(np.square(t, dtype=float), 1, df)


def log_t_sf(t: ArrayLike, df: ArrayLike) -> Floats:
    half = log_t_p(t, df) - np.log(2)
    return np.asarray(np.where(np.greater(t, 0), half, np.log1p(-np.exp(half))))


def critical_t(df: ArrayLike, alpha: float) -> Floats:
    """Two-sided. Interpolated to seven digits, as inverting t for a million cells takes seconds."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.exp(np.interp(np.divide(1, df), *_critical_grid(alpha))))


@lru_cache(maxsize=8)
def _critical_grid(alpha: float) -> tuple[Floats, Floats]:
    inverse_df = np.linspace(1e-5, 1.1, 2048) ** 2
    return inverse_df, np.log(-special.stdtrit(1 / inverse_df, alpha / 2))


def log_chi2_sf(statistic: ArrayLike, df: ArrayLike) -> Floats:
    if np.all(np.equal(df, 1)):  # far quicker than the incomplete gamma function
        return log_normal_p(np.sqrt(np.maximum(statistic, 0) * np.ones_like(df)))
    return _log_tail(special.chdtrc, _far_chi2, df, np.maximum(statistic, 0))


def log_f_sf(statistic: ArrayLike, df_effect: ArrayLike, df_error: ArrayLike) -> Floats:
    return _log_tail(special.fdtrc, _far_f, df_effect, df_error, np.maximum(statistic, 0))


def log_moment_tail(excess: Floats, variance: Floats, third: Floats) -> Floats:
    """The upper tail of the shifted and scaled chi-square with these cumulants (Pearson 1959)."""
    scale = ratio(third, 4 * variance)
    df = np.round(ratio(variance, 2 * scale**2), 12)  # a whole number has a quicker tail
    return np.where(df > 0, log_chi2_sf(df + ratio(excess, scale), np.where(df > 0, df, 1)), 0)


def _log_tail(
    tail: Callable[..., Floats], far_tail: Callable[..., Floats], *arguments: ArrayLike
) -> Floats:
    arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in arguments))
    p = tail(*arrays)
    with np.errstate(divide="ignore"):
        log_p = np.asarray(np.log(p))
    far = (p < _UNDERFLOW) & np.isfinite(arrays[-1])
    if far.any():
        log_p[far] = far_tail(*(each[far] for each in arrays))
    return log_p


def _far_chi2(df: Floats, statistic: Floats) -> Floats:
    """Legendre's continued fraction for the upper incomplete gamma function."""
    a, x = df / 2, statistic / 2
    fraction = x + 2 * _DEPTH + 1 - a
    for n in range(_DEPTH, 0, -1):
        fraction = x + 2 * n - 1 - a - n * (n - a) / fraction
    return np.asarray(a * np.log(x) - x - special.gammaln(a) - np.log(fraction))


def _far_f(df_effect: Floats, df_error: Floats, statistic: Floats) -> Floats:
    """The continued fraction for the incomplete beta function (DLMF 8.17.22)."""
    a, b, odds = df_error / 2, df_effect / 2, statistic * df_effect / df_error
    x = 1 / (1 + odds)
    fraction = np.ones_like(x)
    for m in range(_DEPTH, 0, -1):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m - 1) * (a + b + m - 1) * x / ((a + 2 * m - 2) * (a + 2 * m - 1))
        fraction = 1 + odd / (1 + even / fraction)
    front = -a * np.log1p(odds) - b * np.log1p(1 / odds) - special.betaln(a, b)
    return np.asarray(front - np.log(a * fraction))
