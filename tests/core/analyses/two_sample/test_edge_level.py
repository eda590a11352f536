import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import contingency_tables, proportion

from benchmarks.calibration.sides import compared
from blockmotif.core.stats import decide
from blockmotif.schema.errors import InputError
from support.comparisons import assert_level, cohort

X, N, Y, M = np.array(
    [[30, 3, 480, 12], [200, 90, 500, 10_000], [18, 9, 300, 40], [250, 40, 450, 9000]]
)
A, B = cohort(X, N), cohort(Y, M)
TABLES = list(zip(X, N, Y, M, strict=True))


@pytest.mark.parametrize("scale", [1.0, 0.6, 1.5])
def test_score_agrees_with_statsmodels(scale):
    expected = [
        proportion.test_proportions_2indep(*table, scale, "score", "ratio") for table in TABLES
    ]
    found = compared(A, B, "score", scale=scale)
    np.testing.assert_allclose(np.exp(found.tests.log_p), [each.pvalue for each in expected])
    np.testing.assert_allclose(found.tests.statistic, [each.statistic for each in expected])


def test_approximate_tests_say_when_cells_are_too_sparse_for_them():
    assert compared(A, B, "score").notes[0].values["cells"] == 1
    assert not compared(A, B, "fisher").notes


def test_chi2_agrees_with_scipy():
    expected = [stats.chi2_contingency([[x, n - x], [y, m - y]]).pvalue for x, n, y, m in TABLES]
    np.testing.assert_allclose(np.exp(compared(A, B, "chi2").tests.log_p), expected)


def test_fit_is_the_mantel_haenszel_ratio():
    strata = contingency_tables.StratifiedTable(np.array([[X, N - X], [Y, M - Y]]))
    assert compared(A, B, "fisher", scale="fit").scale == pytest.approx(strata.riskratio_pooled)


def test_the_difference_has_newcombes_interval():
    expected = [proportion.confint_proportions_2indep(*table, method="newcomb") for table in TABLES]
    np.testing.assert_allclose(compared(A, B, "fisher").difference[1:].T, expected)


@pytest.mark.parametrize("pairs", [100, 5000])
def test_intervals_cover_at_a_scale(pairs):
    rng = np.random.default_rng(0)
    a, b = rng.binomial(pairs, 0.06, 4000), rng.binomial(3 * pairs, 0.04, 4000)
    found = compared(cohort(a, pairs), cohort(b, 3 * pairs), "score", scale=1.5)
    for (_, low, high), truth in ((found.ratio, 1.5), (found.difference, 0)):
        assert 0.935 < np.mean((low <= truth) & (truth <= high)) < 0.975


@given(st.tuples(*[st.integers(0, 60)] * 4), st.sampled_from([0.3, 1, 2.5]))
def test_swapping_the_sides_changes_no_p_value(table, scale):
    x, not_x, y, not_y = table
    a, b = cohort([x], x + not_x), cohort([y], y + not_y)
    for test in ("fisher", "score", "chi2"):
        forth, back = compared(a, b, test, scale=scale), compared(b, a, test, scale=1 / scale)
        np.testing.assert_allclose(forth.tests.log_p, back.tests.log_p, atol=1e-6)
        assert np.isfinite(forth.tests.log_p[0]) == (forth.status[0] == "tested")


@pytest.mark.parametrize("test", ["fisher", "score", "chi2"])
def test_a_table_at_the_stated_ratio_is_no_evidence(test):
    """Inverted odds give 1e-27 here."""
    assert (
        compared(cohort([300], 1000), cohort([200], 1000), test, scale=1.5).tests.log_p[0] > -1e-9
    )


def test_the_scale_is_a_ratio_of_densities_not_of_odds():
    assert (
        compared(cohort([900], 1000), cohort([600], 1000), "fisher", scale=1.5).tests.log_p[0] == 0
    )


def test_a_scale_of_one_is_not_estimated():
    found = compared(cohort([300], 1000), cohort([200], 1000), "fisher", scale=1.0)
    assert found.scale == 1
    assert found.tests.log_p[0] < np.log(1e-6)


def test_a_connection_that_vanishes_is_found():
    a, b = cohort([50, 0, 4, 0], [1000, 1000, 9, 0]), cohort([0, 0, 0, 0], [1000, 1000, 0, 0])
    found = compared(a, b, "fisher")
    assert found.status.to_list() == ["tested", "no_edges", "only_in_a", "no_pairs"]
    assert found.tests.log_p[0] < np.log(1e-14)
    assert found.ratio[1, 0] > 10
    assert compared(a, b, "fisher", skip_empty="either").status[0] == "no_edges_on_one_side"


def test_a_side_without_edges_has_no_scale():
    with pytest.raises(InputError, match="Side b has no edges"):
        compared(A, cohort(0 * Y, M), "fisher", scale="fit")


def overall_rejections(rng, pairs_a, pairs_b, density, scale):
    draws = (
        (cohort(rng.binomial(pairs_a, 1.5 * density), pairs_a), rng.binomial(pairs_b, density))
        for _ in range(200)
    )
    found = (compared(a, cohort(b, pairs_b), "fisher", scale=scale) for a, b in draws)
    return np.mean([decide(each.tests, combination="tippett").rejected_overall for each in found])


def test_fit_holds_its_level_with_unequal_blocks_where_density_does_not():
    rng, density = np.random.default_rng(0), np.array([0.4, 0.05, 0.1])
    pairs_a, pairs_b = np.array([11175, 7500, 1225]), np.array([1225, 7500, 11175])
    assert overall_rejections(rng, pairs_a, pairs_b, density, "fit") <= 0.06
    assert overall_rejections(rng, pairs_a, pairs_b, density, "density") == 1


def test_the_error_of_a_fitted_scale_is_no_finding_in_a_nearly_complete_cell():
    rng, density = np.random.default_rng(0), np.array([0.99, 0.5])
    a, b = (rng.binomial(20_000, c * density, (400, 2)) for c in (1, 0.99))
    found = [
        compared(cohort(x, 20_000), cohort(y, 20_000), "score", scale="fit").tests.log_p
        for x, y in zip(a, b, strict=True)
    ]
    assert_level(np.array(found)[:, 0])


@pytest.mark.parametrize("density", [0.0002, 0.01, 0.6])
@pytest.mark.parametrize("scale", [1, 1.5])
def test_the_exact_test_holds_its_level(density, scale):
    rng = np.random.default_rng(0)
    a, b = rng.binomial(1000, scale * density, 5000), rng.binomial(10_000, density, 5000)
    assert_level(compared(cohort(a, 1000), cohort(b), "fisher", scale=scale).tests.log_p)
