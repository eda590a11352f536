import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from blockmotif.core.stats import log_exact_p


def by_enumeration(x, n, y, m, odds=Fraction(1)):
    """The log p-value in exact rational arithmetic."""
    support = range(max(0, x + y - m), min(n, x + y) + 1)
    weights = {k: math.comb(n, k) * math.comb(m, x + y - k) * odds**k for k in support}
    p = sum(w for w in weights.values() if w <= weights[x]) / sum(weights.values())
    return math.log(p.numerator) - math.log(p.denominator)


@pytest.mark.parametrize("most_pairs", [6, 40, 2000, 300_000])
def test_agrees_with_scipy(most_pairs):
    rng = np.random.default_rng(most_pairs)
    n, m = rng.integers(0, most_pairs, (2, 100))
    m[:30] = n[:30]  # equal sides make ties between the tails
    density = rng.random(100) ** 3
    x, y = rng.binomial(n, density), rng.binomial(m, density ** rng.choice([1, 0.95], 100))
    tables = np.stack([x, n - x, y, m - y], axis=1).reshape(-1, 2, 2)
    expected = [stats.fisher_exact(table).pvalue for table in tables]
    np.testing.assert_allclose(np.exp(log_exact_p(x, n, y, m)), expected, rtol=1e-9, atol=1e-280)


@pytest.mark.parametrize("odds", ["1", "2", "3/2", "1/7", "1000000000000"])
def test_every_small_table(odds):
    odds = Fraction(odds)
    sides = [(x, n) for n in range(8) for x in range(n + 1)]
    tables = [(*a, *b) for a in sides for b in sides]
    expected = [by_enumeration(*table, odds) for table in tables]
    np.testing.assert_allclose(log_exact_p(*np.transpose(tables), float(odds)), expected, atol=1e-9)


@given(st.tuples(*[st.integers(0, 150)] * 4), st.integers(1, 30), st.integers(1, 30))
def test_any_odds_ratio(table, top, bottom):
    x, not_x, y, not_y = table
    expected = by_enumeration(x, x + not_x, y, y + not_y, Fraction(top, bottom))
    assert log_exact_p(x, x + not_x, y, y + not_y, top / bottom) == pytest.approx(
        expected, abs=1e-9
    )


def test_p_values_below_the_smallest_float():
    expected = by_enumeration(1500, 2000, 30, 1700)
    assert expected < -1000
    assert log_exact_p(1500, 2000, 30, 1700) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("gap", [2, 40_000, 1_500_000])
def test_counts_of_a_billion(gap):
    """With equal sides the p-value is twice one tail, here summed term by term from the mode."""
    pairs, middle = 3e9, 1e9
    k = middle + np.arange(gap // 2 + 300_000)
    steps = np.log((pairs - k) / (pairs - 2 * middle + k + 1) * (2 * middle - k) / (k + 1))
    heights = np.concatenate([[0], np.cumsum(steps.astype(np.longdouble)).astype(float)])
    tail = special.logsumexp(heights[gap // 2 :])
    expected = np.log(2) + tail - np.log(2 * np.exp(heights).sum() - 1)
    found = log_exact_p(middle + gap // 2, pairs, middle - gap // 2, pairs)
    assert found == pytest.approx(expected, abs=1e-9)


def test_shapes_broadcast_past_one_batch():
    edges = np.arange(3000).reshape(3, 1000) % 50
    found = log_exact_p(edges, 100, 20, 100)
    np.testing.assert_allclose(found, log_exact_p(np.arange(50), 100, 20, 100)[edges])
    assert log_exact_p([], [], [], []).shape == (0,)
