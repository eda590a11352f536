"""The default test of several subjects: `linear_test`, and what the counts of edges add to it."""

import numpy as np

from blockmotif.core.analyses.cohorts.readings import Readings
from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.stats import Design, Reference, Regression, linear_test
from blockmotif.core.stats.score import quasi_score_test
from blockmotif.core.stats.tails import log_t_p

_BIAS = 0.1  # in standard errors; it raises a level of 0.05 to 0.051


def regress(
    readings: Readings, design: Design, *, permute: bool = True
) -> tuple[Regression, Floats]:
    """The default test of each column, and the least log p-value that its counts allow."""
    design = design.shared()
    estimable = design.model().estimable
    found = linear_test(
        readings.values,
        design,
        ratios=readings.amounts or (readings.binomial and estimable and design.model().lone),
        discrete=readings.discrete,
        permute=permute,
    )
    if not estimable:
        return found, np.full(len(found.estimate), np.nan)
    least = np.fmax(_by_noise(readings, design, found), _by_bias(readings, design, found))
    found.tests[:] = found.tests.at_least(least, Reference.COUNTS)
    if permute and readings.binomial:
        found.tests[:] = found.tests.at_least(_by_chance(readings, design), Reference.COUNTS)
    return found, least


def _by_chance(readings: Readings, design: Design) -> Floats:
    """A few sparse subjects can agree by luck, which their spread cannot show."""
    least, few = np.full(len(readings.sparse), np.nan), readings.sparse & ~readings.discrete
    if few.any():
        noise = ratio(1, readings.pairs) if readings.noise is None else readings.noise
        noise = noise[:, few] * (1 if readings.scans is None else readings.scans[:, None])
        known = readings.least_dispersion[few]
        least[few] = quasi_score_test(
            readings.means[:, few], noise, design, dispersion=known, estimate=False
        )
    return least


def _by_noise(readings: Readings, design: Design, found: Regression) -> Floats:
    """Subjects who differ in pairs are not exchangeable. In sparse cells the difference must also
    pass a test that knows how counts vary, and a lone subject may be noisier than its cohort."""
    least, noise, model = np.full(len(found.estimate), np.nan), readings.noise, design.model()
    if noise is None:
        return least
    unlike = noise.max(axis=0) > (1 + 1e-9) * noise.min(axis=0, where=noise > 0, initial=np.inf)
    unlike &= found.tests.tested
    if model.lone and model.whiten is None:
        share = (model.x**2).mean(axis=1)
        slack = 1 - (model.x**2).sum(axis=1) - (model.z**2).sum(axis=1)
        excess = ratio(share @ noise, slack @ noise / model.df)
        t = found.tests.statistic / np.sqrt(np.maximum(excess, 1))
        least[unlike] = log_t_p(t, found.df)[unlike]
    if (scored := unlike & readings.sparse).any():
        dispersion = readings.least_dispersion[scored]
        log_p = quasi_score_test(
            readings.means[:, scored], noise[:, scored], design, dispersion=dispersion
        )
        least[scored] = np.fmax(least[scored], log_p)
    return least


def _by_bias(readings: Readings, design: Design, found: Regression) -> Floats:
    """Where the bias of logs could pass for an effect, the plain means must differ too."""
    least, model = np.full(len(found.estimate), np.nan), design.model()
    if readings.bias is not None:
        shift = np.linalg.norm(model.x.T @ model.rows_of(readings.bias), axis=0)
        error = found.error * np.abs(model.x[:, 0] @ model.tested[:, 0])
        if (biased := (shift > _BIAS * error) & found.tests.tested).any():
            least[biased] = linear_test(
                readings.means[:, biased], design, permute=False
            ).tests.log_p
    return least
