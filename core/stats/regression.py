"""The default test of a linear model's terms, for every column of an array at once."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.stats.design import Design
from blockmotif.core.stats.linear import Fit, LinearModel
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.permutation import permutation_test

_SCREEN = np.log(0.1)  # a larger p-value is no finding whatever the permutations say
_LONE_DF = 4


@dataclass(frozen=True)
class Regression:
    """An entry for each column; NaN where too few rows have a value."""

    tests: LocalTests
    estimate: Floats
    """The first tested coefficient, which the fields below are about too."""
    error: Floats
    df: Floats
    means: Floats
    """For a factor of two levels, two rows: each level's mean at the average covariates."""
    log_ratio_error: Floats
    """The standard error of the log of their ratio, where all values have one sign."""


def linear_test(
    values: ArrayLike,
    design: Design,
    *,
    ratios: bool = False,
    discrete: ArrayLike = False,
    permute: bool = True,
) -> Regression:
    """Test that the design's terms are unrelated to each column of `values`. NaN is missing.

    The p-value is the larger of two, so it holds its level wherever either does:

    - the robust t or F of `linear`, for groups that differ in spread;
    - unless `permute` is off, the permutation test of that statistic, for skew, zeros and ties.

    With `ratios`, the first compares independent groups by the logs of their means, in each column
    whose values have one sign. Amounts spread in proportion to their mean, and a difference of
    means loses its power there. `discrete` marks the columns whose values can tie, such as those
    with zeros.
    """
    values = np.asarray(values, float)
    count = values.shape[1]
    discrete = np.broadcast_to(np.asarray(discrete, bool), count)
    tests, numbers = LocalTests.untested(count), np.full((6, count), np.nan)
    for columns, rows, model, present in design.models(values):
        fit = model.fit(present)
        found, df = _parametric(fit, model)
        numbers[:3, columns] = np.broadcast_arrays(fit.coefficients[0], fit.error, df)
        if rows.levels is not None:
            fitted = _level_means(present, rows, fit)
            relative, usable = _fit_logs(present, fitted, model)
            numbers[3:5, columns] = fitted[[rows.levels.argmin(), rows.levels.argmax()]]
            numbers[5, columns] = np.where(usable, relative.error, np.nan)
            if not (design.within or design.equal_variances) and (ratios or model.lone):
                by_logs, df = _parametric(relative, model)
                found = _with_logs(found, np.where(usable, by_logs.log_p, np.nan), model)
        if permute:
            found = _with_permutations(found, present, model, discrete[columns] | np.isinf(fit.f))
        tests[columns] = found
    return Regression(tests, numbers[0], numbers[1], numbers[2], numbers[3:5], numbers[5])


def _parametric(fit: Fit, model: LinearModel) -> tuple[LocalTests, Floats | float]:
    """One subject's value is not made normal by any averaging. It is judged by the t with four
    degrees of freedom, the usual model of heavy tails (Lange, Little and Taylor 1989)."""
    df = np.minimum(fit.safe_df, _LONE_DF) if model.lone else fit.safe_df
    asymptotic = fit.log_p(fit.df)
    log_p = asymptotic if np.all(df == fit.df) else fit.log_p(df)
    reference = Reference.T if model.terms == 1 else Reference.F
    asymptotic = np.where(np.isinf(fit.f), np.nan, asymptotic)
    return LocalTests.of(fit.statistic, log_p, reference, log_p_asymptotic=asymptotic), df


def _level_means(values: Floats, design: Design, fit: Fit) -> Floats:
    """For each row, its level's mean at the average covariates."""
    centred = design.tested - design.tested.mean(axis=0)
    return np.asarray(values.mean(axis=0) + centred @ fit.coefficients)


def _fit_logs(values: Floats, means: Floats, model: LinearModel) -> tuple[Fit, Bools]:
    """One scoring step of the gamma model with a log link (McCullagh and Nelder 1989), from the
    levels' means m: least squares on log m + y / m. Also returns the columns where it exists."""
    low, high = values.min(axis=0), values.max(axis=0)
    size = low + high
    usable = (low * high >= 0) & ((means * size).min(axis=0) > 1e-12 * size**2)
    means = np.where(usable, means, 1)
    return model.fit(np.log(np.abs(means)) + values / means), usable


def _with_logs(tests: LocalTests, log_p: Floats, model: LinearModel) -> LocalTests:
    """A lone subject has to stand out on both scales, as skew flatters a high value on the one
    and a low value on the other."""
    if not model.lone:
        tests = replace(tests, log_p=np.where(np.isnan(log_p), tests.log_p, -np.inf))
    return tests.at_least(log_p, Reference.LOG_RATIO)


def _with_permutations(
    tests: LocalTests, values: Floats, model: LinearModel, discrete: Bools
) -> LocalTests:
    if (small := tests.log_p < _SCREEN).any():
        permuted = permutation_test(values[:, small], model, discrete[small])
        tests[small] = tests[small].at_least(permuted.log_p, permuted.reference)
    return tests
