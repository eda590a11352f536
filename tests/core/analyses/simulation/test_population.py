import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from blockmotif.core.analyses.simulation.changes import (
    Changes,
    draw_truth,
    named_cells,
    untied_groups,
)
from blockmotif.core.analyses.simulation.population import cohort_counts, population_of
from blockmotif.core.analyses.simulation.sampler import sample_edges
from blockmotif.core.analyses.simulation.variation import FittedVariation, fit_variation
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count_edges
from blockmotif.schema.errors import InputError
from blockmotif.schema.simulation import Simulation

HEMISPHERES = {"levels": ["side", "region"], "repeat": "side"}


def spec(regions=4, nodes=10, **fields):
    blocks = {"labels": {"side": ["L", "R"], "region": regions}, "nodes": nodes}
    return Simulation(**{"model": HEMISPHERES, "blocks": blocks, **fields})


def population(**fields):
    return population_of(spec(**fields), LocalContext())


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_random_probabilities_obey_the_model_and_the_papers_bounds(rng):
    drawn = population(regions=35)
    original = drawn.draw_original(rng)

    assert drawn.model.parameters.model == 631
    assert not untied_groups(drawn.model, original).any()
    assert (original.min(), original.max()) == (0.01, 0.99)
    assert len(np.unique(original)) > 600


def test_a_matrix_follows_the_order_in_which_blocks_are_listed():
    blocks = [{"labels": {"b": label}, "nodes": n} for label, n in [("z", 2), ("a", 3), ("m", 4)]]
    matrix = np.arange(9).reshape(3, 3) / 10
    stated = population(
        model={"levels": "b"}, blocks=blocks, probabilities=matrix.tolist(), directed=True
    )

    assert stated.sizes.tolist() == [3, 4, 2]
    assert stated.probabilities.tolist() == matrix[np.ix_([1, 2, 0], [1, 2, 0])].ravel().tolist()


@pytest.mark.parametrize("effect", [None, 0.3, -1])
def test_corruption_changes_one_cell_in_each_of_so_many_groups(rng, effect):
    drawn = population(regions=6)
    truth = draw_truth(drawn, Changes(7, effect), rng)
    changed = truth.planted != truth.original

    assert changed.sum() == untied_groups(drawn.model, truth.planted).sum() == 7
    if effect is not None:
        assert truth.planted[changed] == pytest.approx(truth.original[changed] * (1 + effect))


def test_a_named_metablock_changes_all_its_cells(rng):
    stated = spec(probabilities=0.2, cells=[{"from": "L", "to": "L"}], effect=0.5)
    drawn = population_of(stated, LocalContext())
    truth = draw_truth(drawn, Changes(0, 0.5, named_cells(stated.cells, drawn.model)), rng)

    left = [a[0] == b[0] == "L" for a, b in drawn.blocks.cell_paths()]
    assert truth.planted == pytest.approx(np.where(left, 0.3, 0.2))


def test_changes_that_do_not_fit_are_refused(rng):
    drawn = population(probabilities=0.9)
    with pytest.raises(InputError, match="has 11 groups of tied cells"):
        draw_truth(drawn, Changes(12), rng)
    with pytest.raises(InputError, match="has 0 groups of tied cells that can take this effect"):
        draw_truth(drawn, Changes(1, 0.5), rng)
    with pytest.raises(InputError, match=r"raises a probability in `cells` to 1\.35"):
        draw_truth(drawn, Changes(0, 0.5, np.array([0])), rng)


def test_variation_is_relative_and_drawn_per_subject_or_once(rng):
    def subjects(**variation):
        drawn = population(regions=20, probabilities=0.4, variation=variation)
        return drawn.draw_subjects(draw_truth(drawn, Changes(), rng), 400, rng) / 0.4

    each, once, whole = subjects(), subjects(drawn="once"), subjects(cell=0, subject=0.2)
    assert each.std(axis=0).mean() == pytest.approx(0.01, rel=0.02)
    assert (once == once[0]).all() and once[0].std() == pytest.approx(0.01, rel=0.1)
    assert (whole == whole[:, :1]).all() and whole.std() == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize(
    "fields",
    [{}, {"directed": True, "memberships": "drawn", "variation": {"cell": 0.2, "subject": 0.2}}],
)
def test_binomial_counts_agree_in_distribution_with_counted_graphs(rng, fields):
    drawn, subjects = population(regions=2, nodes=6, **fields), 1500
    truth = draw_truth(drawn, Changes(1), rng)
    direct = drawn.draw_counts(truth, subjects, rng).edges

    def counted():
        sizes = drawn.draw_sizes(1, rng)[0]
        edges = sample_edges(drawn.blocks, sizes, drawn.draw_subjects(truth, 1, rng)[0], rng)
        return count_edges(edges, np.repeat(np.arange(4), sizes), drawn.blocks)[0]

    sampled = np.array([counted() for _ in range(subjects)])
    # The totals would show any dependence between cells that only one way has.
    a, b = (np.column_stack([each, each.sum(axis=1)]) for each in (direct, sampled))
    assert stats.ks_2samp(a, b, method="asymp").pvalue.min() > 0.001
    assert a.std(axis=0) == pytest.approx(b.std(axis=0), rel=0.12)


@pytest.mark.parametrize(("shared", "own"), [(0, 0), (0.02, 0), (0, 0.01), (0.03, 0.01)])
def test_fitted_variation_recovers_its_own_spreads_despite_an_asymmetry(rng, shared, own):
    model = population().model
    tied = np.full(len(model.group), 0.3)
    planted = np.where(np.arange(len(tied)) < 4, 0.4, tied)
    spreads = [np.full(model.group_count, float(each)) for each in (shared, own)]
    probabilities = FittedVariation(model.group, *spreads).draw(tied, planted, 3000, rng)
    pairs = rng.integers(0, 200, probabilities.shape)
    fit = fit_variation(
        cohort_counts(model.blocks, rng.binomial(pairs, probabilities), pairs), model
    )

    assert probabilities.mean(axis=0) == pytest.approx(planted, abs=0.007)
    assert fit.shared.mean() == pytest.approx(shared, abs=0.003)
    assert fit.own.mean() == pytest.approx(own, abs=0.003)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"blocks": None}, "either blocks"),
        ({"data": {"dataset": "d"}}, "either blocks"),
        ({"blocks": None, "data": {"dataset": "d"}, "probabilities": 0.1}, "data decides"),
        ({"blocks": {"labels": {"side": 2}, "nodes": 3}}, "exactly the model's levels"),
        ({"probabilities": [[0.1]]}, "each of 8 blocks"),
        ({"regions": 1, "probabilities": [[0.1, 0.2], [0.3, 0.1]]}, "not symmetric"),
        ({"probabilities": {"clip": [0.5, 0.1]}}, "lower bound"),
        ({"effect": 0.3}, "effect needs a place"),
        ({"corrupted": 1, "cells": [{"from": "L", "to": "L"}]}, "either cells or corrupted"),
    ],
)
def test_a_contradictory_spec_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        spec(**fields)
