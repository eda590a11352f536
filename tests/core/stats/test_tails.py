import numpy as np
import pytest
from scipy import special, stats

from blockmotif.core.stats import log_chi2_sf, log_f_sf, log_normal_p, log_t_p


@pytest.mark.parametrize("p", [0.5, 1e-5, 1e-240, 1e-280])
@pytest.mark.parametrize("df", [1, 3, 30.5, 1224, 1e6])
def test_agrees_with_scipy_on_both_sides_of_the_switch(p, df):
    chi2 = stats.chi2.isf(p, df)
    assert log_chi2_sf(chi2, df) == pytest.approx(stats.chi2.logsf(chi2, df), rel=1e-9)
    x = special.betaincinv(500, df / 2, p)
    f = (1 / x - 1) * 1000 / df
    assert log_f_sf(f, df, 1000) == pytest.approx(stats.f.logsf(f, df, 1000), rel=1e-9)


def test_closed_forms_past_underflow():
    assert log_chi2_sf(1e5, 4) == pytest.approx(-5e4 + np.log1p(5e4), rel=1e-12)
    assert log_chi2_sf(1e4, [1, 2])[0] == pytest.approx(log_normal_p(-100), rel=1e-12)
    assert log_f_sf(1e6, 2, 400) == pytest.approx(-200 * np.log1p(1e6 / 200), rel=1e-12)
    assert log_t_p(50, 1e12) == pytest.approx(log_normal_p(50), rel=1e-6)


def test_t_is_two_sided_and_keeps_nan_and_infinity():
    found = log_t_p([-2, 0, np.nan, np.inf], 7)
    np.testing.assert_allclose(found, [np.log(2 * stats.t.sf(2, 7)), 0, np.nan, -np.inf])
