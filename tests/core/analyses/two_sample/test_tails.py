"""Noise that is skewed or heavy-tailed, where the t distribution's far tail is too light."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration.sides import compared
from support.comparisons import assert_level, cohort, draw_edges


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def heavy_tailed(rng, shape):
    return (2000 + 60 * rng.standard_t(4, shape)).clip(0).astype(int)


@pytest.mark.parametrize("sizes", [(6, 6), (12, 12), (10, 40)])
def test_equal_means_of_unlike_shape_are_rejected_no_more_than_by_welch(rng, sizes):
    """The cohorts do differ, and no test of means is right for every such pair."""
    a, b = (
        draw_edges(rng, (n, 20_000), 10_000, 0.1, s)
        for n, s in zip(sizes, (0.35, 0.05), strict=True)
    )
    rate = np.mean(compared(cohort(a), cohort(b)).tests.log_p < np.log(0.05))
    assert rate <= min(0.075, np.mean(stats.ttest_ind(a, b, equal_var=False).pvalue < 0.05))


def test_a_noisy_side_that_is_plainly_lower_is_still_found(rng):
    a, b = (draw_edges(rng, (12, 500), 10_000, *each) for each in ((0.05, 0.3), (0.1, 0.05)))
    assert np.mean(compared(cohort(a), cohort(b)).tests.log_p < np.log(0.001)) > 0.9


def test_one_subject_with_heavy_tails_keeps_the_family_wise_error(rng):
    draws = heavy_tailed(rng, (60, 13, 100))
    found = [compared(cohort(edges[:1]), cohort(edges[1:])) for edges in draws]
    assert_level([each.tests.log_p for each in found])
    assert sum(each.tests.log_p.min() < np.log(0.05 / 100) for each in found) <= 5
    assert sum(each.tests.log_p_asymptotic.min() < np.log(0.05 / 100) for each in found) > 15


@pytest.mark.parametrize("members", [7, 60])
def test_one_subject_who_lacks_a_connection_is_still_found(rng, members):
    edges = draw_edges(rng, (members + 1, 500), 10_000, 0.1, 0.03)
    edges[0, 0] //= 10
    found = compared(cohort(edges[:1]), cohort(edges[1:]))
    assert found.tests.log_p[0] < np.log(0.05 / 500)
    assert found.notes[-1].values == {"subjects": members + 1}
