"""The default test of a linear model's terms, for every column of an array at once."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.stats.design import Design
from blockmotif.core.stats.estimates import Regression
from blockmotif.core.stats.linear import Fit, LinearModel
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.permutation import permutation_test

_SCREEN = np.log(0.1)  # a larger p-value is no finding whatever the permutations say
_LONE_DF = 4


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
    means loses its power there. The fit is one scoring step of the gamma model with a log link
    (McCullagh and Nelder 1989) from the levels' means m: least squares on log m + y / m.

    `discrete` marks the columns whose values can tie, such as those
    with zeros.
    """
    values, design = np.asarray(values, float), design.shared()
    count = values.shape[1]
    discrete = np.broadcast_to(np.asarray(discrete, bool), count)
    found = Regression.untested(count)
    for columns, rows, model, present in design.models(values):
        fit = model.fit(present)
        tests, df = _parametric(fit, model)
        found.estimate[columns], found.error[columns] = fit.coefficients[0], fit.error
        found.df[columns] = df
        if rows.levels is not None:
            means = _level_means(present, rows, fit)
            sides = [rows.levels == rows.levels.max(), rows.levels == rows.levels.min()]
            found.means[:, columns] = means[np.argmax(sides, axis=1)]
            found.sizes[:, columns] = np.sum(sides, axis=1)[:, None]
            usable = _one_sign(present, means)
            if usable.any():
                present_some, means, some = present[:, usable], means[:, usable], columns[usable]
                logs = model.fit(np.log(np.abs(means)) + present_some / means)
                found.log_ratio_error[some] = logs.error
                if ratios and not design.equal_variances:
                    found.shares[:, some] = _shares(present_some - means, np.array(sides))
                if ratios and (model.lone or not (design.within or design.equal_variances)):
                    tests[usable] = _with_logs(tests[usable], _parametric(logs, model)[0], model)
        if permute:
            tests = _with_permutations(tests, present, model, discrete[columns] | np.isinf(fit.f))
        found.tests[columns] = tests
    return found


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
    overall = values.mean(axis=0)
    means = overall + centred @ fit.coefficients
    return np.asarray(means * (np.abs(means) > 1e-12 * np.abs(overall)))


def _one_sign(values: Floats, means: Floats) -> Bools:
    low, high = values.min(axis=0), values.max(axis=0)
    size = low + high
    return np.asarray((low * high >= 0) & ((means * size).min(axis=0) > 1e-12 * size**2))


def _shares(deviations: Floats, sides: Bools) -> Floats:
    sizes = sides.sum(axis=1, keepdims=True)
    variances = sides @ deviations**2 / (sizes * np.maximum(sizes - 1, 1))
    return ratio(variances, variances.sum(axis=0))


def _with_logs(tests: LocalTests, of_logs: LocalTests, model: LinearModel) -> LocalTests:
    """A lone subject has to stand out on both scales, as skew flatters a high value on the one
    and a low value on the other."""
    if not model.lone:
        tests = replace(tests, log_p=np.where(tests.tested, -np.inf, np.nan))
    return tests.at_least(of_logs.log_p, Reference.LOG_RATIO)


def _with_permutations(
    tests: LocalTests, values: Floats, model: LinearModel, discrete: Bools
) -> LocalTests:
    if (small := tests.log_p < _SCREEN).any():
        permuted = permutation_test(values[:, small], model, discrete[small])
        tests[small] = tests[small].at_least(permuted.log_p, permuted.reference)
    return tests
