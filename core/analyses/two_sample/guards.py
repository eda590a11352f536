"""Where the t-test rejects too often, a second test must agree: the larger p-value stands.

Each guard returns log p-values, and NaN for the cells that it leaves alone.
"""

import numpy as np
from scipy import special

from blockmotif.core.analyses.two_sample.linear import Fit, fit_cells
from blockmotif.core.analyses.two_sample.sample import Sample
from blockmotif.core.analyses.two_sample.skew import johnson_guard
from blockmotif.core.analyses.two_sample.tables import (
    Tables,
)
from blockmotif.core.analyses.two_sample.weight_guard import weight_guard
from blockmotif.core.arrays import Array, Bools, Floats
from blockmotif.core.stats import (
    capped_welch_df,
    fisher_test,
    log_normal_p,
    log_t_p,
    null_densities,
    score_variance,
)

_SPARSE = 10  # edges, or non-edges, that a subject is expected to have in the cell
_SKEWED = 0.1  # an estimate any more skewed puts Welch's far tail out
_NOISIER = 1.25  # Welch's standard error over Student's


def guarded_df(fit: Fit) -> Floats:
    return capped_welch_df(fit.df, fit.least_df)


def sparse_cells(sample: Sample) -> Bools:
    _, n, _, m = sample.totals
    pairs = np.minimum(n / sample.size_a, m / len(sample.b.subjects))
    return np.asarray((sample.rarer_density * pairs < _SPARSE) & (pairs > 0))


def strictest(
    log_p: Floats, reference: Array | str, guards: dict[str, Floats]
) -> tuple[Floats, Array]:
    """The largest log p-values, and their names."""
    names = np.full(len(log_p), reference, object)
    for name, guard in guards.items():
        active = guard > log_p + 1e-7
        log_p, names[active] = np.where(active, guard, log_p), name
    return log_p, names


def t_guards(sample: Sample, fit: Fit, means: Floats, tilt: float) -> dict[str, Floats]:
    """By the name that a cell's `reference` gives. `tilt` is the job's `typical_tilt`."""
    sparse = sparse_cells(sample)
    t, pooled_t = fit.estimate / fit.error, fit.estimate / fit.pooled_error
    lumpy = sample.has_empty | (np.abs(fit.skewness) > _SKEWED)
    # The score test takes its variance from the null, so that ties cannot shrink it.
    score = np.sqrt((fit.pooled_df + 1) / (1 + fit.pooled_df / pooled_t**2))
    tied = sample.has_empty & sparse & (not sample.binary)
    guards = {
        "few_subjects": log_t_p(t, guarded_df(fit)),
        "pooled_variance": np.where(lumpy, log_t_p(pooled_t, fit.pooled_df), np.nan),
        "empty_subjects": np.where(tied, log_normal_p(score), np.nan),
        "no_spread": np.where(fit.error == 0, _least_permutation_p(sample), np.nan),
        "counts": counts_guard(sample, sparse | sample.lone_side | (fit.error == 0)),
        "unequal_pairs": weight_guard(sample),
    }
    if sample.skewed and sample.lone_side:
        guards["skew"] = _lone_subject(sample, fit)
    elif sample.skewed:
        johnson = johnson_guard(sample, fit, guarded_df(fit), means, tilt)
        guards["skew"] = np.fmax(_low_side(fit, means), johnson)
    return guards


def counts_guard(sample: Sample, cells: Bools) -> Floats:
    """The difference must also exceed binomial noise."""
    log_p = np.full(len(cells), np.nan)
    cells = cells & (sample.totals.pairs_a > 0) & (sample.totals.pairs_b > 0)
    if sample.binary and sample.paired:
        log_p[cells] = _log_stratified_p(sample.tables.take(cells), sample.scale)
    elif sample.binary:
        log_p[cells] = fisher_test(*sample.totals.take(cells), scale=sample.scale).log_p
    return log_p


def _log_stratified_p(tables: Tables, scale: float) -> Floats:
    """Cochran, Mantel and Haenszel's test with subjects as strata, corrected for continuity."""
    gap = tables.edges_a / tables.pairs_a - scale * tables.edges_b / tables.pairs_b
    variance = score_variance(*tables, scale=scale)
    weight = tables.pairs_a * tables.pairs_b / (tables.pairs_a + tables.pairs_b)
    excess = np.maximum(np.abs(np.nansum(weight * gap, axis=0)) - max(scale, 1) / 2, 0)
    return log_normal_p(excess / np.sqrt(np.nansum(weight**2 * variance, axis=0) + 1e-300))


def _least_permutation_p(sample: Sample) -> Floats:
    """With no spread t is infinite, though the subjects could have fallen that way by chance."""
    present = ~np.isnan(sample.responses(sample.values))
    if sample.paired:
        return np.asarray((1 - present.sum(axis=0)) * np.log(2))
    a, b = present[: sample.size_a].sum(axis=0), present[sample.size_a :].sum(axis=0)
    return np.asarray(np.log((1 + (a == b)) * (a + b + 1)) + special.betaln(a + 1, b + 1))


def _low_side(fit: Fit, means: Floats) -> Floats:
    """Where the smaller side is the noisier, the difference must show in the log ratio too.

    A few positive values that come out low also come out close together, which inflates t.
    """
    low, high = np.sort(means, axis=0)
    shrinkage = low * np.log(high / low) / (high - low)
    noisier = (fit.error > _NOISIER * fit.pooled_error) & (low > 0)
    return np.where(noisier, log_t_p(shrinkage * fit.estimate / fit.error, guarded_df(fit)), np.nan)


def _lone_subject(sample: Sample, fit: Fit) -> Floats:
    """One subject gets no help from averaging, so must stand out on the log scale too.

    If it has fewer pairs than the cohort, its extra binomial noise is allowed for.
    """
    widening = np.ones(len(fit.error))
    if sample.binary:
        a, b = null_densities(*sample.totals, scale=sample.scale)
        noise_a = a * (1 - a) * sample.size_a / sample.totals.pairs_a
        noise_b = sample.scale**2 * b * (1 - b) * len(sample.b.subjects) / sample.totals.pairs_b
        extra = np.maximum(noise_a - noise_b if sample.size_a == 1 else noise_b - noise_a, 0)
        widening = np.sqrt(1 + extra / fit.error**2)
    values = sample.values
    smallest = values.min(axis=0, where=values > 0, initial=np.inf)
    logs = fit_cells(np.log(np.maximum(values, np.minimum(smallest / 2, 1e100))), sample.design)
    # A low value's log would only exaggerate it, and signed weights have none.
    signed = (values < 0).any(axis=0) & (not sample.binary)
    log_t = np.where(signed, np.nan, np.abs(logs.estimate / logs.error))
    return log_t_p(np.fmin(log_t, np.abs(fit.estimate / fit.error)) / widening, fit.df)
