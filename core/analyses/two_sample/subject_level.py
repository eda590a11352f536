"""Cohort against cohort, with the subject as the unit."""

from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.two_sample import asymmetry, guards
from blockmotif.core.analyses.two_sample.comparison import (
    TESTED,
    Comparison,
    Options,
    status_of_counts,
)
from blockmotif.core.analyses.two_sample.contrast_guard import contrast_guard
from blockmotif.core.analyses.two_sample.covariates import (
    paired_design,
    read_covariate,
    unpaired_design,
)
from blockmotif.core.analyses.two_sample.leave_one_out import leave_one_out_guard
from blockmotif.core.analyses.two_sample.linear import Design
from blockmotif.core.analyses.two_sample.permutation import permutation_test
from blockmotif.core.analyses.two_sample.sample import Sample, one_row_a_subject, repeats_of
from blockmotif.core.analyses.two_sample.scaling import rescale
from blockmotif.core.analyses.two_sample.t_test import t_tests
from blockmotif.core.analyses.two_sample.weight_guard import weight_guard
from blockmotif.core.arrays import Floats
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import log_of_means, measure_of
from blockmotif.core.stats import adjust, is_rejected
from blockmotif.core.stats.old_resampling import Draws


def compare_cohorts(scans_a: Counts, scans_b: Counts, options: Options) -> Comparison:
    """The sides have a row for each scan; if paired, of the same subjects."""
    a = one_row_a_subject(scans_a)
    b = one_row_a_subject(scans_b, list(a.subjects) if options.paired else None)
    design, notes = _design(a, b, options)
    values, scale = _values(a, b, options)
    if options.model:
        values = asymmetry.contrasts(values, options.model)
        status = asymmetry.status_of_contrasts(options.model)
    else:
        x, n, y, m = (each.sum(axis=0) for each in (a.edges, a.pairs, b.edges, b.pairs))
        status = status_of_counts(x, n, y, m, options.skip_empty)
    sample = Sample(
        values=values,
        a=a,
        b=b,
        repeats=repeats_of([(scans_a, a), (scans_b, b)]),
        design=design,
        paired=options.paired,
        measure=options.measure,
        scale=scale,
        contrasts=options.model is not None,
    )
    tests = t_tests(sample, options.alpha)
    tests["status"] = np.where(status == TESTED, tests["status"], status)
    for key in ("log_p", "log_p_asymptotic", "statistic"):
        tests[key][tests["status"] != TESTED] = np.nan
    comparison = Comparison(scale=scale, notes=notes, **tests)
    if options.test == "permutation":
        return _permuted(comparison, sample, options)
    if sample.lone_side:
        comparison = _against_members(comparison, sample)
    if options.model:
        return _guarded(comparison, "unequal_pairs", contrast_guard(sample, options.model))
    return comparison


def _design(a: Counts, b: Counts, options: Options) -> tuple[Design, list[str]]:
    covariates = [
        read_covariate(name, (a, b), categorical=name in options.categorical)
        for name in options.covariates
    ]
    readings = ", ".join(f"{each.name} ({each.reading})" for each in covariates)
    notes = [f"It adjusts for {readings}."] if covariates else []
    if options.paired:
        return paired_design(len(a.subjects), covariates), notes
    unequal = options.variances == "unequal"
    return unpaired_design(len(a.subjects), len(b.subjects), covariates, unequal=unequal), notes


def _values(a: Counts, b: Counts, options: Options) -> tuple[Floats, float]:
    """The log comes after scaling, so that a zero stays the same value on both sides."""
    for_log = options.measure == "log_mean_weight"
    measure = "mean_weight" if for_log else options.measure
    means = np.concatenate([measure_of(a, measure), measure_of(b, measure)])
    in_a = np.arange(len(means)) < len(a.subjects)
    scale = rescale(means, [a.pairs, b.pairs], in_a, options.scale, for_log=for_log)
    return log_of_means(means, [*a.names, *b.names]) if for_log else means, scale


def _guarded(comparison: Comparison, name: str, guard: Floats) -> Comparison:
    log_p, reference = guards.strictest(comparison.log_p, comparison.reference, {name: guard})
    return replace(comparison, log_p=log_p, reference=reference)


def _against_members(comparison: Comparison, sample: Sample) -> Comparison:
    guard = leave_one_out_guard(sample, comparison.log_p)
    note = (
        f"A subject like the others is the most extreme of them 1 time in {len(sample.values):,}, "
        "so no smaller p-value is guaranteed. Such values assume that it is no noisier than the "
        "cohort's members, and a poor scan can give them too."
    )
    return replace(_guarded(comparison, "leave_one_out", guard), notes=[*comparison.notes, note])


def _permuted(comparison: Comparison, sample: Sample, options: Options) -> Comparison:
    responses = sample.responses(sample.values)
    lacking = (comparison.status == TESTED) & np.isnan(responses).any(axis=0)
    status = np.where(lacking, "missing_in_some_subjects", comparison.status)
    tested = status == TESTED
    found, draws = permutation_test(responses[:, tested], sample.design, options)
    log_p, log_p_max = np.full((2, len(status)), np.nan)
    log_p[tested], log_p_max[tested] = found.log_p, found.log_p_max

    # Subjects with unlike numbers of pairs, or on unlike scales, are not exchangeable when sparse.
    unlike = (np.ptp(sample.independent_pairs, axis=0) > 0) | (sample.scale != 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        guard = guards.counts_guard(sample, tested & unlike & guards.sparse_cells(sample))
        by_pairs = contrast_guard(sample, options.model) if options.model else weight_guard(sample)
        guard = np.where(tested, np.fmax(guard, by_pairs), np.nan)
    guarded = adjust(np.where(tested, np.nan_to_num(guard, nan=-np.inf), np.nan), "bonferroni")

    guard_name = "counts" if sample.binary else "unequal_pairs"
    notes = [*comparison.notes, _draws_note(draws, sample, int(tested.sum()), options)]
    if lacking.any():
        notes.append(
            f"Permutation leaves out the {lacking.sum():,} cells that some subjects lack; "
            "the test `t` includes them."
        )
    return replace(
        comparison,
        status=status,
        log_p=np.fmax(log_p, guard),
        log_p_max=np.fmax(log_p_max, guarded),
        reference=np.where(guard > log_p, guard_name, "permutation").astype(object),
        notes=notes,
    )


def _draws_note(draws: Draws, sample: Sample, tests: int, options: Options) -> str:
    """Say so if even the most extreme cell could not be rejected on its own."""
    kind = "sign flips" if sample.paired else "permutations"
    made = f"all {draws.count + 1:,} distinct" if draws.complete else f"{draws.count:,} random"
    least = 1 / (draws.count + 1)
    best = np.zeros(max(tests, 1))
    best[0] = np.log(least)
    correction = "none" if options.correction == "max_statistic" else options.correction
    if is_rejected(adjust(best, correction)[0], options.alpha):
        return f"P-values come from {made} {kind}."
    other = "" if correction == "none" else " or the correction `max_statistic`"
    return (
        f"P-values come from {made} {kind} and cannot fall below {least:.2g}, which is too coarse "
        f"to reject any one cell alone, however much it differs; use the test `t`{other}."
    )
