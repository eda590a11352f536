import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from benchmarks.calibration.fit import Setting
from blockmotif.core.models.goodness import _multinomial, _Tables


def test_the_cumulants_of_a_multinomial_agree_with_enumeration():
    p, trials = np.array([0.1, 0.3, 0.6]), 4
    tables = np.array([t for t in np.ndindex(5, 5, 5) if sum(t) == trials])
    chance = stats.multinomial.pmf(tables, trials, p)
    statistic = ((tables - trials * p) ** 2 / (trials * p)).sum(axis=1)
    mean = chance @ statistic
    expected = [mean, *(chance @ (statistic - mean) ** power for power in (2, 3))]
    found = _multinomial(3, (1 / p).sum(), (1 / p**2).sum(), 1, 1 / trials, 1 / trials**2)
    assert found == pytest.approx(expected)


def test_the_statistic_is_pearsons_with_the_moments_of_tables_of_the_same_margins():
    rng = np.random.default_rng(1)
    table = rng.multinomial(rng.integers(1, 6, 20), [0.15, 0.25, 0.6])
    # With one edge each, the far nodes crowd nothing.
    tables = _Tables.of(csr_array(table.astype(float)), np.ones(20), np.zeros(20, int), 3)
    statistic, mean, variance, _ = tables.equal_proportions()[:, 0]
    plain = stats.chi2_contingency(table)
    drawn = stats.random_table(table.sum(axis=1), table.sum(axis=0)).rvs(40_000, random_state=rng)
    values = ((drawn - plain.expected_freq) ** 2 / plain.expected_freq).sum(axis=(1, 2))
    assert statistic == pytest.approx(plain.statistic)
    assert (mean, variance) == pytest.approx((values.mean(), values.var()), rel=0.03)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("spread", [0, 0.6])
def test_each_test_holds_its_level_under_its_model_and_finds_a_hidden_block(spread, directed):
    setting, rng = Setting(20, 0.2, spread, directed), np.random.default_rng(2)
    null = setting.log_p(list(setting.methods), 1200, False, rng)
    planted = setting.log_p(list(setting.methods), 80, True, rng)
    for method, is_true in setting.methods.items():
        rate = np.mean(null[method] <= np.log(0.05))
        assert 0.02 < rate < 0.07 if is_true else rate > 0.8
        assert np.mean(planted[method] <= np.log(0.05)) > 0.4
