"""The guarded t-test of each cell, and its intervals."""

import numpy as np
from scipy import special

from blockmotif.core.analyses.two_sample import edge_level, guards
from blockmotif.core.analyses.two_sample.comparison import first_reason
from blockmotif.core.analyses.two_sample.linear import Fit, fit_cells
from blockmotif.core.analyses.two_sample.sample import Sample
from blockmotif.core.analyses.two_sample.scaling import mean_of_present
from blockmotif.core.analyses.two_sample.skew import typical_tilt
from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats import log_t_p

_VALUES_AT_ONCE = 500_000


def t_tests(sample: Sample, alpha: float) -> dict[str, Array]:
    """The per-cell fields of a `Comparison`."""
    subjects, cells = sample.values.shape
    step = max(_VALUES_AT_ONCE // subjects, 1)
    # Missing, empty and constant cells give NaN or infinity here, and a status says why.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        tilt = typical_tilt(sample)
        parts = [_test(sample.take(slice(i, i + step)), alpha, tilt) for i in range(0, cells, step)]
    return {key: np.concatenate([part[key] for part in parts], axis=-1) for key in parts[0]}


def guarded_log_p(sample: Sample) -> Floats:
    """The p-values alone, for one subject against many."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        fit = fit_cells(sample.values, sample.design)
        found = guards.t_guards(sample, fit, _side_means(sample), tilt=0)
        return guards.strictest(log_t_p(fit.estimate / fit.error, fit.df), "t", found)[0]


def _test(sample: Sample, alpha: float, tilt: float) -> dict[str, Array]:
    fit = fit_cells(sample.responses(sample.values), sample.design)
    t, means = fit.estimate / fit.error, _side_means(sample)
    plain = log_t_p(t, fit.df)
    log_p, reference = guards.strictest(plain, "t", guards.t_guards(sample, fit, means, tilt))
    ratio, difference = _intervals(sample, fit, means, alpha)
    if sample.measure == "log_mean_weight":
        means[1] -= 0 if sample.contrasts else np.log(sample.scale)
    else:
        means[1] /= sample.scale
    return {
        "status": first_reason(
            {"too_few_subjects": np.isnan(fit.estimate), "no_variation": np.isnan(t)}
        ),
        "log_p": log_p,
        "reference": reference,
        "statistic": t,
        "log_p_asymptotic": plain,
        "means": means,
        "ratio": ratio,
        "difference": difference,
    }


def _side_means(sample: Sample) -> Floats:
    a, b = np.split(sample.values, [sample.size_a])
    if sample.paired:
        either_lacks = np.isnan(a - b)
        a, b = np.where(either_lacks, np.nan, a), np.where(either_lacks, np.nan, b)
    return np.stack([mean_of_present(a), mean_of_present(b)])


def _intervals(sample: Sample, fit: Fit, means: Floats, alpha: float) -> tuple[Floats, Floats]:
    difference = fit.estimate + _margins(fit, alpha)
    if sample.measure == "log_mean_weight":  # a ratio of geometric means
        return np.exp(difference) * (1 if sample.contrasts else sample.scale), difference
    if sample.contrasts:
        return np.full_like(difference, np.nan), difference
    ratio = _ratio(sample, fit, means, alpha)
    if sample.binary:  # never narrower than binomial noise alone, where that guards the test
        cells = guards.sparse_cells(sample) & ~np.isnan(fit.estimate)
        binomial = edge_level.intervals(sample.totals.take(cells), sample.scale, alpha)
        for interval, other in zip((ratio, difference), binomial, strict=True):
            interval[1, cells] = np.fmin(interval[1, cells], other[1])
            interval[2, cells] = np.fmax(interval[2, cells], other[2])
    # The delta method is too sure of a ratio whose one side is near zero.
    undecided = (difference[1] <= 0) & (difference[2] >= 0)
    ratio[1, undecided] = np.minimum(ratio[1, undecided], sample.scale)
    ratio[2, undecided] = np.maximum(ratio[2, undecided], sample.scale)
    return ratio, difference


def _ratio(sample: Sample, fit: Fit, means: Floats, alpha: float) -> Floats:
    """Of the two sides' means at the average covariates, by the delta method on its log."""
    sizes = [sample.size_a, len(sample.b.subjects)]
    explained = means[0] - means[1] - fit.estimate
    shift = np.outer([-sizes[1], sizes[0]], explained) / sum(sizes)
    adjusted = np.where(means > 0, means + shift, means)
    divisors = np.repeat(np.where(adjusted > 0, adjusted, 1), sizes, axis=0)
    relative = fit_cells(sample.responses(sample.values / divisors), sample.design)
    ratio = sample.scale * adjusted[0] / adjusted[1] * np.exp(_margins(relative, alpha))
    ratio[1:, (adjusted <= 0).any(axis=0)] = np.nan
    ratio[:, (adjusted < 0).any(axis=0)] = np.nan
    return np.asarray(ratio)


def _margins(fit: Fit, alpha: float) -> Floats:
    """What to add to an estimate for itself and the two ends of its interval."""
    margin = -special.stdtrit(guards.guarded_df(fit), alpha / 2) * fit.error
    margin[fit.error == 0] = np.nan
    return np.stack([np.zeros_like(margin), -margin, margin])
