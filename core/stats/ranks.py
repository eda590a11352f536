"""Friedman's test, with subjects as blocks: any number of cells, ties and missing cells."""

import numpy as np
from scipy import special

from blockmotif.core.arrays import Floats, ratio, slices
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.tails import log_chi2_sf, log_f_sf, log_moment_tail


def friedman_test(values: Floats) -> LocalTests:
    """That the cells are exchangeable within each subject (Friedman 1937).

    `values` has shape (subjects, cells, groups), and NaN is missing. With r the ranks within a
    subject less their mean, the statistic is (k - 1) sum_cells (sum_subjects r)^2 / sum r^2, and
    chi-square gives `log_p_asymptotic`. Two cells get the exact sign test, and more get the
    statistic's first three cumulants under shuffling.
    """
    subjects, cells, groups = values.shape
    sums, (squares, cubes, gaps) = np.zeros((cells, groups)), np.empty((3, subjects, groups))
    for rows in slices(subjects, cells * groups):
        ranks, gaps[rows] = _centred_ranks(values[rows])
        sums += ranks.sum(axis=0)
        squares[rows], cubes[rows] = (ranks**2).sum(axis=1), (ranks**2 * ranks).sum(axis=1)
    agreement, total = (sums**2).sum(axis=0), squares.sum(axis=0)
    statistic = (cells - 1) * ratio(agreement, total)
    if cells == 2:
        log_p = _sign_test(np.abs(sums[0]) + total, 2 * total)
    else:
        # Squared sums step by twice the squared gap, and with few cells skip some of those steps.
        half_step = max(6 - cells, 1) * ratio((gaps**2 * squares).sum(axis=0), total)
        cumulants = _cumulants(squares, cubes, cells)
        log_p = log_moment_tail(agreement - total - half_step, *cumulants)
        # Subjects cannot agree better than perfectly, which has at least this chance.
        ranking = np.maximum((squares > 0).sum(axis=0) - 1, 0)
        log_p = np.maximum(log_p, -ranking * special.gammaln(cells + 1))
    reference = Reference.EXACT if cells == 2 else Reference.MOMENTS
    asymptotic = log_chi2_sf(statistic, cells - 1)
    informative = ((~np.isnan(values)).sum(axis=1) > 1).sum(axis=0)
    tests = LocalTests.of(statistic, log_p, reference, log_p_asymptotic=asymptotic)
    return tests.only(informative > 1)


def _centred_ranks(values: Floats) -> tuple[Floats, Floats]:
    """Midranks less their mean, 0 in missing cells; and each subject's mean gap between ranks."""
    if values.shape[1] == 2:
        above = np.nan_to_num(np.sign(values[:, :1] - values[:, 1:]))
        return above * np.array([[0.5], [-0.5]]), np.abs(above[:, 0])
    present = ~np.isnan(values)
    values = np.where(present, values, np.inf)
    order = np.argsort(values, axis=1)
    ordered, place = np.take_along_axis(values, order, axis=1), np.arange(values.shape[1])[:, None]
    opens = np.ones(values.shape, bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    closes = np.roll(opens, -1, axis=1)
    first = np.maximum.accumulate(place * opens, axis=1)
    last = np.minimum.accumulate(np.where(closes, place, len(place))[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + last + 1 - present.sum(axis=1)[:, None]) / 2, axis=1)
    ranks *= present
    distinct = (opens & np.isfinite(ordered)).sum(axis=1)
    return ranks, ratio(np.ptp(ranks, axis=1), distinct - 1)


def _sign_test(majority: Floats, subjects: Floats) -> Floats:
    """A binomial tail is an F tail, whose log stays finite."""
    minority = subjects - majority + 1
    tail = log_f_sf(majority / minority, 2 * minority, 2 * np.maximum(majority, 1))
    return np.asarray(np.minimum(np.log(2) + tail, 0))


def _cumulants(squares: Floats, cubes: Floats, cells: int) -> tuple[Floats, Floats]:
    """Variance and third cumulant of the squared rank sums, when each subject's are shuffled.

    What varies is twice the sum of the inner products of every two subjects' ranks. A cube of one
    product and a triangle of three are the only third moments that do not vanish.
    """
    one, two, three = ((squares**power).sum(axis=0) for power in (1, 2, 3))
    variance = 2 * (one**2 - two) / (cells - 1)
    triangles = 8 * (one**3 - 3 * one * two + 2 * three) / (cells - 1) ** 2
    skews = cubes.sum(axis=0) ** 2 - (cubes**2).sum(axis=0)
    skews *= 4 * cells / ((cells - 1) * (cells - 2))
    return variance, np.maximum(triangles + skews, 0.01 * np.abs(variance) ** 1.5)
