from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from blockmotif.core.analyses.node_permutation import Shuffling, permute_sides, shuffling
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.selection import select
from blockmotif.core.io.datasets import read_dataset
from blockmotif.core.jobs import run_job
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.motif import MotifTest
from blockmotif.schema.selection import Selection
from blockmotif.schema.two_sample import TwoSample
from support.graphs import graph_from_matrix, make_dataset
from support.shared import data_path

QUICK = {"permutations": 199, "correction": "none", "seed": 1}


def draw(rng, sizes=(20, 20), *, types=5, p=0.15, spread=0.5, across=0.1, left=1.0, paired=False):
    """Labels and a degree-corrected matrix. `left` multiplies the probabilities in one copy."""
    side = np.repeat(np.arange(len(sizes)), np.multiply(sizes, types))
    pair = np.concatenate([np.arange(size * types) for size in sizes])
    sends, hears = rng.lognormal(-(spread**2) / 2, spread, (2, len(side)))
    chance = p * (np.outer(sends[pair], hears[pair]) if paired else np.outer(sends, hears))
    chance *= np.where(side[:, None] == side, np.where(side == 0, left, 1), across)
    return {"side": side, "type": pair % types, "pair": pair}, rng.random(chance.shape) < chance


def dataset_of(labels, matrix, directed=True):
    graph = graph_from_matrix("g", labels, matrix, directed=directed)
    return make_dataset([graph], directed=directed)


def compare_sides(dataset, context=LocalContext, **fields):
    a, b = ({"dataset": "d", "nodes": {"side": [side]}} for side in "01")
    fields = {"a": a, "b": b, "blocks": ["type"], "test": "node_permutation", **QUICK, **fields}
    return run_job(TwoSample(**fields), context({"d": dataset})).result


def compare_copies(dataset, between="mirror", **fields):
    model = {"levels": ["side", "type"], "repeat": "side", "between": between}
    fields = {"methods": ["node_permutation"], **QUICK, **fields}
    spec = MotifTest(data={"dataset": "d"}, model=model, **fields)
    return run_job(spec, LocalContext({"d": dataset})).result


def p_values(result):
    if result.kind == "two_sample":
        return np.array([cell.p_value for cell in result.cells if cell.status == "tested"])
    return np.array([test.p_value for group in result.groups for test in group.tests.values()])


def rejection_rate(results):
    return np.mean(np.concatenate([p_values(result) for result in results]) <= 0.05)


def test_level_on_the_larva_with_sides_shuffled_within_cell_type():
    files = (data_path(f"larva/unmatched_full_{part}.csv") for part in ("edgelist", "nodes"))
    (graph,) = read_dataset(*files).graphs
    side = (pl.col("hemisphere") == "R").cast(pl.Int8).cast(pl.String)
    nodes = graph.scan_nodes().collect().select(pl.first(), side=side, type="celltype_discrete")
    rng, datasets = np.random.default_rng(0), []
    for _ in range(20):
        sides = nodes["side"].to_numpy()
        for kind in nodes["type"].unique().sort():
            rows = (nodes["type"] == kind).to_numpy()
            sides[rows] = rng.permutation(sides[rows])
        table = nodes.with_columns(side=pl.Series(sides.tolist()))
        datasets.append(make_dataset([replace(graph, scan_nodes=table.lazy)], directed=True))
    assert rejection_rate(compare_sides(each, test="fisher") for each in datasets[:5]) > 0.2
    assert 0.01 < rejection_rate(map(compare_sides, datasets)) <= 0.06


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        ({}, {}),
        ({"spread": 0}, {}),
        ({"p": 0.01, "spread": 1.2}, {}),
        ({"sizes": (8, 24)}, {}),
        ({"sizes": (5, 5), "p": 0.3}, {}),
        ({"paired": True}, {"pair_by": "pair"}),
        ({}, {"pair_by": "pair"}),
        ({"left": 1.5}, {"scale": 1.5}),
    ],
    ids=str,
)
def test_level_between_sides_that_few_edges_join(graph, options):
    rng = np.random.default_rng(1)
    datasets = (dataset_of(*draw(rng, types=10, **graph)) for _ in range(15))
    assert rejection_rate(compare_sides(each, **options) for each in datasets) <= 0.06


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("copies", [2, 3])
def test_level_and_power_between_copies(copies, directed):
    rng = np.random.default_rng(2)
    null = [dataset_of(*draw(rng, (20,) * copies, types=8), directed) for _ in range(15)]
    assert rejection_rate(compare_copies(each, methods=["wilks_aggregated"]) for each in null) > 0.1
    assert rejection_rate(map(compare_copies, null)) <= 0.06
    changed = (dataset_of(*draw(rng, (30,) * copies, left=2.5), directed) for _ in range(4))
    assert rejection_rate(compare_copies(each, "free") for each in changed) > 0.8


def test_dispersion_is_that_of_a_degree_corrected_model():
    dataset = dataset_of(*draw(np.random.default_rng(3), (60, 60), types=8, p=0.1, spread=0.4))
    a, b = (select(dataset, Selection(dataset="d", nodes={"side": s}), ["type"]) for s in "01")
    found = permute_sides(a, b, np.full(64, -99.0), Shuffling(99, 1, 0.05, "none"), LocalContext())
    by_nodes = 2 * 59 * 0.1**2 * np.expm1(0.4**2)
    assert found.dispersion.mean() == pytest.approx(1 + by_nodes / (0.1 * 0.9), rel=0.15)


def test_pairs_find_what_uneven_degrees_hide():
    dataset = dataset_of(*draw(np.random.default_rng(3), (30, 30), left=1.5, paired=True))
    paired = rejection_rate([compare_sides(dataset, pair_by="pair")])
    assert paired > max(0.8, rejection_rate([compare_sides(dataset)]))


def test_the_maximum_statistic_controls_the_family_and_finds_a_changed_cell():
    rng = np.random.default_rng(4)
    null = (dataset_of(*draw(rng, (12, 12), types=4)) for _ in range(80))
    assert sum(compare_sides(e, correction="max_statistic").overall.rejected for e in null) <= 7
    labels, matrix = draw(rng)
    matrix[:100:5, 1:100:5] = rng.random((20, 20)) < 0.7
    result = compare_sides(dataset_of(labels, matrix), correction="max_statistic")
    assert [(cell.from_, cell.to) for cell in result.cells if cell.rejected] == [(["0"], ["1"])]
    assert result.overall.unit == "node"


@pytest.mark.parametrize(("pair_by", "kind"), [(None, "independent"), ("pair", "samples")])
def test_it_is_scipys_permutation_test_where_only_senders_differ(pair_by, kind):
    degrees = np.array([[50, 42, 31, 55, 12, 47], [20, 9, 33, 14, 25, 3]])
    rng, matrix = np.random.default_rng(5), np.zeros((2, 66, 2, 66))
    for side in (0, 1):
        # Dealt round the 60 targets, so that these hear almost equally much.
        matrix[
            side, np.repeat(range(6), degrees[side]), side, 6 + np.arange(degrees[side].sum()) % 60
        ] = 1
    order = np.tile(np.arange(66), 2)
    labels = {"side": np.repeat([0, 1], 66), "type": (order >= 6) * 1, "pair": order}
    result = compare_sides(
        dataset_of(labels, matrix.reshape(132, 132)), permutations=19_999, pair_by=pair_by
    )
    exact = stats.permutation_test(
        degrees, lambda a, b: a.mean() - b.mean(), permutation_type=kind, rng=rng
    )
    assert p_values(result) == pytest.approx([exact.pvalue], rel=0.12)


@settings(max_examples=15)
@given(seed=st.integers(0, 999), directed=st.booleans(), pair_by=st.sampled_from([None, "pair"]))
def test_the_order_of_nodes_and_edges_changes_nothing(seed, directed, pair_by):
    rng = np.random.default_rng(seed)
    labels, matrix = draw(rng, (6, 6), types=3, p=0.3)
    matrix = matrix if directed else matrix | matrix.T
    order = rng.permutation(len(matrix))
    moved = {name: values[order] for name, values in labels.items()}, matrix[np.ix_(order, order)]
    for test in (compare_sides, compare_copies):
        first, second = (
            p_values(test(dataset_of(*each, directed), pair_by=pair_by))
            for each in ((labels, matrix), moved)
        )
        assert first.tolist() == second.tolist()
        assert first.min() > 0


def test_two_files_give_what_two_selections_and_two_copies_give():
    labels, matrix = draw(np.random.default_rng(6))
    halves = [
        graph_from_matrix(
            name, {"type": labels["type"][rows]}, matrix[np.ix_(rows, rows)], directed=True
        )
        for name, rows in (("left", labels["side"] == 0), ("right", labels["side"] == 1))
    ]
    a, b = ({"dataset": "d", "graphs": {"name": [name]}} for name in ("left", "right"))
    apart = p_values(compare_sides(make_dataset(halves, directed=True), a=a, b=b))
    whole = dataset_of(labels, matrix)
    assert apart.tolist() == p_values(compare_sides(whole)).tolist()
    assert apart.tolist() != p_values(compare_sides(whole, seed=2)).tolist()
    sides = p_values(compare_sides(whole, permutations=9999))
    copies = p_values(compare_copies(whole, "free", permutations=9999))
    small = sides < 0.2  # elsewhere the two kinds' edge-level guards differ
    assert small.any()
    assert copies[small] == pytest.approx(sides[small], abs=0.02)


def test_few_permutations_do_not_stop_a_correction_from_rejecting(monkeypatch):
    rng = np.random.default_rng(7)
    labels, matrix = draw(rng)
    matrix[:100:5, 1:100:5] = rng.random((20, 20)) < 0.8
    dataset, options = dataset_of(labels, matrix), {"permutations": 99, "correction": "holm"}
    assert compare_sides(dataset, **options).cells[1].rejected
    monkeypatch.setattr(shuffling, "_MOST_EXTRA_WORK", 1)
    assert "more `permutations` might lower" in compare_sides(dataset, **options).summary


def test_what_nodes_cannot_test_says_why():
    labels, matrix = draw(np.random.default_rng(8), (3, 3), types=3, p=0.5, across=1)
    labels["type"][[0, 9]] = 9
    result = compare_copies(dataset_of(labels, matrix), "flat")
    assert {"tested", "too_few_nodes", "not_between_copies"} <= {g.status for g in result.groups}
    assert "too few nodes to pass the correction" in result.summary


def test_nodes_without_a_partner_are_left_out_and_counted():
    labels, matrix = draw(np.random.default_rng(9), paired=True, left=2)
    pair = [None, -1, -1, 777, *labels["pair"][4:].tolist()]
    result = compare_sides(dataset_of({**labels, "pair": pair}, matrix), pair_by="pair")
    assert "for lack of a partner: 8." in result.summary


def test_progress_is_reported():
    stages = set()

    class Watched(LocalContext):
        def progress(self, stage, fraction):
            stages.add((stage, 0 <= fraction <= 1))

    compare_sides(dataset_of(*draw(np.random.default_rng(10))), Watched)
    assert ("shuffling nodes", True) in stages


def test_refusals_name_their_cause():
    dataset = dataset_of(*draw(np.random.default_rng(11), (2, 2), types=200, p=0.5))
    with pytest.raises(InputError, match="No value of 'side'"):
        compare_sides(dataset, pair_by="side")
    with pytest.raises(LimitError, match="permutations, not 10,000,000"):
        compare_sides(dataset, permutations=10_000_000)
    dataset = dataset_of(*draw(np.random.default_rng(12), (1, 1), p=0.5))
    with pytest.raises(InputError, match="nothing to shuffle"):
        compare_sides(dataset)
