"""The public tests of tables and their intervals, against SciPy and statsmodels."""

import numpy as np
import pytest
from scipy import stats as scipy
from statsmodels.stats import proportion

from blockmotif.core import stats

TABLE = np.array([[12], [40], [30], [55]])


def test_wilks_takes_plain_arrays():
    edges, pairs = np.array([[30, 0], [52, 0], [41, 0]]), np.array([[100], [200], [100]])
    found = stats.wilks_test(edges, pairs)
    table = [edges[:, 0], pairs[:, 0] - edges[:, 0]]
    expected = scipy.chi2_contingency(table, lambda_="log-likelihood")
    assert (found.statistic[0], np.exp(found.log_p_asymptotic[0])) == pytest.approx(expected[:2])
    assert found.tested.tolist() == [True, False]


def test_wilson_and_newcombe_match_statsmodels():
    a, b = stats.wilson_interval(TABLE[::2], TABLE[1::2], alpha=0.1).swapaxes(0, 1)
    assert a[1:, 0] == pytest.approx(proportion.proportion_confint(12, 40, 0.1, "wilson"))
    expected = proportion.confint_proportions_2indep(*TABLE[:, 0], method="newcomb", alpha=0.1)
    assert stats.difference_interval(a, b)[1:, 0] == pytest.approx(expected)


def test_the_ends_of_a_ratio_are_where_the_scaled_difference_reaches_zero():
    a, b = stats.wilson_interval(TABLE[::2], TABLE[1::2]).swapaxes(0, 1)
    _, low, high = stats.ratio_interval(a, b)
    ends = stats.difference_interval(a, low * b)[1], stats.difference_interval(a, high * b)[2]
    assert np.ravel(ends) == pytest.approx([0, 0])
