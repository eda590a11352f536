import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.regression.mixed_linear_model import MixedLM
from statsmodels.stats.oneway import anova_oneway

from benchmarks.calibration import designs, required
from blockmotif.core.stats import Design, Reference, linear_test
from support.comparisons import assert_level


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sides(a, b, **options):
    return Design.of(np.arange(a + b) < a, factor=True, **options)


def p_of(found):
    return np.exp(found.tests.log_p)


@pytest.mark.parametrize("case", required.CASES, ids=lambda case: case.name)
def test_the_required_level_and_power(case, rng):
    assert case.met_by(case.measure(8000, rng)[0])


@pytest.mark.parametrize("shape", designs.SHAPES[:3])
@pytest.mark.parametrize("design", designs.DESIGNS)
def test_each_design_holds_its_level(design, shape, rng):
    assert_level(designs.Cohort(design, shape, 36).log_p(["own"], 3000, False, rng)["own"])


def test_two_groups_give_welchs_test_and_interval(rng):
    values = rng.normal(size=(16, 50)) * np.repeat([1, 3], 8)[:, None]
    found, welch = (
        linear_test(values, sides(8, 8)),
        stats.ttest_ind(*np.split(values, 2), equal_var=False),
    )
    np.testing.assert_allclose(np.exp(found.tests.log_p_asymptotic), welch.pvalue)
    np.testing.assert_allclose(found.tests.statistic, welch.statistic)
    np.testing.assert_allclose(found.interval()[1:], welch.confidence_interval(), atol=1e-5)
    assert (p_of(found) >= welch.pvalue * (1 - 1e-9)).all()


def test_several_groups_give_the_test_of_brown_and_forsythe(rng):
    level = np.repeat([0, 1, 2, 3], [5, 9, 14, 7])
    values = rng.normal(size=(35, 10)) * (1 + level[:, None])
    found = linear_test(values, Design.of(level, factor=True)).tests
    expected = [anova_oneway(column, level, use_var="bf") for column in values.T]
    np.testing.assert_allclose(found.statistic, [each.statistic for each in expected])
    np.testing.assert_allclose(np.exp(found.log_p_asymptotic), [each.pvalue for each in expected])


def test_clusters_give_bell_and_mccaffreys_error_and_df(rng):
    """From their definition, with every matrix written out."""
    cluster, x = rng.integers(9, size=30), np.column_stack([np.ones(30), rng.normal(size=(30, 2))])
    values, leave = rng.normal(size=30), np.eye(30) - x @ np.linalg.pinv(x)
    columns = [
        leave[:, rows]
        @ np.linalg.inv(linalg.sqrtm(leave[np.ix_(rows, rows)]))
        @ np.linalg.pinv(x)[2, rows]
        for rows in (cluster == each for each in np.unique(cluster))
    ]
    eigenvalues = np.linalg.eigvalsh(np.inner(columns, columns))
    found = linear_test(values[:, None], Design.of(x[:, 2], x[:, 1], clusters=cluster))
    assert found.error[0] == pytest.approx(np.linalg.norm(columns @ values))
    assert found.df[0] == pytest.approx(eigenvalues.sum() ** 2 / (eigenvalues**2).sum())


def test_complete_sessions_give_the_model_with_subject_effects(rng):
    subject, session = np.divmod(rng.permutation(30), 3)
    values = rng.normal(size=(30, 5)) + 3 * rng.normal(size=(10, 5))[subject]
    design = Design.of(session, factor=True, subjects=subject, equal_variances=True)
    small = np.eye(10)[subject]
    large = np.column_stack([small, design.tested])
    expected = [OLS(y, large).fit().compare_f_test(OLS(y, small).fit())[1] for y in values.T]
    np.testing.assert_allclose(np.exp(linear_test(values, design).tests.log_p_asymptotic), expected)


@pytest.mark.parametrize("between", [0.5, 3])
def test_missing_sessions_are_weighed_as_a_mixed_model_would(rng, between):
    subject, session = np.divmod(np.flatnonzero(rng.random(160) < 0.65), 2)
    values = rng.normal(size=len(subject)) + between * rng.normal(size=80)[subject] + session
    mixed = MixedLM(values, np.column_stack([session * 0 + 1, session]), subject).fit()
    found = linear_test(values[:, None], Design.of(session, factor=True, subjects=subject))
    assert found.estimate[0] == pytest.approx(mixed.params[1], abs=0.25 * mixed.bse[1])
    assert found.error[0] == pytest.approx(mixed.bse[1], rel=0.15)


def test_subjects_seen_once_add_power(rng):
    subject, session = np.r_[np.arange(24), np.arange(20, 44)], np.repeat([0, 1], 24)
    values = (
        rng.normal(size=(48, 500)) + rng.normal(size=(44, 500))[subject] + 1.3 * session[:, None]
    )
    design, both = (
        Design.of(session, factor=True, subjects=subject),
        (subject >= 20) & (subject < 24),
    )
    assert np.mean(p_of(linear_test(values, design)) < 0.05) > 0.75
    assert np.mean(p_of(linear_test(values[both], design.take(both))) < 0.05) < 0.35


def test_neither_a_trait_in_a_covariate_nor_in_dropping_out_is_a_change(rng):
    subject, session = np.divmod(np.arange(80), 2)
    trait = np.sort(rng.normal(size=40))[subject]
    motion, values = (
        trait + rng.normal(0, 0.3, 80) + session,
        trait[:, None] + rng.normal(size=(80, 3000)),
    )
    for kept, covariates in ((np.arange(80) > 0, motion), ((subject > 12) | (session == 0), None)):
        design = Design.of(session, covariates, factor=True, subjects=subject).take(kept)
        assert_level(linear_test(values[kept], design).tests.log_p)


SMALL = {
    "three sessions of eight": lambda rng: Design.of(
        np.arange(24) % 3, factor=True, subjects=np.arange(24) // 3
    ),
    "three groups of four": lambda rng: Design.of(np.arange(12) % 3, factor=True),
    "four against four, given age": lambda rng: Design.of(
        np.arange(8) % 2, rng.normal(size=8), factor=True
    ),
    "one against sixty, given age": lambda rng: Design.of(
        np.arange(61) < 1, rng.normal(size=61), factor=True
    ),
}


@pytest.mark.parametrize("name", SMALL)
def test_a_small_design_holds_its_level_and_can_pass_a_correction(rng, name):
    design = SMALL[name](rng)
    noise = rng.normal(size=(len(design.tested), 5000))
    for values in (noise, np.exp(noise)):
        assert_level(linear_test(values, design, ratios=True).tests.log_p)
    large = linear_test(noise[:, :200] + 60 * design.tested[:, -1:], design)
    assert np.mean(p_of(large) < 0.05 / 378) > 0.85


def test_the_unit_of_a_covariate_does_not_matter(rng):
    values, age = rng.normal(size=(20, 50)), rng.normal(size=20)
    found = [
        linear_test(values, sides(8, 12, covariates=unit * age)).tests.log_p for unit in (1, 1e-12)
    ]
    np.testing.assert_allclose(*found, rtol=1e-4)


def test_a_missing_value_costs_its_row_in_that_column_alone(rng):
    values, age = rng.normal(size=(20, 3)), rng.normal(size=20)
    values[:4, 1] = values[2:, 2] = np.nan
    found, without = (
        linear_test(values, Design.of(age)),
        linear_test(values[4:, 1:2], Design.of(age[4:])),
    )
    assert found.tests.tested.tolist() == [True, True, False]
    assert found.tests.log_p[1] == pytest.approx(without.tests.log_p[0])


@pytest.mark.parametrize("sizes", [(4, 7), (10, 40)])
def test_the_permutation_test_is_scipys_equal_tailed_one(rng, sizes):
    values = rng.lognormal(0, 1.5, (sum(sizes), 300))
    found = linear_test(values, sides(*sizes), discrete=True)
    some = np.flatnonzero((found.tests.reference == Reference.PERMUTATION) & (p_of(found) > 0.03))[
        :6
    ]

    def welch(a, b, axis):
        return stats.ttest_ind(a, b, equal_var=False, axis=axis).statistic

    expected = stats.permutation_test(np.split(values[:, some], sizes[:1]), welch, rng=rng).pvalue
    assert len(some) > 2
    np.testing.assert_allclose(p_of(found)[some], expected, rtol=1e-9 if sizes[0] == 4 else 0.35)


def test_the_fitted_tail_holds_far_below_the_draws(rng):
    values = rng.lognormal(0, 1.5, (70, 60_000)) * (rng.random((70, 60_000)) < 0.7)
    found = linear_test(values, sides(10, 60), ratios=True, discrete=True)
    assert np.sum(p_of(found) < 1e-4) <= 12
    assert np.sum(found.tests.log_p_asymptotic < np.log(1e-4)) > 50


@pytest.mark.parametrize("subjects", [None, np.tile(np.arange(8), 2)])
def test_eight_subjects_a_side_can_pass_a_correction(rng, subjects):
    values = rng.normal(size=(16, 200)) + 15 * (np.arange(16) < 8)[:, None]
    assert np.mean(p_of(linear_test(values, sides(8, 8, subjects=subjects))) < 0.05 / 2500) > 0.95


def test_one_subject_is_judged_by_heavy_tails(rng):
    found = linear_test(rng.standard_t(4, (31, 20_000)), sides(1, 30))
    assert_level(found.tests.log_p)
    assert np.mean(found.tests.log_p_asymptotic < np.log(0.001)) > 0.005


@pytest.mark.parametrize(
    ("a", "b", "paired"), [(8, 8, False), (20, 20, False), (10, 40, False), (20, 20, True)]
)
@pytest.mark.parametrize("factor", [1, 3])
def test_intervals_cover_skewed_means(rng, a, b, paired, factor):
    logs = rng.normal(size=(a + b, 4000))
    if paired:
        logs = 0.8 * logs + 0.6 * np.tile(rng.normal(size=(a, 4000)), (2, 1))
    values = np.exp(1.5 * logs - 1.5**2 / 2) * np.repeat([factor, 1], [a, b])[:, None]
    design = sides(a, b, subjects=np.tile(np.arange(a), 2) if paired else None)
    found = linear_test(values, design, ratios=True, permute=False)
    for (_, low, high), truth in ((found.ratio_interval(), factor), (found.interval(), factor - 1)):
        assert 0.92 < np.mean((low <= truth) & (truth <= high)) < 0.995


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    sizes=st.tuples(st.integers(2, 20), st.integers(3, 20)),
    shape=st.sampled_from(designs.SHAPES),
    kind=st.sampled_from(["plain", "paired", "covariate"]),
)
def test_sign_unit_sides_order_and_other_columns_change_no_p_value(seed, sizes, shape, kind):
    rng = np.random.default_rng(seed)
    in_a = np.repeat([True, False], [sizes[1]] * 2 if kind == "paired" else sizes)
    values = designs.shaped(shape, rng.normal(size=(len(in_a), 12)), in_a[:, None] * 0.8)
    age = rng.normal(size=(len(in_a), int(kind == "covariate")))
    names = np.arange(len(in_a)) % (sizes[1] if kind == "paired" else len(in_a))

    def log_p(values, in_a, rows=slice(None), names=names):
        design = Design.of(in_a[rows], age[rows], factor=True, subjects=names[rows])
        return linear_test(
            values[rows], design, ratios=True, discrete=shape in designs.SHAPES[2:]
        ).tests.log_p

    expected, renamed = log_p(values, in_a), rng.permutation(names.max() + 1)[names]
    for found in (
        log_p(-1e-9 * values, in_a),
        log_p(values, ~in_a),
        log_p(values, in_a, rng.permutation(len(in_a)), renamed),
        np.concatenate([log_p(column[:, None], in_a) for column in values.T]),
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-6)
