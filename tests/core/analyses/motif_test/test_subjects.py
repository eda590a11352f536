"""The subject-level methods: against SciPy, statsmodels and brute force, and by simulation."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.contingency_tables import mcnemar

from blockmotif.core.analyses.motif_test.methods import run_methods
from blockmotif.core.stats import Reference
from support.motifs import METHODS, as_groups, assert_level, local, methods_on, rate

BY_SUBJECT = ["paired", "anova", "friedman"]


def cohort(subjects, draws, pairs, p, *, per_subject=0.0, per_cell=0.0, effect=0.0, seed=0):
    """Log-normal noise multiplies the probability, and `effect` raises the first cell."""
    rng, cells = np.random.default_rng(seed), len(pairs)
    noise = rng.lognormal(0, per_subject, (subjects, draws, 1))
    noise = noise * rng.lognormal(0, per_cell, (subjects, draws, cells))
    noise[..., 0] *= 1 + effect
    return rng.binomial(pairs, np.minimum(p * noise, 1)), np.array(pairs)


def each_method(edges, pairs, names):
    methods = methods_on(edges, pairs)
    return {name: methods[name].tests for name in names}


def test_two_cells_match_scipy():
    edges, pairs = cohort(12, 30, [40_000] * 2, 0.05, per_cell=0.2, effect=0.1)
    first, second = edges[..., 0], edges[..., 1]
    found = each_method(edges, pairs, BY_SUBJECT)
    t, f = stats.ttest_rel(first, second), stats.f_oneway(first, second)
    assert found["paired"].statistic == pytest.approx(t.statistic**2)
    assert np.exp(found["paired"].log_p_asymptotic) == pytest.approx(t.pvalue)
    assert found["anova"].statistic == pytest.approx(f.statistic)
    assert np.exp(found["anova"].log_p_asymptotic) == pytest.approx(f.pvalue)
    assert np.exp(found["anova"].log_p) == pytest.approx(
        np.maximum(f.pvalue, np.exp(found["paired"].log_p))
    )
    signs = zip((first > second).sum(axis=0), (first != second).sum(axis=0), strict=True)
    assert np.exp(found["friedman"].log_p) == pytest.approx(
        [stats.binomtest(*each).pvalue for each in signs]
    )


def test_several_cells_match_scipy_and_statsmodels():
    edges, pairs = cohort(9, 1, [30] * 5, 0.2, per_subject=0.3, effect=0.5)
    values, found = edges[:, 0] / 30, each_method(edges, pairs, BY_SUBJECT)
    for method, test in [("anova", stats.f_oneway), ("friedman", stats.friedmanchisquare)]:
        ours = found[method].statistic[0], np.exp(found[method].log_p_asymptotic[0])
        assert ours == pytest.approx(tuple(test(*values.T)))
    long = pd.DataFrame(values).melt(ignore_index=False).reset_index()
    table = AnovaRM(long, "value", "index", ["variable"]).fit().anova_table
    assert found["paired"].statistic[0] == pytest.approx(table["F Value"].iloc[0])


@pytest.mark.parametrize(("subjects", "cells"), [(3, 10), (8, 3), (12, 40)])
def test_rotation_p_value_matches_random_rotations(subjects, cells):
    rng = np.random.default_rng(cells)
    vectors = rng.normal(size=(subjects, cells)) + np.eye(cells)[0] * np.sqrt(cells / subjects)
    vectors -= vectors.mean(axis=1, keepdims=True)
    mixes = stats.uniform_direction(subjects).rvs(50_000, rng)
    reached = ((mixes @ vectors) ** 2).sum(axis=1) >= (vectors.sum(axis=0) ** 2).sum() / subjects
    weights = vectors[:, None] + 100
    found = local("paired", np.full(weights.shape, 99), 99, weights=weights, measure="mean_weight")
    assert np.exp(found.log_p[0]) == pytest.approx(reached.mean(), rel=0.2)


@pytest.mark.parametrize(("subjects", "cells"), [(3, 3), (4, 3), (5, 3), (3, 4), (2, 5)])
def test_friedman_holds_its_level_over_all_rankings_of_a_few_subjects(subjects, cells):
    rankings = list(permutations(range(1, cells + 1)))
    every = np.array(list(product(rankings[:1], *[rankings] * (subjects - 1))))
    assert rate(local("friedman", every.transpose(1, 0, 2), 10).log_p) <= 0.06


NULL_ROWS = {
    "exact tie": (20, [40_000] * 2, 0.05, 0, 0),
    "1% noise": (20, [40_000] * 2, 0.3, 0, 0.01),
    "subject effects": (20, [40_000] * 2, 0.05, 0.3, 0.1),
    "sparse, unequal": (57, [10_000, 40_000], 5e-5, 0, 0),
    "sparser, more unequal": (20, [4000, 40_000], 2e-5, 0, 0),
    "four subjects": (4, [40_000] * 2, 0.05, 0, 0.1),
    "one-node blocks": (30, [1, 1], 0.3, 0.5, 0),
    "ten cells, sparse and unequal": (10, [400, 4000] * 5, 5e-4, 0.3, 0.3),
}


@pytest.mark.parametrize("row", NULL_ROWS)
def test_level(row):
    subjects, pairs, p, per_subject, per_cell = NULL_ROWS[row]
    draws = 20_000 // len(pairs)
    edges, pairs = cohort(subjects, draws, pairs, p, per_subject=per_subject, per_cell=per_cell)
    for found in each_method(edges, pairs, BY_SUBJECT).values():
        assert_level(found.log_p)


@pytest.mark.parametrize("subjects", [2, 3, 5])
def test_anova_holds_its_level_when_one_cell_varies_more(subjects):
    rng = np.random.default_rng(0)
    noise = rng.normal(1, [0.2, 0], (subjects, 20_000, 2)).clip(0)
    found = local("anova", rng.binomial(40_000, 0.025 * noise), np.array([40_000] * 2))
    assert rate(found.log_p) < 0.06 < rate(found.log_p_asymptotic)


def test_paired_has_the_power_that_anova_loses_to_subject_effects():
    drawn = cohort(20, 5000, [40_000] * 2, 0.05, per_subject=0.3, per_cell=0.1, effect=0.1)
    assert rate(local("paired", *drawn).log_p) >= 0.74
    assert rate(local("anova", *drawn).log_p) < 0.05


def test_paired_is_not_timid_on_a_hundred_cells():
    log_p = local("paired", *cohort(20, 600, [40_000] * 100, 0.05, per_cell=0.1)).log_p
    assert_level(log_p)
    assert rate(log_p) > 0.025


@pytest.mark.parametrize("subjects", [2, 3, 5])
def test_level_when_few_subjects_vary_mostly_in_one_cell(subjects):
    rng = np.random.default_rng(subjects)
    p = 0.2 + rng.normal(0, [0.01] + [0.002] * 9, (subjects, 4000, 10))
    for found in each_method(rng.binomial(10**7, p), 10**7, BY_SUBJECT[:2]).values():
        assert_level(found.log_p)


def test_one_node_blocks_get_mcnemars_test():
    both, left, right, neither = [1, 1], [1, 0], [0, 1], [0, 0]
    edges = np.array([both] * 10 + [left] * 9 + [right] + [neither] * 10)[:, None]
    found = local("paired", edges, 1)
    assert np.exp(found.log_p[0]) == pytest.approx(mcnemar([[10, 9], [1, 10]]).pvalue, rel=0.02)


@pytest.mark.parametrize(("cells", "p"), [([1, 0], 2**-5), ([1, 1, 0], 2**-5)])
def test_subjects_that_do_not_vary_show_only_that_they_agree(cells, p):
    found = local("paired", np.tile(np.multiply(cells, 500), (6, 1, 1)), 1000)
    assert np.exp(found.log_p[0]) == pytest.approx(p)


@pytest.mark.parametrize("cells", [2, 3, 40])
def test_level_when_block_sizes_follow_density_and_blocks_are_missing(cells):
    rng = np.random.default_rng(cells)
    level = rng.lognormal(0, 0.5, (12, 4000 // cells, 1))
    pairs = np.rint(2000 * np.where(np.arange(cells) % 2, level, 1 / level)).astype(int)
    pairs[1:] *= rng.random(pairs[1:].shape) > 0.15
    found = each_method(rng.binomial(pairs, 0.02 * level), pairs, METHODS)
    assert rate(found["wilks_aggregated"].log_p_asymptotic) > 0.9  # Simpson's paradox
    for each in found.values():
        assert_level(each.log_p)


@pytest.mark.parametrize("subjects", [1, 6])
@pytest.mark.parametrize("method", ["wilks_aggregated", "wilks_individual", "paired"])
def test_copies_of_a_scan_add_no_evidence(method, subjects):
    edges, pairs = cohort(subjects, 50, [2000, 2000], 0.01, effect=0.5)
    once = local(method, edges, pairs)
    thrice = local(method, edges.repeat(3, axis=0), pairs, subjects=np.arange(subjects).repeat(3))
    assert np.exp(thrice.log_p) == pytest.approx(np.exp(once.log_p), abs=0.11, nan_ok=True)
    assert not (thrice.log_p < once.log_p - 0.2).any()


def test_scans_that_vary_do_add_evidence():
    edges, pairs = cohort(120, 300, [1, 1], 0.1, effect=1.5)
    assert rate(local("paired", edges, pairs, subjects=np.arange(120) // 6).log_p) > 0.55


def test_weights_match_scipy_on_complete_cells():
    weights = np.random.default_rng(0).lognormal([0.3, 0], 0.5, (15, 20, 2))
    edges = np.ones(weights.shape, int)
    for measure, values in [("mean_weight", weights), ("log_mean_weight", np.log(weights))]:
        found = local("paired", edges, 1, weights=weights, measure=measure)
        expected = stats.ttest_rel(values[..., 0], values[..., 1]).pvalue
        assert np.exp(found.log_p_asymptotic) == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["mean_weight", "log_mean_weight"])
@pytest.mark.parametrize(("cells", "expected"), [(2, 0.05), (2, 50), (10, 2)])
def test_level_of_weights_on_unequal_cells(cells, expected, measure):
    edges, pairs = cohort(20, 3000 // cells, [4000, 40_000] * (cells // 2), expected / 4000)
    weights = np.random.default_rng(1).gamma(edges / 2)
    assert_level(local("paired", edges, pairs, weights=weights, measure=measure).log_p)


def flipped_signs(edges, pairs, correction="none", **options):
    drawn = as_groups(edges, pairs)
    return run_methods(*drawn, ["permutation"], correction=correction, **options)["permutation"]


def test_sign_flips_match_complete_enumeration():
    edges, pairs = cohort(8, 12, [40_000] * 2, 0.05, per_cell=0.2, effect=0.2)
    found = flipped_signs(edges, pairs, "max_statistic")
    differences = edges[..., 0] - edges[..., 1]
    flipped = np.array(list(product([1, -1], repeat=8)))[..., None] * differences
    t = np.abs(stats.ttest_1samp(flipped, 0, axis=1).statistic)
    assert np.exp(found.tests.log_p) == pytest.approx((t >= t[0] - 1e-9).mean(axis=0))
    largest = t.max(axis=1, keepdims=True)
    assert np.exp(found.log_p_adjusted) == pytest.approx((largest >= t[0] - 1e-9).mean(axis=0))
    assert set(found.tests.reference) == {Reference.PERMUTATION}


def test_sign_flips_of_a_group_with_more_cells_than_subjects():
    edges, pairs = cohort(7, 5, [40_000] * 20, 0.05, per_cell=0.2, effect=0.5)
    contrasts = edges - edges.mean(axis=2, keepdims=True)
    signs = np.array(list(product([1, -1], repeat=7)))
    lengths = (np.einsum("fs,sgc->fgc", signs, contrasts) ** 2).sum(axis=2)
    expected = (lengths >= lengths[0] * (1 - 1e-9)).mean(axis=0)
    assert np.exp(flipped_signs(edges, pairs).tests.log_p) == pytest.approx(expected)


def test_sign_flips_hold_their_level_on_skewed_cells():
    drawn = cohort(20, 2000, [4000, 40_000], 2e-5)
    assert_level(flipped_signs(*drawn, permutations=1999).tests.log_p)


def test_the_maximum_statistic_controls_the_family_wise_error():
    def rejects(seed):
        drawn = as_groups(*cohort(12, 30, [4000] * 2, 0.05, per_cell=0.1, seed=seed))
        options = {"correction": "max_statistic", "permutations": 199, "seed": seed}
        return run_methods(*drawn, ["permutation"], **options)["permutation"].rejected.any()

    assert 0.015 < np.mean([rejects(seed) for seed in range(300)]) < 0.09


@pytest.mark.parametrize("correction", ["holm", "fdr_bh"])
def test_few_permutations_do_not_stop_a_correction_from_rejecting(correction):
    edges, pairs = cohort(30, 200, [4000] * 2, 0.05)
    edges[:, 0, 0] *= 2
    options = {"correction": correction, "permutations": 99}
    found = run_methods(*as_groups(edges, pairs), ["permutation"], **options)["permutation"]
    assert np.flatnonzero(found.rejected).tolist() == [0]
