"""Are two cohorts within a tolerance of each other? Two one-sided tests (Schuirmann 1987).

The tolerance t is that of a motif test: each side lies within t of their common mean, so that
(1 - t) a <= (1 + t) b and (1 - t) b <= (1 + t) a. On logs, |a - b| <= 2 t.
"""

import numpy as np

from blockmotif.core.analyses.cohorts.cells import Cells
from blockmotif.core.analyses.cohorts.readings import Readings
from blockmotif.core.arrays import Floats
from blockmotif.core.stats import LocalTests, linear_test, score_test
from blockmotif.core.stats.design import mean_of_present
from blockmotif.core.stats.tails import critical_t, log_t_sf


def near_ties(cells: Cells, tests: LocalTests, tolerance: float, alpha: float) -> Floats:
    """Rows of uncorrected log p-values, for `differs` and for `equivalent`."""
    wanted = np.flatnonzero(tests.tested)
    log_p = np.full((2, len(tests.log_p)), np.nan)
    for places, readings in cells.read(wanted):
        edges = [_beyond(cells, readings, sign * tolerance, alpha) for sign in (1, -1)]
        outside, inside = np.stack(edges, axis=1)
        if readings.measure == "log_mean_weight":  # a stand-in for zero shows nothing to be close
            inside[:, readings.discrete] = 0
        log_p[:, wanted[places]] = outside.min(axis=0), inside.max(axis=0)
    log_p[:, tests.tested] = np.nan_to_num(log_p[:, tests.tested], nan=0, neginf=-np.inf)
    log_p[0] = np.maximum(log_p[0], tests.log_p)  # to exceed a bound is to exceed zero
    return log_p


def _beyond(cells: Cells, readings: Readings, bound: float, alpha: float) -> Floats:
    """The evidence that a - b lies outside this one bound, and that it lies inside."""
    in_a, values = (cells.study.side == 0)[:, None], readings.values
    if readings.measure == "log_mean_weight":
        moved = values - np.where(in_a, bound, -bound)
    else:
        moved = values * (1 - np.where(in_a, bound, -bound) * np.sign(mean_of_present(values)))
    fit = linear_test(moved, cells.study.design, ratios=readings.amounts, permute=False)
    # The interval's arms allow for skew, so they give the standard error in each direction.
    estimate, low, high = fit.interval(min(2 * alpha, 0.5))
    errors = np.array([estimate - low, high - estimate]) / critical_t(fit.df, min(2 * alpha, 0.5))
    log_p = log_t_sf([estimate, -estimate] / errors, fit.df)
    if readings.measure == "density" and readings.sparse.any():
        counts = [
            x[side].sum(axis=0)
            for side in (in_a[:, 0], ~in_a[:, 0])
            for x in (readings.edges, readings.pairs)
        ]
        z = score_test(*counts, scale=cells.scale * (1 + bound) / (1 - bound)).statistic
        log_p = np.where(readings.sparse, np.maximum(log_p, log_t_sf([z, -z], 1e9)), log_p)
    return np.asarray(log_p if bound > 0 else log_p[::-1])
