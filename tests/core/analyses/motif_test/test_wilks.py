"""The likelihood ratio and its references, against brute force and SciPy."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.stats import Reference
from blockmotif.core.stats.contingency.enumeration import exact_cumulants
from blockmotif.core.stats.contingency.fourier import fourier_cumulants
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.core.stats.contingency.wilks import summands
from support.motifs import as_groups, assert_level, local, methods_on, rate


def g_statistic(edges, pairs):
    table = np.array([edges, np.subtract(pairs, edges)])
    return 2 * special.rel_entr(table, stats.contingency.expected_freq(table)).sum()


def every_outcome(pairs, total):
    heads = product(*(range(min(size, total) + 1) for size in pairs[:-1]))
    outcomes = [(*head, total - sum(head)) for head in heads if 0 <= total - sum(head) <= pairs[-1]]
    chances = stats.multivariate_hypergeom.pmf(outcomes, pairs, total)
    return np.array(outcomes), chances, np.array([g_statistic(each, pairs) for each in outcomes])


def table(edges, pairs):
    return Tables(*np.array([edges, pairs], float)[..., None])


SMALL = [([5, 5], 5), ([100, 1000], 30), ([1, 40_000], 9), ([3, 7, 20], 12), ([1, 2, 1, 2, 3], 7)]


def test_statistic_is_the_g_test_of_a_contingency_table():
    edges, pairs = np.array([3, 0, 40, 9]), np.array([10, 25, 40, 300])
    expected = stats.chi2_contingency([edges, pairs - edges], lambda_="log-likelihood")
    with_an_empty_cell = g_statistic(edges, pairs)
    assert table(edges, pairs).statistic == pytest.approx(with_an_empty_cell)
    assert local("wilks_aggregated", [[edges]], pairs).log_p_asymptotic == pytest.approx(
        stats.chi2.logsf(with_an_empty_cell, expected.dof)
    )


@pytest.mark.parametrize(("pairs", "total"), SMALL)
def test_small_tables_get_the_exact_conditional_p_value(pairs, total):
    outcomes, chances, statistics = every_outcome(pairs, total)
    found = local("wilks_aggregated", outcomes[None], pairs)
    expected = [chances[statistics >= each - 1e-9].sum() for each in statistics]
    assert np.exp(found.log_p) == pytest.approx(expected, rel=1e-4)
    assert set(found.reference) == {Reference.EXACT}


@pytest.mark.parametrize(("pairs", "total"), [*SMALL[:4], ([100, 1000, 5000], 60), ([9] * 5, 8)])
def test_cumulants_match_brute_force(pairs, total):
    outcomes, chances, statistics = every_outcome(pairs, total)
    mean = chances @ statistics
    expected = [mean, chances @ (statistics - mean) ** 2, chances @ (statistics - mean) ** 3]
    one = table(outcomes[0], pairs)
    # Cumulants add over groups, so small ones need only be near in absolute terms.
    assert np.allclose(fourier_cumulants(one)[:, 0], expected, rtol=1e-3, atol=[1e-4, 1e-3, 0.03])
    if len(pairs) == 2:
        assert exact_cumulants(one)[:, 0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("pairs", "total"), [([4000] * 3, 33), ([21, 21], 21), ([1000, 9000], 110)]
)
def test_the_series_has_the_right_mean_from_ten_expected_edges(pairs, total):
    outcomes, chances, statistics = every_outcome(pairs, total)
    excess = summands(table(outcomes[0], pairs))[0, 0]
    assert statistics[0] - excess == pytest.approx(chances @ statistics, abs=0.002)


def test_log_p_is_finite_and_right_far_past_underflow():
    sparse = local("wilks_aggregated", [[[900, 0]]], [1000, 1_000_000])
    assert sparse.log_p[0] == pytest.approx(stats.hypergeom.logpmf(900, 1_001_000, 900, 1000))
    dense = local("wilks_aggregated", [[[60_000, 30_000]]], [10**6, 10**6])
    one_table = stats.hypergeom.logpmf(60_000, 2 * 10**6, 90_000, 10**6)
    assert dense.log_p[0] == pytest.approx(one_table, rel=1e-3)


@pytest.mark.parametrize("nearly_complete", [False, True])
@pytest.mark.parametrize("unequal", [False, True])
@pytest.mark.parametrize(
    ("cells", "expected", "draws"),
    [
        (2, 1.5, 6000),
        (2, 15, 6000),
        (3, 1, 6000),
        (10, 0.5, 2000),
        (1225, 0.1, 400),
        (1225, 1.5, 400),
    ],
)
def test_local_level_on_sparse_cells(cells, expected, draws, unequal, nearly_complete):
    pairs = np.where(np.arange(cells) % 2 & unequal, 40_000, 4000)
    edges = np.random.default_rng(cells).binomial(pairs, expected / 4000, (1, draws, cells))
    assert_level(
        local("wilks_aggregated", pairs - edges if nearly_complete else edges, pairs).log_p
    )


def test_chi_square_fails_on_the_papers_large_group_and_p_value_stays_uniform():
    edges = np.random.default_rng(0).binomial(40_000, 1.5 / 40_000, (1, 400, 1225))
    found = local("wilks_aggregated", edges, 40_000)
    assert rate(found.log_p_asymptotic) > 0.95
    assert stats.kstest(np.exp(found.log_p), "uniform").pvalue > 0.01


@pytest.mark.parametrize("pairs", [25, 33, 42, 51, 90, 130])
def test_level_at_half_density_where_steps_line_up(pairs):
    edges = np.indices((pairs + 1, pairs + 1)).reshape(2, -1).T
    chances = stats.binom.pmf(edges, pairs, 0.5).prod(axis=1)
    assert chances @ (local("wilks_aggregated", edges[None], pairs).log_p <= np.log(0.05)) < 0.06


@pytest.mark.parametrize(("groups", "cells"), [(1, 2), (3, 2), (300, 2), (20, 3), (1, 1225)])
def test_global_level_in_each_graph(groups, cells):
    rng = np.random.default_rng(groups)
    graphs = min(4000, 400_000 // (groups * cells))
    pairs = rng.integers(400, 4000, (groups, cells))
    edges = rng.binomial(pairs, rng.lognormal(-7, 1, (groups, 1)), (graphs, groups, cells))
    fits = likelihood_ratio(*as_groups(edges, pairs)).graphs
    assert_level(fits.log_p)
    assert groups * cells < 50 or rate(fits.log_p) > 0.02


def test_pooled_level_with_sparse_cells_and_unequal_graphs():
    rng = np.random.default_rng(1)
    level = rng.lognormal(0, 0.5, (4, 1, 1))
    pairs = np.rint(1000 * level ** [1, -1]).astype(int)
    draws = (rng.binomial(pairs, 0.001 * level, (4, 100, 2)) for _ in range(200))
    assert_level(np.array([likelihood_ratio(*as_groups(e, pairs)).pooled.log_p for e in draws]))


def test_the_global_test_of_one_group_is_that_groups_own_test():
    ratios = likelihood_ratio(*as_groups([[[4, 0], [0, 0]]], 50))
    fisher = stats.fisher_exact([[4, 46], [0, 50]]).pvalue
    assert np.exp([ratios.pooled.log_p, ratios.graphs.log_p[0]]) == pytest.approx(fisher)
    assert ratios.pooled.df == 2  # the empty group counts


def test_one_node_blocks_in_one_graph_hold_no_evidence():
    edges = np.random.default_rng(0).integers(0, 2, (1, 500, 2))
    pooled = likelihood_ratio(*as_groups(edges, 1)).pooled
    assert pooled.log_p == 0
    assert pooled.log_p_asymptotic < np.log(1e-6)


def test_individual_tests_find_asymmetries_that_cancel_across_graphs():
    edges = np.array([[[130, 70]], [[70, 130]]] * 3)
    found = local("wilks_individual", edges, 1000)
    assert local("wilks_aggregated", edges, 1000).log_p[0] > np.log(0.9)
    assert found.statistic[0] == pytest.approx(6 * g_statistic([130, 70], [1000, 1000]))
    assert found.log_p[0] == pytest.approx(stats.chi2.logsf(found.statistic[0], 6), rel=0.01)
    assert methods_on(edges, 1000).wilks_individual.graphs.log_p.shape == (6, 1)
