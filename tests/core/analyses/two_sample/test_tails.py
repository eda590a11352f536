"""Noise that is skewed or heavy-tailed, where the t distribution's far tail is too light."""

import numpy as np
import pytest
from scipy import stats

from support.comparisons import assert_level, cohort, compared, draw_edges


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def heavy_tailed(rng, shape):
    return (2000 + 60 * rng.standard_t(4, shape)).clip(0).astype(int)


@pytest.mark.parametrize("subjects", [6, 12, 20])
@pytest.mark.parametrize("paired", [False, True])
def test_level_with_one_skewed_and_far_noisier_side(rng, subjects, paired):
    a, b = (draw_edges(rng, (subjects, 20_000), 10_000, 0.1, spread) for spread in (0.3, 0.05))
    found = compared(cohort(a), cohort(b), paired=paired)
    assert_level(found.log_p)
    textbook = stats.ttest_rel(a, b) if paired else stats.ttest_ind(a, b, equal_var=False)
    np.testing.assert_allclose(np.exp(found.log_p_asymptotic), textbook.pvalue, rtol=1e-6)
    assert paired or np.mean(textbook.pvalue < 0.001) > 0.002


def test_level_when_the_noisier_side_is_nearly_complete(rng):
    a, b = (10_000 - draw_edges(rng, (8, 20_000), 10_000, 0.1, spread) for spread in (0.3, 0.05))
    assert_level(compared(cohort(a), cohort(b)).log_p)


def test_a_noisy_side_that_is_plainly_lower_is_still_found(rng):
    a, b = (draw_edges(rng, (12, 500), 10_000, *each) for each in ((0.05, 0.3), (0.1, 0.05)))
    assert np.mean(compared(cohort(a), cohort(b)).log_p < np.log(0.001)) > 0.9


def test_sides_that_vary_alike_keep_welchs_p_value(rng):
    a, b = (draw_edges(rng, (15, 1000), 10_000, density, 0.1) for density in (0.1, 0.11))
    assert np.mean(compared(cohort(a), cohort(b)).reference == "t") > 0.99


def test_one_subject_with_heavy_tails_keeps_the_family_wise_error(rng):
    draws = heavy_tailed(rng, (60, 13, 100))
    found = [compared(cohort(edges[:1]), cohort(edges[1:])) for edges in draws]
    assert_level([each.log_p for each in found])
    assert sum(each.log_p.min() < np.log(0.05 / 100) for each in found) <= 5
    assert sum(each.log_p_asymptotic.min() < np.log(0.05 / 100) for each in found) > 15


@pytest.mark.parametrize("members", [7, 60])
def test_one_subject_who_lacks_a_connection_is_still_found(rng, members):
    edges = draw_edges(rng, (members + 1, 500), 10_000, 0.1, 0.03)
    edges[0, 0] //= 10
    found = compared(cohort(edges[:1]), cohort(edges[1:]))
    assert found.log_p[0] < np.log(0.05 / 500)
    assert f"1 time in {members + 1}" in found.notes[-1]


def test_the_order_of_a_large_cohort_does_not_matter(rng):
    edges = heavy_tailed(rng, (46, 400))
    one, many = cohort(edges[:1]), cohort(edges[1:])
    found = compared(one, many)
    assert "leave_one_out" in found.reference
    backwards = cohort(edges[:0:-1], subjects=many.subjects[::-1])
    np.testing.assert_allclose(compared(backwards, one).log_p, found.log_p, atol=1e-6)
