import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from blockmotif.core.analyses.power_study.rates import moments, rate, score
from blockmotif.core.stats import LocalTests, decide


def test_scores_by_hand():
    log_p = np.log([0.001, 0.002, 0.04, 0.5, np.nan, np.nan])
    decision = decide(LocalTests.of(0, log_p, 0))
    different = np.array([1, 0, 0, 0, 0, 1], bool)

    assert score(decision, different, 0.05) == (1, 2 / 3, 1 / 2, 1 / 2)


@given(st.integers(0, 30), st.integers(1, 30))
def test_yes_or_no_scores_get_wilsons_interval(yes, no):
    found = rate(moments(np.array([1.0] * yes + [0.0] * no + [np.nan])))
    wilson = stats.binomtest(yes, yes + no).proportion_ci(method="wilson")

    assert (found.low, found.high) == pytest.approx(wilson, abs=1e-4)


def test_intervals_cover_the_mean_of_dependent_tests():
    rng = np.random.default_rng(1)
    shares = rng.binomial(40, rng.beta(2, 6, (100, 1000))) / 40
    intervals = [rate(each) for each in moments(shares)]

    assert np.mean([each.low <= 0.25 <= each.high for each in intervals]) == pytest.approx(
        0.95, abs=0.025
    )


def test_no_score_gives_no_rate():
    assert rate(moments(np.full(3, np.nan))) is None
