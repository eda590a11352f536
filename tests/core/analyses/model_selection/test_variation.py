"""Model choice where subjects vary, and where degrees are uneven."""

import numpy as np
import pytest
import statsmodels.api as sm

from blockmotif.core.io.datasets import read_dataset
from support.discovery import job, two_sides
from support.shared import data_path

LEVELS = ["side", "region"]
MODELS = {"mirror": {"levels": LEVELS, "repeat": "side", "between": "mirror"}}


def choose(dataset, **search):
    result = job(
        "model_selection", dataset, models=MODELS, search={"levels": LEVELS, **search}
    ).result
    return result, next(model for model in result.models if model.name == "mirror")


@pytest.mark.parametrize("noise", [0, 0.3])
def test_more_subjects_give_more_evidence_against_sides_that_differ(noise):
    gaps = []
    for subjects in (40, 160):
        result, mirror = choose(
            two_sides(np.random.default_rng(1), subjects, change=1.5, noise=noise)
        )
        assert result.search.model.motifs == {} and result.best != "mirror"
        gaps.append(mirror.adjusted.bic_difference)
    assert 0 < 3 * gaps[0] < gaps[1]


@pytest.mark.parametrize("subjects", [3, 40, 160])
def test_subjects_who_merely_vary_do_not_break_true_copies(subjects):
    result, mirror = choose(two_sides(np.random.default_rng(2), subjects, nodes=30, noise=0.5))
    assert list(result.search.model.motifs.values()) == [[["0"], ["1"]]]
    assert mirror.adjusted.bic_difference < 0 < mirror.pooled.bic_difference


def test_uneven_degrees_do_not_break_true_copies_in_one_graph():
    result, mirror = choose(two_sides(np.random.default_rng(3), 1, nodes=100, regions=4, spread=1))
    assert (result.unit, result.held_out.unit, result.test.overall.unit) == (
        "node",
        "pairs",
        "node",
    )
    assert mirror.adjusted.bic_difference < 0 < mirror.pooled.bic_difference
    sbm = next(model for model in result.models if model.name == "sbm")
    assert mirror.degree_corrected.rank < sbm.degree_corrected.rank
    assert sbm.degree_corrected.bic_difference < 0
    (nested,) = (t for t in result.nested if (t.smaller, t.larger) == ("mirror", "sbm"))
    assert nested.p_asymptotic < 1e-10 and nested.p_value > 0.05
    assert not result.test.overall.rejected


def test_without_a_held_out_part_the_search_warns():
    result, _ = choose(two_sides(np.random.default_rng(4), 1), holdout=0)
    assert (result.test, result.held_out) == (None, None) and "optimistic" in result.search.warning


@pytest.mark.filterwarnings("ignore:Inverting hessian")  # some of its parameters are redundant
def test_degree_correction_gains_what_a_poisson_regression_does():
    dataset = two_sides(np.random.default_rng(5), 1, nodes=20, regions=2, change=2, spread=0.5)
    _, mirror = choose(dataset)
    edges, matrix = dataset.graphs[0].load_edges(), np.zeros((80, 80))
    matrix[edges.source, edges.target] = 1
    i, j = np.triu_indices(80, 1)
    group = (i // 40 == j // 40) * 3 + i // 20 % 2 + j // 20 % 2
    designs = np.eye(6)[group], np.hstack([np.eye(6)[group], np.eye(80)[i] + np.eye(80)[j]])
    plain, corrected = (
        sm.GLM(matrix[i, j], x, sm.families.Poisson())
        .fit(method="lbfgs", max_start_irls=0, maxiter=500)
        .llf
        for x in designs
    )
    gain = mirror.degree_corrected.log_likelihood - mirror.pooled.log_likelihood
    assert gain == pytest.approx(corrected - plain, rel=0.05)  # ours lets a node pair with itself


def test_the_plain_model_does_not_fit_the_larva():
    larva = read_dataset(
        *(data_path(f"larva/unmatched_left_{k}.csv") for k in ("edgelist", "nodes"))
    )
    result = job(
        "model_selection", larva, models={"types": {"levels": ["celltype_discrete"]}}
    ).result
    plain, corrected = result.fit
    assert plain.rejected and plain.log10_p < corrected.log10_p < -100
    assert ["KC"] in [each.block for each in result.block_fits if each.rejected]
