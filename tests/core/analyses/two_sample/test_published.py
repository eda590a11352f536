"""The larva of Pedigo et al. (2023) and the mice of Wang et al. (2020)."""

import itertools

import numpy as np
import pytest

from benchmarks.calibration.sides import compared
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.core.io.datasets import read_dataset
from blockmotif.core.stats import decide
from blockmotif.schema.selection import Selection
from support.comparisons import assert_level, cohort, run_comparison
from support.shared import data_path, expected_values, public_cohort

MOUSE_BLOCKS = ["hemisphere", "structure"]


@pytest.fixture(scope="module")
def larva():
    files = "larva/unmatched_{}_{}.csv"
    datasets = {
        side: read_dataset(*(data_path(files.format(side, each)) for each in ("edgelist", "nodes")))
        for side in ("left", "right")
    }

    def run(nodes=None, **fields):
        a, b = ({"dataset": side, "nodes": nodes or {}} for side in datasets)
        return run_comparison(datasets, a, b, blocks="celltype_discrete", **fields)

    return run


@pytest.fixture(scope="module")
def mice():
    return {"mice": public_cohort("mice")}


def strain(genotype):
    return {"dataset": "mice", "graphs": {"genotype": genotype}}


def printed(value):
    return float(f"{value:.5g}")


def test_published_values_for_all_neurons(larva):
    score = larva(test="score", skip_empty="either")
    assert printed(score.density.p_value) == 4.8739e-24
    assert printed(score.overall.p_value) == 3.2645e-8
    assert sum(cell.status == "tested" for cell in score.cells) == 285
    assert sum(cell.rejected for cell in score.cells) == 7
    assert printed(larva(test="fisher", skip_empty="either").overall.p_value) == 3.5864e-8

    scaled = larva(test="score", skip_empty="either", scale="density")
    assert (printed(scaled.scale), printed(scaled.overall.p_value)) == (0.92970, 0.0046509)
    found = {(*cell.from_, *cell.to) for cell in scaled.cells if cell.rejected}
    assert found == {("KC", "MBON"), ("KC", "CN")}


def test_published_values_without_kenyon_cells(larva):
    fields = {
        "nodes": {"celltype_discrete": {"not": "KC"}},
        "test": "score",
        "skip_empty": "either",
    }
    result = larva(**fields)
    assert printed(result.density.p_value) == 4.4414e-28
    assert printed(result.overall.p_value) == 0.0056459
    assert printed(larva(**fields, scale="density").overall.p_value) == 0.59627


@pytest.mark.parametrize(
    ("scale", "key"), [("none", "fisher"), ("density", "fisher_at_density_ratio")]
)
def test_every_larva_cell(larva, scale, key):
    cells = {(*cell.from_, *cell.to): cell for cell in larva(test="fisher", scale=scale).cells}
    expected = expected_values("larva")["cells"]
    assert sum(cell.status == "tested" for cell in cells.values()) == len(expected)
    for each in expected:
        cell = cells[(*each["from"], *each["to"])]
        assert [cell.a.edges, cell.a.pairs, cell.b.edges, cell.b.pairs] == each["a"] + each["b"]
        assert cell.p_value == pytest.approx(each[key], rel=1e-7, abs=0)


@pytest.mark.parametrize("genotype", ["B6", "BTBR", "CAST", "DBA2"])
def test_halves_of_one_strain_rarely_differ(mice, genotype):
    selected = select(mice["mice"], Selection(**strain(genotype)), MOUSE_BLOCKS)
    counts, rejections = count(selected, LocalContext()), 0
    for others in itertools.combinations(range(1, 8), 3):
        half = np.isin(np.arange(8), [0, *others])
        found = compared(*(cohort(counts.edges[rows], counts.pairs[0]) for rows in (half, ~half)))
        rejections += decide(found.tests).rejected_overall
    assert rejections <= 4


@pytest.mark.parametrize("fields", [{}, {"test": "permutation", "covariates": ["sex"]}])
def test_btbr_differs_from_b6(mice, fields):
    result = run_comparison(mice, strain("B6"), strain("BTBR"), blocks=MOUSE_BLOCKS, **fields)
    assert result.overall.rejected
    assert (result.overall.unit, result.layout) == ("subject", "independent")


@pytest.mark.parametrize(("measure", "before"), [("density", 24), ("log_mean_weight", 61)])
def test_btbr_keeps_the_findings_of_welchs_test(mice, measure, before):
    """`before` is what release 0.1.0 found."""
    result = run_comparison(
        mice, strain("B6"), strain("BTBR"), blocks=MOUSE_BLOCKS, measure=measure
    )
    assert sum(cell.rejected for cell in result.cells) >= 0.9 * before


def test_random_splits_of_hnu1_rarely_differ():
    dataset = read_dataset(data_path("hnu1/graphs"))
    counts = count(select(dataset, Selection(dataset="d"), ["id"]), LocalContext())
    people, rng = np.unique(counts.subjects, return_inverse=True)[1], np.random.default_rng(0)
    halves = (rng.permutation(30)[people] < 10 for _ in range(20))
    found = [
        compared(*(counts.take(np.flatnonzero(x)) for x in (half, ~half))).tests for half in halves
    ]
    assert sum(decide(each).rejected_overall for each in found) <= 2
    assert_level([each.log_p for each in found])


def test_log_weights_show_that_btbr_lacks_a_corpus_callosum(mice):
    result = run_comparison(
        mice, strain("B6"), strain("BTBR"), blocks=MOUSE_BLOCKS, measure="log_mean_weight"
    )
    largest = sorted(result.cells, key=lambda cell: -abs(cell.difference.estimate))[:5]
    assert (["L", "isocortex"], ["R", "isocortex"]) in [(cell.from_, cell.to) for cell in largest]


def test_one_mouse_stands_out_from_another_strain_and_seldom_from_its_own(mice):
    counts = {
        name: count(select(mice["mice"], Selection(**strain(name)), MOUSE_BLOCKS), LocalContext())
        for name in ("B6", "BTBR", "CAST", "DBA2")
    }

    def differs(one, many):
        found = compared(*(cohort(edges, counts["B6"].pairs[0]) for edges in (one, many)))
        return decide(found.tests).rejected.any()

    own = [
        differs(each.edges[row], np.delete(each.edges, row, axis=0))
        for each in counts.values()
        for row in range(8)
    ]
    assert sum(own) <= 2
    assert sum(differs(mouse, counts["B6"].edges) for mouse in counts["BTBR"].edges) >= 7
