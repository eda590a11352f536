"""Asymmetries compared between cohorts whose blocks differ in size."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration.grid import groups_of
from benchmarks.calibration.sides import compared
from support.comparisons import assert_level, cohort

GROUPS = 4000
TIED_PAIRS = groups_of(2, GROUPS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def side(rng, subjects, pairs, densities, mean_weight=10):
    pairs = np.tile(pairs, GROUPS)
    edges = rng.binomial(pairs, np.tile(densities, GROUPS), (subjects, 2 * GROUPS))
    return cohort(edges, pairs, weights=rng.gamma(edges / 2, 2 * mean_weight))


def log_p(a, b, **options):
    return compared(a, b, model=TIED_PAIRS, **options).tests.log_p[::2]


@pytest.mark.parametrize("measure", ["density", "mean_weight", "log_mean_weight"])
@pytest.mark.parametrize("small", [(1, 1), (1, 10), (10, 1)])
@pytest.mark.parametrize(("subjects", "pairs", "density"), [((4, 20), 1, 0.5), ((40, 40), 6, 0.25)])
def test_a_smaller_block_is_no_asymmetry(rng, measure, small, subjects, pairs, density):
    densities = [density, 1.2 * density]
    a = side(rng, subjects[0], pairs * np.array(small), densities)
    b = side(rng, subjects[1], [10 * pairs] * 2, densities)
    assert_level(log_p(a, b, measure=measure))


@pytest.mark.parametrize("test", ["t", "permutation"])
def test_logs_of_a_sparser_and_lighter_side_are_no_asymmetry(rng, test):
    a = side(rng, 20, [1000, 10_000], [0.002, 0.004])
    b = side(rng, 20, [1000, 10_000], [0.006, 0.012], mean_weight=30)
    options = {"measure": "log_mean_weight", "correction": "none", "permutations": 999}
    found = compared(a, b, test, model=TIED_PAIRS, **options)
    assert_level(found.tests.log_p[::2])
    assert np.mean(found.tests.log_p_asymptotic[::2] < np.log(0.05)) > 0.2


@pytest.mark.parametrize("measure", ["density", "log_mean_weight"])
def test_a_real_asymmetry_of_a_smaller_block_is_still_found(rng, measure):
    a, b = side(rng, 20, [100, 1000], [0.05, 0.1]), side(rng, 20, [1000, 1000], [0.1, 0.1])
    assert np.mean(log_p(a, b, measure=measure) < np.log(0.05)) > 0.8


def test_well_filled_cells_keep_welchs_p_value(rng):
    a, b = side(rng, 15, [1000, 10_000], [0.1, 0.1]), side(rng, 15, [10_000] * 2, [0.1, 0.1])
    gaps = [-np.diff((x.edges / x.pairs).reshape(15, -1, 2))[..., 0] for x in (a, b)]
    welch = stats.ttest_ind(*gaps, equal_var=False).pvalue
    assert np.median(np.exp(log_p(a, b)) / welch) == pytest.approx(1)
