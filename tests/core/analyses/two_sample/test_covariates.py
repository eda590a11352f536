import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from benchmarks.calibration.sides import compared
from blockmotif.schema.errors import InputError
from support.comparisons import assert_level, cohort, draw_edges

RNG = np.random.default_rng(0)
EDGES = draw_edges(RNG, (24, 6), 10_000, 0.1, 0.2)
AGE, SITE, IN_A = RNG.integers(20, 80, 24), np.arange(24) % 3, np.arange(24) < 12


def adjusted(attributes, edges=EDGES, size_a=12, **options):
    a, b = (
        cohort(edges[rows], **{name: values[rows] for name, values in attributes.items()})
        for rows in (slice(size_a), slice(size_a, None))
    )
    return compared(a, b, covariates=list(attributes), **options)


@pytest.mark.parametrize(("variances", "errors"), [("equal", "nonrobust"), ("unequal", "HC2")])
def test_agrees_with_statsmodels(variances, errors):
    found = adjusted({"age": AGE, "site": SITE}, variances=variances)
    design = np.column_stack([np.ones(24), AGE, SITE == 1, SITE == 2, IN_A])
    fits = [OLS(column / 1e4, design).fit(cov_type=errors) for column in EDGES.T]
    np.testing.assert_allclose(found.difference[0], [fit.params[-1] for fit in fits])
    np.testing.assert_allclose(found.tests.statistic, [fit.tvalues[-1] for fit in fits])
    if variances == "equal":
        np.testing.assert_allclose(
            np.exp(found.tests.log_p_asymptotic), [fit.pvalues[-1] for fit in fits]
        )
    assert found.notes[0].values == {"categories": {"age": None, "site": 3}}


def test_pairing_with_a_covariate_is_the_model_with_subject_effects():
    design = np.column_stack([np.tile(np.eye(12), (2, 1)), AGE, IN_A])
    expected = [OLS(column, design).fit().pvalues[-1] for column in EDGES.T]
    np.testing.assert_allclose(
        np.exp(adjusted({"age": AGE}, paired=True, variances="equal").tests.log_p_asymptotic),
        expected,
    )


def test_a_category_of_one_subject_only_drops_that_subject():
    site = np.where(np.arange(24) == 0, "x", "y")
    without = compared(cohort(EDGES[1:12]), cohort(EDGES[12:]))
    np.testing.assert_allclose(
        adjusted({"site": site}).tests.log_p_asymptotic, without.tests.log_p_asymptotic
    )


def test_level_with_a_confounder_and_a_small_noisy_side():
    rng, in_a = np.random.default_rng(1), np.arange(40) < 8
    age = rng.normal(50, 10, 40) + 8 * in_a
    noise = rng.normal(size=(40, 10_000)) * np.where(in_a, 150, 40)[:, None]
    edges = np.round(20 * age[:, None] + noise).astype(int)
    found = adjusted({"age": age}, edges, 8)
    assert_level(found.tests.log_p)
    assert np.median(found.ratio[0]) == pytest.approx(1, abs=0.01)
    assert (
        np.mean(adjusted({"age": age}, edges, 8, variances="equal").tests.log_p < np.log(0.05))
        > 0.15
    )


@pytest.mark.parametrize(
    ("name", "values", "options", "categories"),
    [
        ("x", SITE, {}, 3),
        ("x", [f"{each}.0" if row % 2 else each for row, each in enumerate(SITE)], {}, 3),
        ("x", SITE, {"numeric": ["x"]}, None),
        ("x", SITE / 2, {}, None),
        ("x", np.arange(24) % 11, {}, None),
        ("Site_ID", np.arange(24) % 11, {}, 11),
        ("x", np.arange(24) % 11, {"categorical": ["x"]}, 11),
    ],
)
def test_a_few_shared_whole_numbers_are_labels(name, values, options, categories):
    assert adjusted({name: values}, **options).notes[0].values == {"categories": {name: categories}}


def test_level_with_sites_coded_as_numbers():
    rng = np.random.default_rng(1)
    site = np.r_[np.repeat([1, 2, 3], [5, 20, 5]), np.repeat([1, 2, 3], [12, 6, 12])]
    edges = np.round(rng.normal(1000 + 100 * (site[:, None] == 2), 50, (60, 4000))).astype(int)
    assert_level(adjusted({"centre code": site}, edges, 30).tests.log_p)
    as_slope = adjusted({"x": site}, edges, 30, numeric=["x"])
    assert np.mean(as_slope.tests.log_p < np.log(0.05)) > 0.2


def test_level_with_twins():
    rng, family = np.random.default_rng(1), np.arange(60) // 2
    edges = np.round(
        rng.normal(1000, 50, (30, 4000))[family] + rng.normal(0, 50, (60, 4000))
    ).astype(int)
    a, b = (cohort(edges[rows], family=family[rows]) for rows in (slice(30), slice(30, None)))
    assert_level(compared(a, b, cluster="family").tests.log_p)
    assert np.mean(compared(a, b).tests.log_p < np.log(0.05)) > 0.09


@pytest.mark.parametrize(
    ("attributes", "options", "message"),
    [
        ({"age": [*AGE[:-1], "n/a"]}, {}, "'age' is missing for 's11"),
        ({"age": [*AGE[:-1], "89+"]}, {}, r"has numbers, but also '89\+'"),
        ({"age": [f"{age},5" for age in AGE]}, {}, "categories for 24 subjects"),
        ({"age": AGE, "months": 12 * AGE}, {}, "'months' is collinear with 'age'"),
        ({"site": np.where(IN_A, "x", "y")}, {}, "confounded"),
        ({"sex": ["f"] * 24}, {}, "does not vary"),
        ({"age": [30.1] * 24}, {}, "does not vary"),
        ({"sex": ["f", "m"] * 12}, {"paired": True}, "pairing already adjusts"),
        ({f"x{i}": RNG.random(24) for i in range(22)}, {}, "leaves too few subjects"),
    ],
)
def test_refusals_name_the_cause(attributes, options, message):
    with pytest.raises(InputError, match=message):
        adjusted(attributes, **options)
