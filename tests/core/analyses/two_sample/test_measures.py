"""Weights, signs and tolerances, through the whole job."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.calibration.grid import log_normal
from blockmotif.core import run
from blockmotif.core.analyses.cohorts.family import Options
from blockmotif.core.analyses.two_sample.cohorts import cells_of, compare_cohorts
from blockmotif.core.analyses.two_sample.equivalence import near_ties
from blockmotif.schema.two_sample import TwoSample
from support.comparisons import cohort
from support.graphs import graph_from_matrix, make_dataset
from support.shared import public_cohort

AREAS = {"area": np.repeat(["x", "y"], 6)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def dataset(matrices, prefix):
    return make_dataset(
        [graph_from_matrix(f"{prefix}{i}", AREAS, x) for i, x in enumerate(matrices)]
    )


def compare(a, b, edges=None, **fields):
    a, b = ({"dataset": dataset(x, side), "edges": edges or {}} for x, side in ((a, "a"), (b, "b")))
    return run(kind="two_sample", a=a, b=b, blocks="area", **fields)


def test_negating_signed_weights_changes_no_p_value():
    def negated(graph):
        edges = graph.load_edges()
        flipped = replace(edges, weight=-edges.weight)
        return replace(graph, load_edges=lambda: flipped, edges_digest=f"-{graph.edges_digest}")

    adhd = public_cohort("adhd")
    found = [
        run(
            kind="two_sample",
            a={"dataset": each, "graphs": {"group": "Patient"}},
            b={"dataset": each, "graphs": {"group": "Control"}},
            blocks="region",
            covariates=["age", "sex"],
        )
        for each in (adhd, make_dataset([*map(negated, adhd.graphs)]))
    ]
    assert [x.p_value for x in found[0].cells] == pytest.approx([x.p_value for x in found[1].cells])
    assert all(cell.ratio is None for cell in found[0].cells)


@pytest.mark.parametrize(
    ("mean", "kept", "edges", "measure"),
    [
        (0.5, 1, {}, "mean_weight"),
        (0.0, 0.3, {}, "mean_weight"),
        (0.5, 0.6, {}, "density"),
        (0.0, 1, {"min_weight": 0}, "density"),
        (0.0, 1, {"max_weight": 0}, "density"),
    ],
)
def test_the_default_measure_follows_the_data(rng, mean, kept, edges, measure):
    a, b = rng.normal(mean, 0.1, (2, 4, 12, 12)) * (rng.random((2, 4, 12, 12)) < kept)
    assert compare(a, b, edges).provenance.spec["measure"] == measure


def test_rounded_correlations_differ(rng):
    a, b = (rng.normal(mean, 0.05, (8, 12, 12)).round(3) for mean in (0.1, 0.5))
    result = compare(a, b, tolerance=0.05)
    assert result.overall.rejected and result.tolerance.verdict == "differs"


def test_the_strongest_negative_edges(rng):
    a, b = rng.normal(size=(2, 3, 12, 12))
    result = compare(a, b, {"max_weight": 0, "top_fraction": 0.1}, measure="mean_weight")
    lowest = np.sort([each[np.triu_indices(12, 1)] for each in a])[:, :6]
    assert sum(cell.a.mean * cell.a.pairs for cell in result.cells) == pytest.approx(lowest.sum())


def test_the_mean_over_present_edges_ignores_how_many_there_are(rng):
    a, b = (
        rng.normal(0.45, 0.03, (15, 12, 12)) * (rng.random((15, 12, 12)) < p) for p in (0.2, 0.7)
    )
    assert compare(a, b, measure="mean_weight").overall.rejected
    result = compare(a, b, measure="mean_edge_weight", tolerance=0.05)
    assert result.tolerance.verdict == "equivalent"
    assert result.cells[0].a.mean == pytest.approx(0.45, abs=0.02)


def test_a_connection_that_cannot_be_tested_leaves_the_whole_undecided(rng):
    a, b = rng.normal(0.45, 0.01, (2, 10, 12, 12))
    b[:, :6, :6] = 0
    assert compare(a, b, measure="mean_edge_weight", tolerance=0.1).tolerance.verdict == "undecided"


def equivalent(a, b, measure, tolerance, paired=False):
    """The shares of cells that are called different, and equivalent."""
    sides = [cohort((x != 0) * 1, 1, weights=x) for x in (a, b)]
    spec = TwoSample(a={"dataset": "a"}, b={"dataset": "b"}, blocks="any")
    cells = cells_of(spec, *sides, measure, paired=paired)
    tests = compare_cohorts(spec, cells, Options(correction="none"), signed=False).tests
    return np.mean(near_ties(cells, tests, tolerance, 0.05) <= np.log(0.05), axis=1)


@pytest.mark.parametrize("spreads", [(0.2, 0.2), (0.8, 0.2), (0.2, 0.8)])
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_verdicts_hold_their_level_on_the_boundary(rng, spreads, paired, sign):
    a, b = (
        sign * m * log_normal(s, (30, 3000), rng) for m, s in zip((1.3, 0.7), spreads, strict=True)
    )
    assert equivalent(a, b, "mean_weight", 0.3, paired).max() <= 0.08


@pytest.mark.parametrize("measure", ["mean_weight", "log_mean_weight"])
def test_equal_cohorts_are_shown_equivalent(rng, measure):
    assert equivalent(*log_normal(0.2, (2, 30, 500), rng), measure, 0.1)[1] > 0.9


@pytest.mark.parametrize("measure", ["density", "mean_weight", "log_mean_weight"])
def test_a_connection_that_one_side_lacks_is_not_equivalent(rng, measure):
    b = rng.lognormal(size=(150, 50)) * (np.arange(150) < 6)[:, None]
    assert equivalent(0 * b, b, measure, 0.1)[1] == 0
