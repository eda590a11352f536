import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS

from benchmarks.calibration.sides import compared
from blockmotif.core.stats import decide
from support.comparisons import assert_level, cohort, draw_edges


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def permuted(a, b, **options):
    return compared(a, b, "permutation", **{"correction": "max_statistic", **options})


def welch(a, b, axis):
    return np.abs(stats.ttest_ind(a, b, equal_var=False, axis=axis).statistic)


@pytest.mark.parametrize("sizes", [(5, 5), (4, 7), (8, 8)])
def test_enumeration_agrees_with_scipy(rng, sizes):
    a, b = (draw_edges(rng, (size, 8), 10_000, 0.003, 0.2) for size in sizes)  # with ties
    expected = stats.permutation_test((a, b), welch, n_resamples=np.inf, alternative="greater")
    found = permuted(cohort(a), cohort(b), permutations=20_000)
    np.testing.assert_allclose(np.exp(found.tests.log_p), expected.pvalue)
    maxima = expected.null_distribution.max(axis=1, keepdims=True)
    reached = maxima >= expected.statistic * (1 - 1e-12)
    np.testing.assert_allclose(np.exp(found.resampled), reached.mean(axis=0))
    assert found.notes[0].values["complete"]


def test_sign_flips_agree_with_scipy(rng):
    a, b = draw_edges(rng, (2, 9, 8), 10_000, 0.003, 0.2)
    expected = stats.permutation_test((a - b,), np.mean, permutation_type="samples")
    found = permuted(cohort(a), cohort(b), paired=True)
    np.testing.assert_allclose(np.exp(found.tests.log_p), expected.pvalue)


def test_random_draws_count_ties_and_follow_the_seed(rng):
    """On one-node blocks with equal sides, the permutation test is Fisher's."""
    a, b = rng.binomial(1, 0.4, (2, 30, 40))
    expected = [
        stats.fisher_exact([[x, 30 - x], [y, 30 - y]]).pvalue
        for x, y in zip(a.sum(axis=0), b.sum(axis=0), strict=True)
    ]
    first, again, other = (
        permuted(cohort(a, 1), cohort(b, 1), seed=s).tests.log_p for s in (1, 1, 2)
    )
    np.testing.assert_allclose(np.exp(first), expected, atol=0.02)
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(("variances", "errors"), [("equal", "nonrobust"), ("unequal", "HC2")])
def test_smiths_method_by_brute_force(rng, variances, errors):
    edges, age = draw_edges(rng, (6, 1), 10_000, 0.1, 0.2), rng.normal(size=6)
    nuisance = np.column_stack([np.ones(6), age])
    side = OLS((np.arange(6) < 3) * 1.0, nuisance).fit().resid
    fits = (
        OLS(edges, np.column_stack([nuisance, order])) for order in itertools.permutations(side)
    )
    t = np.abs([each.fit(cov_type=errors).tvalues[-1] for each in fits])
    a, b = cohort(edges[:3], age=age[:3]), cohort(edges[3:], age=age[3:])
    found = permuted(a, b, covariates=["age"], variances=variances)
    assert np.exp(found.tests.log_p[0]) == pytest.approx(np.mean(t >= t[0] * (1 - 1e-12)))


def test_the_maximum_statistic_holds_the_family_wise_level_with_correlated_cells(rng):
    overall = []
    for seed in range(200):
        age = rng.normal(size=20) + (np.arange(20) < 8)
        density = (0.2 + 0.02 * age + rng.normal(0, 0.01, 20))[:, None]
        edges = draw_edges(rng, (20, 30), 10_000, density, 0.03)
        a, b = cohort(edges[:8], age=age[:8]), cohort(edges[8:], age=age[8:])
        found = permuted(a, b, covariates=["age"], permutations=199, seed=seed)
        overall.append(found.resampled.min())
    assert_level(overall)
    assert np.mean(np.exp(overall) < 0.5) > 0.4


def test_sparse_cells_with_unequal_pairs_are_guarded(rng):
    a, b = rng.binomial(1000, 1e-4, (12, 3000)), rng.binomial(10_000, 1e-4, (12, 3000))
    assert_level(permuted(cohort(a, 1000), cohort(b), permutations=1999).tests.log_p)


def test_draws_rise_so_that_holm_can_reject(rng):
    a = draw_edges(rng, (15, 100), 10_000, np.r_[0.2, np.full(99, 0.1)])
    b = draw_edges(rng, (15, 100), 10_000, 0.1)
    found = permuted(cohort(a), cohort(b), permutations=99, correction="holm")
    assert decide(found.tests).rejected[0]


def test_says_when_too_few_subjects_leave_no_way_to_reject(rng):
    a, b = draw_edges(rng, (2, 3, 5), 10_000, 0.1)
    assert permuted(cohort(a), cohort(b)).notes[-1].code == "too_coarse"


def test_level_in_cells_that_some_subjects_lack(rng):
    pairs = 10_000 * (rng.random((2, 12, 3000)) < 0.8)
    a, b = (cohort(draw_edges(rng, each.shape, each, 0.1, 0.2), each) for each in pairs)
    found = permuted(a, b, permutations=1999)
    assert found.tests.tested.all()
    assert_level(found.tests.log_p)
