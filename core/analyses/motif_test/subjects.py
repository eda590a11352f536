"""Tests that take the subject as the unit: `paired` and `anova`, and the guard that they share."""

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Batch
from blockmotif.core.analyses.motif_test.references import (
    BINOMIAL,
    EXACT,
    ROTATION,
    F,
    Tail,
    Tested,
)
from blockmotif.core.analyses.motif_test.rotation import inner_products, log_rotation_p
from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.stats import capped_welch_df, log_chi2_sf, log_f_sf
from blockmotif.core.stats.contingency.wilks import table_tail

_WEIGHT_VARIATION = 2  # the weights' variance over their squared mean


def guard(batch: Batch) -> Tail:
    """The test against the chance placement of edges alone.

    A few sparse subjects can agree by luck, which their spread cannot show. A difference has to
    stand out from both.
    """
    log_p = _weight_guard(batch) if batch.weighted else table_tail(batch.matched).log_p
    return Tail(np.nan_to_num(log_p), np.array(BINOMIAL))


def _weight_guard(batch: Batch) -> Floats:
    """As if each edge had its subject's mean weight. Unequal weights would only add noise."""
    tables, weights = batch.subjects, batch.weights
    mean_weight = ratio(weights.sum(axis=1), tables.total_edges)[:, None]
    if batch.cohort.measure == "log_mean_weight":  # on logs, a heavy subject counts no more
        weights, mean_weight = ratio(weights, mean_weight), np.sign(mean_weight)
    excess = (weights - mean_weight * tables.expected).sum(axis=0)
    variance = (mean_weight**2 * tables.expected * (1 - tables.density[:, None])).sum(axis=0)
    # A much smaller cell usually misses the rare heavy edges, so allow for some there.
    variance *= 1 + _WEIGHT_VARIATION * (1 - batch.shares.min(axis=0) / batch.shares.max(axis=0))
    log_p = log_chi2_sf(ratio(excess**2, variance).sum(axis=0), len(excess) - 1)
    # Where no edge is left to chance, there is nothing to guard against.
    log_p = np.where(variance.any(axis=0), log_p, -np.finfo(float).max)
    if batch.cohort.measure != "log_mean_weight" or not batch.unequal.any():
        return log_p
    # A small cell's mean is noisy, and so its log runs low. Its share of the weight does not.
    total = weights.sum(axis=1, keepdims=True)
    shares = ratio(weights, total) - ratio(tables.pairs, tables.total_pairs[:, None]) * (total > 0)
    by_shares = _mean_is_zero(shares / np.sqrt(batch.shares), batch.informative).tail.log_p
    return np.where(batch.unequal, np.fmax(log_p, by_shares), log_p)


def paired(batch: Batch) -> Tested:
    return _mean_is_zero(batch.contrasts, batch.informative)


def _mean_is_zero(contrasts: Floats, informative: Bools) -> Tested:
    """Repeated-measures ANOVA; for two cells, the paired t-test.

    Huynh and Feldt's correction gives `p_asymptotic`. It rejects too often where few subjects vary
    mostly in one direction, so `p_value` comes from rotations.
    """
    subjects, df = informative.sum(axis=0), contrasts.shape[1] - 1
    mean, residuals = centred(contrasts, informative)
    signal, noise = subjects * (mean**2).sum(axis=0), sum_of_squares(residuals)
    statistic = _f_ratio(signal * (subjects - 1), noise)
    spherical = Tail(log_f_sf(statistic, df, df * (subjects - 1)), np.array(F))
    if df == 1:
        return _finish(subjects, statistic, spherical.log_p, spherical)
    corrected = _huynh_feldt(residuals, noise, subjects)
    rotated = Tail(log_rotation_p(contrasts, subjects), np.array(ROTATION))
    asymptotic = log_f_sf(statistic, corrected, corrected * (subjects - 1))
    # Counts can happen to agree exactly along their mean, which rotations would take for proof.
    return _finish(subjects, statistic, asymptotic, rotated.at_least(spherical))


def anova(batch: Batch) -> Tested:
    """One-way ANOVA, with cells as the factor and subjects as replicates."""
    sizes, values = batch.present.sum(axis=0), batch.values
    df, df_error = len(sizes) - 1, sizes.sum(axis=0) - len(sizes)
    means = values.sum(axis=0) / sizes
    between = (sizes * (means - np.average(means, axis=0, weights=sizes)) ** 2).sum(axis=0)
    between *= between > 1e-24 * sum_of_squares(values)
    within = (((values - means) * batch.present) ** 2).sum(axis=0)
    statistic = _f_ratio(between * df_error, within.sum(axis=0) * df)
    log_p = asymptotic = log_f_sf(statistic, df, df_error)
    if df == 1:  # for equal cells this is Welch's statistic, and one of them may vary more
        own_df = np.maximum(sizes.min(axis=0) - 1, 1)
        welch_df = own_df * np.maximum(ratio(within.sum(axis=0) ** 2, (within**2).sum(axis=0)), 1)
        log_p = np.maximum(log_p, log_f_sf(statistic, df, capped_welch_df(welch_df, own_df)))
    return _finish(batch.informative.sum(axis=0), statistic, asymptotic, Tail(log_p, np.array(F)))


def centred(contrasts: Floats, informative: Bools) -> tuple[Floats, Floats]:
    """The mean of the subjects' contrasts, and what is left of each."""
    mean = ratio(contrasts.sum(axis=0), informative.sum(axis=0))
    residuals = contrasts - mean
    residuals *= informative[:, None]
    return mean, residuals


def sum_of_squares(values: Floats) -> Floats:
    return np.asarray(np.einsum("scg,scg->g", values, values))


def squared_scatter(residuals: Floats) -> Floats:
    """The trace of the square of each group's scatter matrix."""
    return np.asarray((inner_products(residuals) ** 2).sum(axis=(1, 2)))


def _huynh_feldt(residuals: Floats, noise: Floats, subjects: Floats) -> Floats:
    """In how many directions the subjects vary. Two subjects can show only one."""
    seen = ratio(noise**2, squared_scatter(residuals))
    df = (subjects * seen - 2) / np.maximum(subjects - 1 - seen, 1e-9)
    return np.where(subjects > 2, np.clip(df, 1, residuals.shape[1] - 1), 1)


def _f_ratio(signal: Floats, noise: Floats) -> Floats:
    return np.where(noise < 1e-22 * signal, np.inf, ratio(signal, noise))


def _finish(subjects: Floats, statistic: Floats, log_p_asymptotic: Floats, tail: Tail) -> Tested:
    """Subjects that do not vary at all show no more than that their signs agree."""
    constant = np.isinf(statistic)
    log_p = np.where(constant, (1 - subjects) * np.log(2), tail.log_p)
    tail = Tail(np.where(subjects > 1, log_p, np.nan), np.where(constant, EXACT, tail.reference))
    return Tested(statistic, np.where(constant, np.nan, log_p_asymptotic), tail)
