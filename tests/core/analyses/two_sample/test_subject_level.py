import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.calibration.sides import compared
from blockmotif.schema.errors import InputError
from support.comparisons import assert_level, cohort, draw_edges


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def weighted(weights):
    return cohort((weights != 0).astype(int), 1, weights=weights)


def test_pairs_by_subject_not_by_order(rng):
    a, b = draw_edges(rng, (2, 9, 50), 10_000, 0.1, 0.2)
    reversed_b = cohort(b[::-1], subjects=cohort(b).subjects[::-1])
    found = compared(cohort(a), reversed_b, paired=True)
    np.testing.assert_allclose(np.exp(found.tests.log_p_asymptotic), stats.ttest_rel(a, b).pvalue)


def test_one_against_many_is_judged_by_the_cohorts_spread(rng):
    one, many = (
        draw_edges(rng, (1, 50), 10_000, 0.1, 0.2),
        draw_edges(rng, (15, 50), 10_000, 0.1, 0.2),
    )
    t = (one[0] - many.mean(axis=0)) / (many.std(axis=0, ddof=1) * np.sqrt(1 + 1 / 15))
    found = compared(cohort(one), cohort(many))
    np.testing.assert_allclose(np.exp(found.tests.log_p_asymptotic), 2 * stats.t.sf(np.abs(t), 14))
    np.testing.assert_allclose(
        compared(cohort(many), cohort(one)).tests.log_p, found.tests.log_p, atol=1e-9
    )


@pytest.mark.parametrize("paired", [False, True])
def test_repeating_a_scan_adds_no_evidence(rng, paired):
    a, b = draw_edges(rng, (2, 6, 100), 1000, 0.002)
    thrice = cohort(np.tile(a, (3, 1)), 1000, subjects=cohort(a).subjects * 3)
    once, again = (compared(x, cohort(b, 1000), paired=paired) for x in (cohort(a, 1000), thrice))
    np.testing.assert_allclose(again.tests.log_p_asymptotic, once.tests.log_p_asymptotic, atol=1e-9)
    assert not (again.tests.log_p < once.tests.log_p - 1e-9).any()


def test_a_subject_who_lacks_a_cell_is_left_out_of_it_alone(rng):
    a, b = draw_edges(rng, (2, 12, 3), 10_000, 0.1, 0.2)
    pairs = np.full(a.shape, 10_000)
    pairs[:2, 0] = pairs[:, 1] = 0
    found = compared(cohort(a * (pairs > 0), pairs), cohort(b))
    assert list(found.status) == ["tested", "only_in_b", "tested"]
    expected = [
        stats.ttest_ind(a[i:, j], b[:, j], equal_var=False).pvalue for i, j in [(2, 0), (0, 2)]
    ]
    np.testing.assert_allclose(np.exp(found.tests.log_p_asymptotic[[0, 2]]), expected)


def test_cells_without_spread_are_never_certain():
    found = compared(cohort([[300, 700]] * 3), cohort([[100, 700]] * 3))
    assert list(found.status) == ["tested", "no_variation"]
    assert np.exp(found.tests.log_p[0]) == pytest.approx(2 / 20)


def test_log_weights_give_a_ratio_of_geometric_means(rng):
    a, b = rng.lognormal(size=(2, 10, 20))
    found = compared(weighted(a), weighted(b), measure="log_mean_weight", scale=2)
    welch = stats.ttest_ind(np.log(a), np.log(2 * b), equal_var=False)
    np.testing.assert_allclose(np.exp(found.tests.log_p_asymptotic), welch.pvalue)
    np.testing.assert_allclose(found.ratio[0], stats.gmean(a) / stats.gmean(b))
    np.testing.assert_allclose(found.means[1], np.log(b).mean(axis=0))


@pytest.mark.parametrize("measure", ["mean_weight", "log_mean_weight"])
@pytest.mark.parametrize("test", ["t", "permutation"])
def test_the_unit_of_weights_does_not_matter(rng, measure, test):
    a, b = rng.lognormal(size=(2, 6, 40)) * (rng.random((2, 6, 40)) < 0.7)
    found = [compared(weighted(a * u), weighted(b * u), test, measure=measure) for u in (1, 1e-12)]
    np.testing.assert_allclose(found[0].tests.log_p, found[1].tests.log_p, atol=1e-7)


@pytest.mark.parametrize("expected_edges", [0.3, 4, 300])
@pytest.mark.parametrize("spread", [0, 0.3])
@pytest.mark.parametrize(
    ("size_a", "size_b", "paired"),
    [(1, 20, False), (2, 2, False), (3, 15, False), (10, 10, False), (3, 3, True), (12, 12, True)],
)
def test_level_with_ten_times_the_pairs_on_one_side(
    rng, size_a, size_b, paired, expected_edges, spread
):
    a = draw_edges(rng, (size_a, 4000), 4000, expected_edges / 4000, spread)
    b = draw_edges(rng, (size_b, 4000), 40_000, expected_edges / 4000, spread)
    assert_level(compared(cohort(a, 4000), cohort(b, 40_000), paired=paired).tests.log_p)


@pytest.mark.parametrize(("size_a", "size_b"), [(1, 30), (4, 4), (5, 40)])
@pytest.mark.parametrize("measure", ["mean_weight", "log_mean_weight"])
def test_level_when_many_subjects_have_no_weight(rng, size_a, size_b, measure):
    shape = (size_a + size_b, 5000)
    a, b = np.split(rng.lognormal(0, 0.5, shape) * (rng.random(shape) < 0.4), [size_a])
    assert_level(compared(weighted(a), weighted(b), measure=measure).tests.log_p)


@pytest.mark.parametrize("paired", [False, True])
def test_intervals_cover(rng, paired):
    a, b = (draw_edges(rng, (10, 3000), 10_000, density, 0.2) for density in (0.15, 0.1))
    found = compared(cohort(a), cohort(b), paired=paired, scale=1.2)
    for (_, low, high), truth in ((found.ratio, 1.5), (found.difference, 0.03)):
        assert 0.935 < np.mean((low <= truth) & (truth <= high)) < 0.97


@pytest.mark.parametrize("scale", ["fit", "density"])
@pytest.mark.parametrize("measure", ["density", "log_mean_weight"])
def test_an_estimated_scale_holds_its_level_and_keeps_its_power(rng, scale, measure):
    """Subjects differ by 30% overall, which would hide the 15% change in the first cell."""
    change = np.r_[1.15, np.ones(2999)]
    a, b = (
        draw_edges(rng, (20, 3000), 10_000, c * rng.lognormal(0, 0.3, (20, 1)), 0.05)
        for c in (0.15 * change, 0.1)
    )
    found = compared(*(cohort(x, weights=2.0 * x) for x in (a, b)), scale=scale, measure=measure)
    assert found.scale == pytest.approx(a.sum() / b.sum(), rel=0.05)
    assert found.tests.log_p[0] < np.log(0.05 / 3000)
    assert_level(found.tests.log_p[1:])


def test_noise_in_one_large_cell_does_not_reach_the_others_through_the_scale(rng):
    pairs, spread = np.array([100_000, 10_000]), np.array([0.3, 0.01])
    draws = draw_edges(rng, (300, 2, 12, 2), pairs, 0.2, spread)
    found = [
        compared(cohort(a, pairs), cohort(b, pairs), scale="fit").tests.log_p[1] for a, b in draws
    ]
    assert_level(found)


def test_level_with_skewed_values_and_lopsided_sides(rng):
    a, b = (draw_edges(rng, (size, 20_000), 10_000, 0.1, 0.4) for size in (10, 40))
    found = compared(cohort(a), cohort(b))
    assert_level(found.tests.log_p)
    assert np.mean(found.tests.log_p_asymptotic < np.log(0.001)) > 0.002


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.tuples(st.integers(2, 6), st.integers(1, 6)),
    paired=st.booleans(),
    test=st.sampled_from(["t", "permutation"]),
    measure=st.sampled_from(["density", "mean_weight", "log_mean_weight"]),
    scale=st.sampled_from(["none", "fit", "density", 2.0]),
    covariates=st.sampled_from([[], ["age"]]),
)
def test_ragged_cohorts_give_a_p_value_or_a_reason(seed, sizes, paired, scale, **options):
    rng, sides = np.random.default_rng(seed), []
    for size in (sizes[0], sizes[0] if paired else sizes[1]):
        pairs = rng.choice([0, 1, 1, 2, 50], (size, 12))
        pairs[:, :4] = [1, 3, 50, 1000]
        edges = rng.binomial(pairs, np.resize([0.5, 1, 0.02, 0.3, 0], 12))
        weights = edges * rng.integers(1, 3, edges.shape).astype(float)
        sides.append(cohort(edges, pairs, weights=weights, age=rng.normal(size=size)))
    try:
        forth = compared(*sides, paired=paired, scale=scale, **options)
    except InputError as error:
        assert "too few" in str(error)
        return
    tested = (forth.status == "tested").to_numpy()
    assert (np.isfinite(forth.tests.log_p) == tested).all()
    assert (forth.tests.log_p[tested] <= 1e-12).all()
    if options["test"] == "t":
        inverse = 0.5 if scale == 2 else scale
        back = compared(*sides[::-1], paired=paired, scale=inverse, **options)
        np.testing.assert_allclose(back.tests.log_p, forth.tests.log_p, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("expected_edges", [0.1, 1.5, 40])
@pytest.mark.parametrize("measure", ["mean_weight", "log_mean_weight"])
@pytest.mark.parametrize(
    ("sizes", "options"),
    [((1, 15), {}), ((4, 15), {}), ((30, 30), {"paired": True}), ((6, 6), {"test": "permutation"})],
)
def test_level_of_weights_with_ten_times_the_pairs_on_one_side(
    rng, sizes, options, measure, expected_edges
):
    sides = []
    for size, pairs in zip(sizes, (4000, 40_000), strict=True):
        edges = draw_edges(rng, (size, 2000), pairs, expected_edges / 4000, 0.1)
        sides.append(cohort(edges, pairs, weights=rng.gamma(edges / 2)))
    assert_level(compared(*sides, measure=measure, correction="none", **options).tests.log_p)


def rescanned(rng, chances, pairs, scans=6):
    """`chances` has a row for each subject, which all its scans share."""
    edges = rng.binomial(pairs, np.repeat(chances, scans, axis=0))
    return cohort(edges, pairs, subjects=[f"s{row // scans}" for row in range(len(edges))])


@pytest.mark.parametrize("paired", [False, True])
def test_rescans_that_differ_add_evidence(rng, paired):
    a, b = (rescanned(rng, np.full((20, 200), chance), 1) for chance in (0.9, 0.4))
    assert np.median(compared(a, b, paired=paired).tests.log_p) < np.log(2e-6)  # 2 in 2^20 flips


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("pairs_b", "mean"), [(1, 0.5), (10, 0.03)])
@pytest.mark.parametrize("looseness", [0.3, 100])
def test_level_with_rescans(rng, paired, pairs_b, mean, looseness):
    """Each node pair has a chance of its own in each subject, which its scans share."""
    sides = []
    for pairs in (1, pairs_b):
        chances = rng.beta(looseness * mean, looseness * (1 - mean), (10, 2000 * pairs))
        scans = rescanned(rng, chances, 1)
        edges = scans.edges.reshape(-1, 2000, pairs).sum(axis=2)
        sides.append(cohort(edges, pairs, subjects=scans.subjects))
    assert_level(compared(*sides, paired=paired).tests.log_p)


def test_level_of_one_rescanned_subject_against_many(rng):
    one, many = (rescanned(rng, rng.beta(0.1, 0.9, (size, 5000)), 1) for size in (1, 10))
    assert_level(compared(one, many).tests.log_p)


@pytest.mark.parametrize("measure", ["density", "mean_weight", "log_mean_weight"])
@pytest.mark.parametrize("paired", [False, True])
def test_no_interval_contradicts_its_test(rng, measure, paired):
    edges = rng.binomial(30, rng.random((2, 1, 2000)) ** 2 * [[[0.3]], [[0.2]]], (2, 10, 2000))
    a, b = (cohort(each, 30, weights=rng.gamma(each / 4)) for each in edges)
    found = compared(a, b, measure=measure, paired=paired)
    rejected = found.tests.log_p <= np.log(0.05)
    for (_, low, high), null in ((found.ratio, 1), (found.difference, 0)):
        given = ~np.isnan(low + high) & found.tests.tested
        assert given.sum() > 50
        np.testing.assert_array_equal(((low > null) | (high < null))[given], rejected[given])
