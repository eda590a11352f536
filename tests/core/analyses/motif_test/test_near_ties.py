"""Near-tie verdicts, effect sizes and deviations."""

import numpy as np
import pytest
from scipy import optimize, stats

from blockmotif.core.analyses.motif_test.decisions import decide_near_ties
from blockmotif.core.analyses.motif_test.deviations import deviations
from blockmotif.core.analyses.motif_test.effects import effects
from blockmotif.core.analyses.motif_test.tolerance import near_ties
from support.motifs import as_groups, assert_level, local, rate


def with_spread(spread, subjects, cells, expected, *, unequal=False):
    """Draws whose mean probabilities have this relative spread, and those probabilities."""
    rng = np.random.default_rng(cells + subjects)
    pairs = np.where(np.arange(cells) % 2 & unequal, 400_000, 40_000)
    shares, pattern = pairs / pairs.sum(), 1.0 - np.arange(cells) % 2
    pattern -= shares @ pattern
    p = expected / 40_000 * (1 + spread * pattern / np.sqrt(shares @ pattern**2))
    shape = (subjects, min(3000, 200_000 // (subjects * cells)), cells)
    noise = rng.lognormal(0, 0.1 * (subjects > 1), shape)
    noise *= rng.lognormal(0, 0.3 * (subjects > 1), (*shape[:2], 1))
    return as_groups(rng.binomial(pairs, p * noise), pairs), p


SETTINGS = pytest.mark.parametrize(
    ("subjects", "cells", "expected", "spread", "unequal"),
    [
        (1, 2, 2000, 0.05, False),
        (1, 2, 2, 0.25, True),
        (1, 3, 30, 0.05, True),
        (1, 200, 2, 0.25, False),
        (3, 2, 2000, 0.05, False),
        (12, 2, 2000, 0.05, True),
        (12, 3, 30, 0.25, False),
        (12, 10, 2000, 0.05, False),
    ],
)


@SETTINGS
def test_each_direction_holds_its_level_at_the_boundary(subjects, cells, expected, spread, unequal):
    drawn, _ = with_spread(spread, subjects, cells, expected, unequal=unequal)
    for log_p in near_ties(*drawn, tolerance=spread):
        assert_level(log_p)


@pytest.mark.parametrize("systematic", [False, True])
@pytest.mark.parametrize("cells", [3, 10])
def test_missing_cells_do_not_shrink_the_spread(cells, systematic):
    rng = np.random.default_rng(cells)
    shape, pattern = (60, 6000 // cells, cells), stats.zscore(np.arange(cells))
    pairs = 5000 * (rng.random(shape) > 0.3)
    if systematic:
        pairs = np.full(shape, 5000)
        pairs[::2, :, : cells // 2] = pairs[1::2, :, -(cells // 3) :] = 0
    p = 0.1 * (1 + 0.1 * pattern) * rng.lognormal(0, 0.1, shape)
    drawn = as_groups(rng.binomial(pairs, p * rng.lognormal(0, 0.2, (*shape[:2], 1))), pairs)
    shares = pairs.mean(axis=(0, 1)) / pairs.mean(axis=(0, 1)).sum()
    centre = shares @ pattern
    truth = 0.1 * np.sqrt(shares @ (pattern - centre) ** 2) / (1 + 0.1 * centre)
    for log_p in near_ties(*drawn, tolerance=truth):
        assert_level(log_p)
    squares = effects(*drawn, "subject").estimate ** 2  # the square is what is unbiased
    assert np.sqrt(squares.mean()) == pytest.approx(truth, rel=0.01)


@pytest.mark.parametrize("subjects", [1, 12])
def test_each_direction_has_power_away_from_the_boundary(subjects):
    assert rate(near_ties(*with_spread(0.15, subjects, 2, 2000)[0], tolerance=0.07)[0]) > 0.9
    assert rate(near_ties(*with_spread(0, subjects, 2, 2000)[0], tolerance=0.09)[1]) > 0.9


def test_level_at_the_boundary_of_epsilon():
    drawn, p = with_spread(0.05, 1, 4, 2000)
    for log_p in near_ties(*drawn, epsilon=p.var() / p.mean()):
        assert_level(log_p)
        assert rate(log_p) > 0.03


@pytest.mark.parametrize("cells", [2, 10, 200])
def test_one_graph_follows_the_noncentral_chi_square(cells):
    (counts, model), _ = with_spread(0.05, 1, cells, 2000)
    edges = counts.edges.reshape(-1, cells)
    level = edges.mean(axis=1) / 40_000
    pearson = cells * edges.var(axis=1) / (40_000 * level * (1 - level))
    reference = stats.ncx2(cells - 1, cells * 40_000 * 0.05**2 * level / (1 - level))
    differs, equivalent = np.exp(near_ties(counts, model, tolerance=0.05))
    assert differs == pytest.approx(reference.sf(pearson), abs=0.02)
    assert equivalent == pytest.approx(reference.cdf(pearson), abs=0.02)


@pytest.mark.parametrize("subjects", [1, 20])
def test_large_groups_with_small_variation_are_equivalent_where_wilks_rejects(subjects):
    rng = np.random.default_rng(0)
    p = 0.3 * rng.normal(1, 0.01, (10, 1225))
    edges = rng.binomial(40_000, p, (subjects, *p.shape))
    assert rate(local("wilks_aggregated", edges, 40_000).log_p) == 1
    tails = near_ties(*as_groups(edges, 40_000), tolerance=0.05)
    groups, overall = decide_near_ties(*tails, 0.05, "fdr_bh")
    assert set(groups.verdict) == {"equivalent"}
    assert overall.verdict == "equivalent"


def test_verdicts_and_their_combination():
    edges = [[[5000, 5010], [5000, 7000], [3, 4], [0, 0]]]
    differs, equivalent = near_ties(*as_groups(edges, 40_000), tolerance=0.05)
    groups, overall = decide_near_ties(differs, equivalent, 0.05, "holm")
    assert groups.verdict.tolist() == ["equivalent", "differs", "undecided", None]
    assert overall.verdict == "differs"
    assert decide_near_ties(differs[::2], equivalent[::2], 0.05, "holm")[1].verdict == "undecided"


def test_a_wider_tolerance_keeps_equivalence():
    drawn = as_groups([[[300, 320]]], 1000)
    assert all(near_ties(*drawn, tolerance=t)[1][0] < np.log(0.01) for t in [0.2, 0.9, 2, 5, 1000])


@SETTINGS
def test_intervals_cover_the_true_effect(subjects, cells, expected, spread, unequal):
    drawn, p = with_spread(spread, subjects, cells, expected, unequal=unequal)
    found = effects(*drawn, "subject" if subjects > 1 else "edge")
    truth = spread if cells > 2 else (p[0] - p[1]) / p.mean()
    assert np.mean((found.low <= truth) & (truth <= found.high)) > 0.93
    assert ((found.low <= found.estimate) & (found.estimate <= found.high)).all()
    assert expected < 2000 or np.mean(found.estimate) == pytest.approx(truth, rel=0.1)


def test_the_interval_of_log_weights_is_students():
    weights = np.random.default_rng(0).lognormal([0.3, 0], 0.5, (15, 1, 2))
    drawn = as_groups(np.ones(weights.shape, int), 1, weights=weights)
    found = effects(*drawn, "subject", alpha=0.1, measure="log_mean_weight")
    expected = stats.ttest_rel(*np.log(weights[:, 0].T)).confidence_interval(0.9)
    assert (found.low[0], found.high[0]) == pytest.approx(tuple(expected))


def test_the_interval_of_heavy_tailed_weights_agrees_with_the_t_test():
    weights = np.random.default_rng(0).lognormal([0.5, 0], 2, (10, 500, 2))
    drawn = as_groups(np.ones(weights.shape, int), 1, weights=weights)
    found = effects(*drawn, "subject", measure="mean_weight")
    rejected = stats.ttest_rel(weights[..., 0], weights[..., 1]).pvalue < 0.05
    assert not (((found.low > 0) | (found.high < 0)) & ~rejected).any()
    assert (np.abs([found.low, found.high]) <= 2).all()
    assert (found.low[rejected] > 0).any()


def test_subjects_that_all_agree_still_get_an_interval():
    found = effects(*as_groups([[[1, 1]], [[0, 0]]] * 10, 1), "subject")
    assert found.low[0] < -0.1 < found.estimate[0] < 0.1 < found.high[0]


@pytest.mark.parametrize(("norm", "strength"), [("l1", 150), ("l2", 4000)])
def test_deviations_maximise_the_penalised_likelihood(norm, strength):
    edges, pairs = np.array([300, 310, 420, 130, 20]), np.array([1000, 1000, 1000, 600, 50])
    found = deviations(*as_groups([[edges]], pairs), norm, strength)

    def cost(level, offsets):
        penalty = np.abs(offsets).sum() if norm == "l1" else (offsets**2).sum() / 2
        return strength * penalty - stats.binom.logpmf(edges, pairs, level + offsets).sum()

    ours = optimize.minimize_scalar(cost, bounds=(0.2, 0.4), args=(found,), options={"xatol": 1e-9})
    bounds = [(0.2, 0.4)] + [(-0.15, 0.15)] * 5
    start = [0.3, *(edges / pairs - 0.3) / 2]
    best = optimize.minimize(lambda x: cost(x[0], x[1:]), start, method="SLSQP", bounds=bounds)
    assert ours.fun <= best.fun + 1e-6
    assert found == pytest.approx(best.x[1:], abs=2e-3)


def test_the_chosen_l1_strength_keeps_planted_deviations_and_drops_noise():
    rng = np.random.default_rng(0)
    p = np.full((10, 1, 300), 0.1) * rng.lognormal(0, 0.1, (10, 1, 300))
    p[..., :3] += 0.05
    found = deviations(*as_groups(rng.binomial(40_000, p), 40_000), "l1")
    assert (found[:3] > 0.025).all()
    assert np.count_nonzero(found[3:]) <= 1


def test_the_chosen_l2_strength_beats_the_raw_deviations():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 0.01, 500)
    edges = rng.binomial(1000, 0.3 + truth)
    found = deviations(*as_groups([[edges]], 1000), "l2")
    assert np.std(found - truth) < 0.65 * np.std(edges / 1000 - truth)
