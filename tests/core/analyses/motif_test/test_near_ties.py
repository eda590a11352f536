"""Near-tie verdicts, effect sizes and deviations."""

import numpy as np
import pytest
from scipy import optimize, stats

from blockmotif.core.analyses.motif_test.deviations import deviations
from blockmotif.core.analyses.motif_test.effects import effects
from blockmotif.core.analyses.motif_test.tolerance import near_ties
from blockmotif.core.stats import VERDICTS, decide_equivalence
from blockmotif.schema.cohort import CohortSpec
from support.motifs import assert_level, local, methods_on, rate


def of_weights(weights, measure="mean_weight", **more):
    """One-node blocks, with an edge wherever there is a weight."""
    return methods_on((weights != 0) * 1, 1, weights=weights, measure=measure, **more)


def verdicts(tails, correction):
    each, overall = decide_equivalence(*tails, correction=correction)
    named = [VERDICTS[code] for code in each.verdict[~np.isnan(each.log_p_differs)]]
    return named, VERDICTS[overall.verdict[0]]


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
    return methods_on(rng.binomial(pairs, p * noise), pairs), p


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
    for log_p in near_ties(drawn, tolerance=spread):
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
    drawn = methods_on(rng.binomial(pairs, p * rng.lognormal(0, 0.2, (*shape[:2], 1))), pairs)
    shares = pairs.mean(axis=(0, 1)) / pairs.mean(axis=(0, 1)).sum()
    centre = shares @ pattern
    truth = 0.1 * np.sqrt(shares @ (pattern - centre) ** 2) / (1 + 0.1 * centre)
    for log_p in near_ties(drawn, tolerance=truth):
        assert_level(log_p)
    squares = effects(drawn, "paired")[0] ** 2  # the square is what is unbiased
    assert np.sqrt(squares.mean()) == pytest.approx(truth, rel=0.01)


@pytest.mark.parametrize("subjects", [1, 12])
def test_each_direction_has_power_away_from_the_boundary(subjects):
    assert rate(near_ties(with_spread(0.15, subjects, 2, 2000)[0], tolerance=0.07)[0]) > 0.9
    assert rate(near_ties(with_spread(0, subjects, 2, 2000)[0], tolerance=0.09)[1]) > 0.9


def test_level_at_the_boundary_of_epsilon():
    drawn, p = with_spread(0.05, 1, 4, 2000)
    for log_p in near_ties(drawn, epsilon=p.var() / p.mean()):
        assert_level(log_p)
        assert rate(log_p) > 0.03


@pytest.mark.parametrize("cells", [2, 10, 200])
def test_one_graph_follows_the_noncentral_chi_square(cells):
    drawn, _ = with_spread(0.05, 1, cells, 2000)
    edges = drawn.sample.counts.edges.reshape(-1, cells)
    level = edges.mean(axis=1) / 40_000
    pearson = cells * edges.var(axis=1) / (40_000 * level * (1 - level))
    reference = stats.ncx2(cells - 1, cells * 40_000 * 0.05**2 * level / (1 - level))
    differs, equivalent = np.exp(near_ties(drawn, tolerance=0.05))
    assert differs == pytest.approx(reference.sf(pearson), abs=0.02)
    assert equivalent == pytest.approx(reference.cdf(pearson), abs=0.02)


@pytest.mark.parametrize("subjects", [1, 20])
def test_large_groups_with_small_variation_are_equivalent_where_wilks_rejects(subjects):
    rng = np.random.default_rng(0)
    p = 0.3 * rng.normal(1, 0.01, (10, 1225))
    edges = rng.binomial(40_000, p, (subjects, *p.shape))
    assert rate(local("wilks_aggregated", edges, 40_000).log_p) == 1
    tails = near_ties(methods_on(edges, 40_000), tolerance=0.05)
    assert verdicts(tails, "fdr_bh") == (["equivalent"] * 10, "equivalent")


def test_verdicts_and_their_combination():
    edges = [[[5000, 5010], [5000, 7000], [3, 4], [0, 0]]]
    tails = near_ties(methods_on(edges, 40_000), tolerance=0.05)
    assert verdicts(tails, "holm") == (["equivalent", "differs", "undecided"], "differs")
    assert verdicts(tails[:, ::2], "holm")[1] == "undecided"


def test_a_wider_tolerance_keeps_equivalence():
    drawn = methods_on([[[300, 320]]], 1000)
    assert all(near_ties(drawn, tolerance=t)[1][0] < np.log(0.01) for t in [0.2, 0.9, 2, 5, 1000])


@SETTINGS
def test_intervals_cover_the_true_effect(subjects, cells, expected, spread, unequal):
    drawn, p = with_spread(spread, subjects, cells, expected, unequal=unequal)
    method = "paired" if subjects > 1 else "wilks_aggregated"
    estimate, low, high = effects(drawn, method)
    truth = spread if cells > 2 else (p[0] - p[1]) / p.mean()
    assert np.mean((low <= truth) & (truth <= high)) > 0.93
    assert ((low <= estimate) & (estimate <= high)).all()
    assert expected < 2000 or np.mean(estimate) == pytest.approx(truth, rel=0.1)
    rejected = drawn[method].tests.log_p <= np.log(0.05)
    assert (((low > 0) | (high < 0)) == rejected)[estimate != 0].all()


@pytest.mark.parametrize(("measure", "signed"), [("log_mean_weight", False), ("mean_weight", True)])
def test_the_interval_of_logs_and_of_signed_weights_is_students(measure, signed):
    values = np.random.default_rng(0).normal([0.9, 0], 0.5, (15, 1, 2))
    drawn = of_weights(values if signed else np.exp(values), measure)
    expected = stats.ttest_rel(*values[:, 0].T).confidence_interval()
    assert effects(drawn, "paired", signed=signed)[1:, 0] == pytest.approx(tuple(expected))


@pytest.mark.parametrize("subjects", [10, 40])
@pytest.mark.parametrize("factor", [1, 3])
def test_intervals_of_heavy_tailed_weights_cover_and_agree_with_the_test(subjects, factor):
    drawn = of_weights(
        np.random.default_rng(0).lognormal([np.log(factor), 0], 1.5, (subjects, 3000, 2))
    )
    _, low, high = effects(drawn, "paired")
    truth = 2 * (factor - 1) / (factor + 1)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert (((low > 0) | (high < 0)) == (drawn.paired.tests.log_p <= np.log(0.05))).all()
    assert (np.abs([low, high]) <= 2).all()


@pytest.mark.parametrize("means", [[1, 1, 1], [2, 1, 1], [5, 1, 1]])
def test_the_interval_of_a_spread_covers_on_heavy_tailed_weights(means):
    weights = means * np.random.default_rng(1).lognormal(0, 1.5, (20, 1500, 3))
    _, low, high = effects(of_weights(weights), "paired")
    truth = np.std(means) / np.mean(means)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92


def test_subjects_that_all_agree_still_get_an_interval():
    estimate, low, high = effects(methods_on([[[1, 1]], [[0, 0]]] * 10, 1), "paired")[:, 0]
    assert low < -0.1 < estimate < 0.1 < high


@pytest.mark.parametrize("subjects", [10, 20, 40, 150])
@pytest.mark.parametrize("means", [[1.2, 0.8], [0.8, 1.2]])
def test_level_at_the_boundary_when_one_cell_is_skewed(subjects, means):
    spreads = np.array([0.8, 0.2])
    weights = means * np.random.default_rng(0).lognormal(
        -(spreads**2) / 2, spreads, (subjects, 3000, 2)
    )
    for log_p in near_ties(of_weights(weights), tolerance=0.2):
        assert rate(log_p) <= 0.08


def test_a_stand_in_for_zero_shows_no_equivalence():
    weights = np.random.default_rng(0).lognormal(0, 0.1, (150, 2, 2))
    weights[:, 0, 0] = weights[6:, 0, 1] = 0
    tails = near_ties(of_weights(weights, "log_mean_weight"), tolerance=0.1)
    assert verdicts(tails, "holm") == (["undecided", "equivalent"], "undecided")


@pytest.mark.parametrize("measure", ["density", "mean_weight"])
def test_a_measure_that_cannot_vary_shows_no_equivalence(measure):
    edges = np.random.default_rng(0).binomial(1000, [[0.995], [0.8]], (20, 2, 2))
    tails = near_ties(methods_on(edges, 1000, weights=edges * 1.0, measure=measure), tolerance=0.05)
    assert verdicts(tails, "holm")[0] == ["undecided", "equivalent"]
    assert near_ties(of_weights(np.full((20, 1, 2), 3.0)), tolerance=0.05)[1] == 0


@pytest.mark.parametrize("cells", [2, 4])
def test_identical_twins_count_once_where_clusters_say_so(cells):
    weights = np.random.default_rng(0).normal(
        1 + 0.1 * (-1) ** np.arange(cells), 0.1, (12, 1500, cells)
    )
    families = [{"family": str(row // 2)} for row in range(24)]
    twins, related = (
        weights.repeat(2, axis=0),
        {"spec": CohortSpec(cluster="family"), "attributes": families},
    )
    assert rate(near_ties(of_weights(twins), tolerance=0.1)[1]) > 0.09
    once, twice = of_weights(weights), of_weights(twins, **related)
    assert near_ties(twice, tolerance=0.1)[1] == pytest.approx(near_ties(once, tolerance=0.1)[1])
    _, low, high = effects(twice, "paired")
    truth = 0.2 if cells == 2 else 0.1
    assert np.mean((low <= truth) & (truth <= high)) > 0.93


@pytest.mark.parametrize(
    ("cells", "expected", "spread"),
    [(2, 500, 0), (2, 500, 0.2), (3, 0.5, 0), (300, 0.2, 0), (300, 500, 0.1)],
)
def test_the_chosen_l1_strength_finds_no_deviations_in_exact_ties(cells, expected, spread):
    rng, shape = np.random.default_rng(0), (5, 600 // cells, cells)
    draws = (
        rng.binomial(10_000, expected / 10_000 * rng.lognormal(0, spread, shape)) for _ in range(30)
    )
    found = [deviations(methods_on(edges, 10_000).sample, "l1") for edges in draws]
    assert np.nan_to_num(found).any(axis=1).mean() <= 0.1


@pytest.mark.parametrize(("norm", "strength"), [("l1", 150), ("l2", 4000)])
def test_deviations_maximise_the_penalised_likelihood(norm, strength):
    edges, pairs = np.array([300, 310, 420, 130, 20]), np.array([1000, 1000, 1000, 600, 50])
    found = deviations(methods_on([[edges]], pairs).sample, norm, strength)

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
    found = deviations(methods_on(rng.binomial(40_000, p), 40_000).sample, "l1")
    assert (found[:3] > 0.025).all()
    assert np.count_nonzero(found[3:]) <= 1


def test_the_chosen_l2_strength_beats_the_raw_deviations():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 0.01, 500)
    edges = rng.binomial(1000, 0.3 + truth)
    found = deviations(methods_on([[edges]], 1000).sample, "l2")
    assert np.std(found - truth) < 0.65 * np.std(edges / 1000 - truth)
