"""The job on 32 mouse connectomes, against independently computed values."""

from dataclasses import replace

import numpy as np
import pytest

from blockmotif.core.analyses.motif_test.methods import run_methods
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.core.io.datasets import read_dataset
from blockmotif.core.models.ties import compile_model
from blockmotif.schema.model import ModelSpec
from blockmotif.schema.selection import Selection
from support.motifs import METHODS, assert_level, run_motif
from support.shared import data_path, expected_values

MODEL = {"levels": ["hemisphere", "structure"], "motifs": {"side": ["L", "R"]}}


@pytest.fixture(scope="module")
def mice():
    return read_dataset(data_path("mice/graphs"), data_path("mice/nodes.csv"))


def assert_agrees(record, expected):
    assert {name: getattr(record, name) for name in expected} == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("between", ["flat", "mirror", "free"])
def test_likelihood_ratios(mice, between):
    expected = expected_values("mice")[between]
    result = run_motif(mice, {**MODEL, "between": between}).result
    fit = result.likelihood_ratio
    assert_agrees(result.parameters, expected["parameters"])
    assert_agrees(fit, expected["likelihood_ratio"])
    assert [graph.name for graph in result.graphs] == list(expected["graphs"])
    for graph in result.graphs:
        assert_agrees(graph, expected["graphs"][graph.name])
    assert fit.within.statistic + fit.between.statistic == pytest.approx(fit.statistic)
    assert fit.within.df == 28


def test_local_tests(mice):
    def key(cells):
        return frozenset(
            (frozenset(map(tuple, [c["from"], c["to"]])), c["edges"], c["pairs"]) for c in cells
        )

    groups = run_motif(mice, MODEL, methods=METHODS).result.groups
    found = {key(group.model_dump()["cells"]): group for group in groups}
    expected = expected_values("mice")["flat"]["groups"]
    assert len(found) == len(expected)
    for each in expected:
        group, tests = found[key(each["cells"])], each.get("tests") or {}
        assert (group.status == "tested") == bool(tests)
        for method, values in tests.items():
            assert_agrees(group.tests[method], values)


def test_rejections(mice):
    result = run_motif(mice, {**MODEL, "between": "free"}, methods=METHODS).result
    tested = [group for group in result.groups if group.status == "tested"]
    rejected = {method: sum(group.tests[method].rejected for group in tested) for method in METHODS}
    assert len(tested) == 27
    assert (rejected["paired"], rejected["anova"], rejected["wilks_aggregated"]) == (8, 2, 15)


def test_level_with_sides_swapped_at_random(mice):
    selected = select(mice, Selection(dataset="d"), MODEL["levels"])
    counts = count(selected, LocalContext())
    model = compile_model(ModelSpec(**MODEL, between="free"), counts.blocks)
    other_side = np.roll(np.arange(14), 7)
    mirrored = counts.edges[
        :, counts.blocks.cell_of[tuple(other_side[np.array(counts.blocks.ends)])]
    ]
    runs = [
        run_methods(
            replace(counts, edges=np.where(swapped, mirrored, counts.edges)),
            model,
            ["paired", "wilks_aggregated"],
        )
        for swapped in np.random.default_rng(0).random((300, 32, 1)) < 0.5
    ]
    log_p = np.array([run["paired"].tests.log_p for run in runs])
    assert_level(log_p[~np.isnan(log_p)])
    assert_level(np.array([run["paired"].log_p_overall for run in runs]))
    assert np.mean([run["wilks_aggregated"].rejected_overall for run in runs]) > 0.75
