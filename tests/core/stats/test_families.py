import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from blockmotif.core.stats import adjust, combine, is_rejected


@pytest.fixture
def families():
    rng = np.random.default_rng(0)
    p = np.round(rng.random((3, 40)) ** 4, 4) + 1e-7  # with ties
    p[rng.random(p.shape) < 0.3] = np.nan
    return p


@pytest.mark.parametrize("correction", ["bonferroni", "sidak", "holm", "fdr_bh", "fdr_by"])
def test_corrections_agree_with_statsmodels(families, correction):
    for p, found in zip(families, np.exp(adjust(np.log(families), correction)), strict=True):
        tested = ~np.isnan(p)
        np.testing.assert_allclose(found[tested], multipletests(p[tested], method=correction)[1])
        assert np.isnan(found[~tested]).all()


@pytest.mark.parametrize("method", ["tippett", "fisher"])
def test_combinations_agree_with_scipy(families, method):
    expected = [stats.combine_pvalues(p[~np.isnan(p)], method).pvalue for p in families]
    np.testing.assert_allclose(np.exp(combine(np.log(families), method)), expected)


def test_simes():
    assert np.exp(combine(np.log([0.03, 0.9, 0.025]), "simes")) == pytest.approx(0.045)


@pytest.mark.parametrize("correction", ["bonferroni", "sidak", "holm", "fdr_bh"])
def test_corrections_work_past_underflow(correction):
    assert adjust(np.array([-5000, -1.0]), correction)[0] == pytest.approx(-5000 + np.log(2))


@pytest.mark.parametrize("method", ["tippett", "fisher", "simes"])
def test_an_empty_family_has_no_p_value(method):
    assert np.isnan(combine(np.empty(0), method))
    assert np.isnan(combine(np.full(3, np.nan), method))


def test_alpha_itself_rejects_and_an_untested_cell_does_not():
    assert is_rejected(np.log([50 / 1000, 0.0501, np.nan]), 0.05).tolist() == [True, False, False]
