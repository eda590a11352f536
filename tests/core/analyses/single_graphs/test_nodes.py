"""The node as the unit of `two_sample` and `motif_test`."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from blockmotif.core.io.datasets import read_dataset
from blockmotif.schema.errors import InputError
from support.graphs import graph_from_matrix, make_dataset
from support.shared import data_path
from support.single_graphs import (
    compare_copies,
    compare_sides,
    dataset_of,
    draw,
    p_values,
    rejection_rate,
)

TESTS = pytest.mark.parametrize("test", ["node", "node_permutation"])


def test_random_halves_of_a_larval_hemisphere_do_not_differ():
    files = (data_path(f"larva/unmatched_left_{part}.csv") for part in ("edgelist", "nodes"))
    (graph,) = read_dataset(*files).graphs
    nodes = graph.scan_nodes().collect().select(pl.first(), type="celltype_discrete")
    halves = np.random.default_rng(0).integers(2, size=(20, len(nodes)))
    tables = (nodes.with_columns(side=pl.Series(each).cast(pl.String)) for each in halves)
    graphs = (
        replace(graph, scan_nodes=table.lazy, nodes_digest=str(i)) for i, table in enumerate(tables)
    )
    datasets = [make_dataset([each], directed=True) for each in graphs]
    assert rejection_rate(compare_sides(each, test="fisher") for each in datasets[:3]) > 0.15
    results = [compare_sides(each, correction="holm") for each in datasets]
    assert {(each.test, each.overall.unit) for each in results} == {("node", "node")}
    assert 0.02 < rejection_rate(results) <= 0.06
    assert sum(each.overall.rejected for each in results) <= 2
    assert sum(each.density.p_value <= 0.05 for each in results) <= 3


@TESTS
@pytest.mark.parametrize(
    ("graph", "options"),
    [
        ({}, {}),
        ({"p": 0.01, "spread": 1.2}, {}),
        ({"sizes": (8, 24)}, {}),
        ({"sizes": (5, 5), "p": 0.3}, {}),
        ({"paired": True}, {"pair_by": "pair"}),
        ({}, {"pair_by": "pair"}),
        ({"left": 1.5}, {"scale": 1.5}),
        ({"left": 1.5}, {"scale": "fit"}),
    ],
    ids=str,
)
def test_level_between_sides(graph, options, test):
    rng = np.random.default_rng(1)
    datasets = (dataset_of(*draw(rng, types=12, **graph)) for _ in range(10))
    rates = [rejection_rate([compare_sides(each, test=test, **options)]) for each in datasets]
    assert np.mean(rates) <= 0.06 + 2 * stats.sem(rates)  # cells share nodes, graphs do not


def test_it_keeps_most_of_fishers_power_where_degrees_are_even():
    rng = np.random.default_rng(2)
    datasets = [
        dataset_of(*draw(rng, (30, 30), types=14, p=0.1, spread=0, left=1.37)) for _ in range(3)
    ]
    node, fisher = (
        rejection_rate(compare_sides(x, test=test) for x in datasets) for test in ("node", "fisher")
    )
    assert 0.5 < 0.9 * fisher < node <= fisher


@TESTS
@pytest.mark.parametrize(("copies", "directed"), [(2, False), (2, True), (3, False)])
def test_level_and_power_between_copies(copies, directed, test):
    rng = np.random.default_rng(2)
    null = [dataset_of(*draw(rng, (20,) * copies, types=10), directed) for _ in range(8)]
    assert rejection_rate(compare_copies(x, methods=["wilks_aggregated"]) for x in null[:3]) > 0.1
    assert rejection_rate(compare_copies(each, methods=[test]) for each in null) <= 0.06
    changed = (dataset_of(*draw(rng, (30,) * copies, left=2.5), directed) for _ in range(3))
    assert rejection_rate(compare_copies(each, "free", methods=[test]) for each in changed) > 0.8


def test_pairs_find_what_uneven_degrees_hide_and_nodes_without_one_still_count():
    labels, matrix = draw(np.random.default_rng(3), (30, 30), left=1.5, paired=True)
    dataset = dataset_of(
        {**labels, "pair": [None, -1, -1, 777, *labels["pair"][4:].tolist()]}, matrix
    )
    paired = compare_sides(dataset, pair_by="pair")
    assert rejection_rate([paired]) > 0.8 > rejection_rate([compare_sides(dataset)])
    assert [(note.code, note.values) for note in paired.notes] == [("unpaired_nodes", {"nodes": 8})]


@pytest.mark.parametrize(
    "measure", ["density", "mean_weight", "log_mean_weight", "mean_edge_weight"]
)
def test_intervals_cover_and_agree_with_the_test(measure):
    rng = np.random.default_rng(4)
    labels, matrix = draw(rng, types=16, p=0.08, left=1.5)
    weights = rng.lognormal(0, 1, matrix.shape) * np.where(labels["side"] == 0, 1.6, 1)[:, None]
    dataset = dataset_of(labels, matrix * weights)
    truth = {"density": 1.5, "mean_edge_weight": 1.6}.get(measure, 2.4)
    cells = [x for x in compare_sides(dataset, measure=measure).cells if x.status == "tested"]
    assert np.mean([x.ratio.low <= truth <= (x.ratio.high or np.inf) for x in cells]) > 0.92
    assert 0.05 < np.mean([x.rejected for x in cells]) < 0.8
    for x in cells:
        assert x.rejected != (x.ratio.low <= 1 <= x.ratio.high)
        assert x.rejected != (x.difference.low <= 0 <= x.difference.high)
    groups = [x for x in compare_copies(dataset, "free", measure=measure).groups if x.tests]
    for x in groups:
        assert x.tests["node"].rejected != (x.effect.low <= 0 <= x.effect.high)
    if measure != "density":  # one hypothesis, one p-value
        assert [x.tests["node"].p_value for x in groups] == pytest.approx(
            [x.p_value for x in cells]
        )


def test_signed_weights_are_the_default_measure_and_their_sign_and_unit_change_nothing():
    rng = np.random.default_rng(5)
    labels, _ = draw(rng, (10, 10))
    weights = rng.normal(np.where(labels["side"] == 0, 0.1, 0.5)[:, None], 0.2, (100, 100)).round(3)
    plain, negated = (compare_sides(dataset_of(labels, x)) for x in (weights, -1000 * weights))
    assert plain.provenance.spec["measure"] == "mean_weight"
    assert p_values(plain) == pytest.approx(p_values(negated), rel=1e-4)
    assert all(cell.rejected and cell.ratio is None for cell in plain.cells)
    result = compare_copies(dataset_of(labels, weights), "free", tolerance=0.05)
    group = result.groups[0]
    assert (result.tolerance.verdict, group.effect.kind) == ("differs", "difference")
    shown = [group.estimate, group.effect.estimate, *(cell.mean for cell in group.cells)]
    assert shown == pytest.approx([0.3, -0.4, 0.1, 0.5], abs=0.07)


def test_near_ties_allow_for_degrees():
    rng = np.random.default_rng(6)
    datasets = [dataset_of(*draw(rng, (40, 40), types=8, left=1.5, p=0.1)) for _ in range(6)]

    def claims(method):
        results = (compare_copies(x, "free", methods=[method], tolerance=0.2) for x in datasets)
        verdicts = [g.tolerance.verdict for result in results for g in result.groups if g.tests]
        return [verdicts.count(name) / len(verdicts) for name in ("differs", "equivalent")]

    assert max(claims("node")) <= 0.07 < min(claims("wilks_aggregated"))
    tied = dataset_of(*draw(rng, (60, 60), types=3, spread=0.2))
    assert compare_copies(tied, "flat", tolerance=0.5).tolerance.verdict == "equivalent"


def test_scans_of_one_subject_are_averaged_if_they_list_the_same_nodes():
    labels, matrix = draw(np.random.default_rng(7), left=1.5)
    same = {"directed": True, "attributes": {"participant_id": "one"}}
    scans = [graph_from_matrix(name, labels, matrix, **same) for name in "ab"]
    once, twice = (compare_copies(make_dataset(x, directed=True)) for x in (scans[:1], scans))
    assert p_values(twice) == pytest.approx(p_values(once))
    scans[1] = graph_from_matrix("b", {k: v[1:] for k, v in labels.items()}, matrix[1:, 1:], **same)
    assert compare_copies(make_dataset(scans, directed=True)).overall.unit == "edge"
    with pytest.raises(InputError, match="list different nodes"):
        compare_copies(make_dataset(scans, directed=True), methods=["node"])


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    directed=st.booleans(),
    pair_by=st.sampled_from([None, "pair"]),
    measure=st.sampled_from(["density", "mean_weight", "log_mean_weight", "mean_edge_weight"]),
    between=st.sampled_from(["flat", "mirror"]),
)
def test_order_changes_nothing_whatever_the_blocks(seed, directed, pair_by, measure, between):
    rng = np.random.default_rng(seed)
    labels, matrix = draw(rng, (3, 3), types=4, p=rng.choice([0.1, 0.5, 5]), across=1)
    labels["type"] = np.tile(rng.integers(5, size=12), 2)
    labels["type"][-2:] = rng.integers(6, size=2)
    matrix = matrix * rng.integers(1, 4, matrix.shape)
    matrix = matrix if directed else np.maximum(matrix, matrix.T)
    order = rng.permutation(len(matrix))
    moved = {name: values[order] for name, values in labels.items()}, matrix[np.ix_(order, order)]
    options = {"pair_by": pair_by, "measure": measure}
    for test, more in [
        (compare_sides, {}),
        (compare_copies, {"between": between, "tolerance": 0.3}),
    ]:
        first, second = (
            p_values(test(dataset_of(*x, directed), **options, **more))
            for x in ((labels, matrix), moved)
        )
        assert first == pytest.approx(second)
        assert ((first > 0) & (first <= 1)).all()
