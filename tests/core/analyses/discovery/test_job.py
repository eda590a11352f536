from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from benchmarks import planted
from benchmarks.planted import adjusted_rand_index, found_copies, found_parts
from blockmotif.core import read_dataset, run
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.holdout import hold_out
from blockmotif.core.graphs.selection import select
from blockmotif.schema.discovery import DiscoveryResult
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.selection import Selection
from support.discovery import dataset_of, job
from support.graphs import graph_from_matrix, make_dataset, make_graph
from support.shared import data_path

SHAPES = [(5, 2), (4, 3), (6, 1)]


def discover(data, **fields):
    return run(kind="discovery", data=data, **{"seed": 1, "restarts": 1, **fields})


def draw(seed, shapes=SHAPES, doubled=False):
    rng = np.random.default_rng(seed)
    rates, metablock, copies = planted.motif_model(shapes, 0.25, rng)
    if doubled:
        a, b = np.unravel_index(np.triu(rates[:5, :5], 1).argmax(), (5, 5))
        rates[a, b] = rates[b, a] = rates[a, b] / 2
    graph = planted.sample(rates, 80, 0.5, rng)
    return graph, metablock[graph.block], copies


@pytest.fixture(scope="module")
def found():
    graph, metablock, copies = draw(1)
    return discover(graph.dataset()), graph, metablock, copies


def test_blocks_metablocks_and_motifs_are_found(found):
    result, graph, metablock, copies = found
    assert result.levels == ["found_metablock", "found_block"]
    assert adjusted_rand_index(found_parts(result)[1], graph.block) > 0.93
    assert adjusted_rand_index(found_parts(result)[0], metablock) > 0.97
    assert found_copies(result, metablock) == copies
    assert (result.held_out.unit, result.test.overall.unit) == ("pairs", "node")
    assert not result.test.overall.rejected
    assert result.test.data[0].edges == pytest.approx(len(graph.source) / 5, rel=0.05)


def test_the_new_dataset_and_model_serve_other_jobs(found):
    result, graph, *_ = found
    test = run(kind="motif_test", data=result.dataset, model=result.model)
    assert test.data[0].edges == len(graph.source) == result.matrix.frame["edges"].sum()
    assert test.parameters == result.test.parameters
    assert discover(result.dataset, blocks=2).levels == ["found2_block"]


def test_the_views(found, tmp_path):
    result = found[0]
    assert result.table("nodes").columns == ["node", *result.levels, "confidence"]
    assert len(result.table("test_groups")) == result.test.parameters.model
    result.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "2 repeated motifs" in page and "Copies side by side" in page
    assert DiscoveryResult.model_validate_json(result.model_dump_json()).test.summary


def test_the_held_out_test_finds_a_cell_that_is_doubled_in_one_copy():
    graph, metablock, copies = draw(1, [(5, 2)], doubled=True)
    result = discover(graph.dataset())
    assert found_copies(result, metablock) == copies and result.test.overall.rejected


def test_the_search_does_not_see_the_held_out_pairs():
    graph = draw(3, [(4, 2)])[0]
    dataset = dataset_of(graph)
    split = hold_out(select(dataset, Selection(dataset="d"), []), None, 1)
    seen, unseen = split.seen.edges(0), split.unseen.edges(0)
    ends = (np.r_[getattr(seen, end), getattr(unseen, end)[::2]] for end in ("source", "target"))
    thinned = make_dataset([make_graph("g0", {"truth": graph.block}, *ends)])
    first, second = (job("discovery", each).result.test for each in (dataset, thinned))
    pairs = [[cell.pairs for g in test.groups for cell in g.cells] for test in (first, second)]
    assert pairs[0] == pairs[1] and first.data[0].edges > second.data[0].edges


def test_restarts_give_one_answer_in_any_order():
    class Backwards(LocalContext):
        def run_parts(self, stage, work, count):
            return [work(index) for index in reversed(range(count))][::-1]

    dataset = dataset_of(draw(4, [(4, 2)])[0])
    tables = (
        job("discovery", dataset, context=c, restarts=3).tables["nodes"]
        for c in (None, Backwards())
    )
    assert next(tables).equals(next(tables))


def test_unlike_sides_are_refined_and_not_called_copies():
    graph, metablock, _ = draw(5, [(4, 1), (4, 1)])
    outcome = job("discovery", dataset_of(graph, side=metablock), within="side", restarts=1)
    result = outcome.result
    nodes = outcome.tables["nodes"]
    assert result.levels == ["side", "found_block"] and (nodes["side"].cast(int) == metablock).all()
    assert adjusted_rand_index(nodes["found_block"].cast(int).to_numpy(), graph.block) > 0.8
    assert (result.model.motifs, result.test, result.held_out) == ({}, None, None)


def test_components_and_isolated_nodes_are_ordinary():
    rng = np.random.default_rng(6)
    graph = planted.sample(block_diag(0.3, 0.2, 0.25, 0), 50, 0.3, rng)
    result = discover(graph.dataset())
    joined = graph.block < 3
    assert adjusted_rand_index(found_parts(result)[-1][joined], graph.block[joined]) > 0.95
    assert result.notes[0].values == {"nodes": 50}


def test_copies_of_one_random_graph_are_no_more_evidence_than_it_is():
    graph = planted.sample(np.full((1, 1), 0.08), 150, 0.6, np.random.default_rng(7))
    assert len(job("discovery", dataset_of(*[graph] * 20), restarts=1).result.blocks) == 1


def test_a_cohort_shows_what_none_of_its_graphs_does_in_any_order_of_nodes():
    rng, block, graphs = np.random.default_rng(8), np.arange(120) % 3, []
    for number in range(24):
        order = rng.permutation(120)
        matrix = rng.random((120, 120)) < 0.04 + 0.04 * (block[order, None] == block[order])
        graphs.append(graph_from_matrix(f"g{number}", {"id": order}, matrix))
    assert len(job("discovery", make_dataset(graphs[:1]), restarts=1).result.blocks) == 1
    nodes = job("discovery", make_dataset(graphs), restarts=1).tables["nodes"].cast(int)
    assert adjusted_rand_index(nodes["found_block"].to_numpy(), block[nodes["node"]]) == 1


@settings(max_examples=15)
@given(
    nodes=st.integers(4, 20),
    density=st.sampled_from([0, 0.1, 0.5, 1]),
    graphs=st.sampled_from([1, 2, 5]),
    directed=st.booleans(),
    within=st.sampled_from([None, "side"]),
    blocks=st.sampled_from([None, 1, 2]),
)
def test_any_small_network_gets_an_answer(nodes, density, graphs, directed, within, blocks):
    rng, labels = np.random.default_rng(nodes), {"side": np.arange(nodes) % 2}
    matrices = rng.random((graphs, nodes, nodes)) < density
    matrices[:, 0, 1] = True
    made = [
        graph_from_matrix(f"g{n}", labels, m, directed=directed) for n, m in enumerate(matrices)
    ]
    outcome = job(
        "discovery", make_dataset(made, directed=directed), within=within, blocks=blocks, restarts=1
    )
    table = outcome.tables["nodes"]
    assert len(table) == nodes and table["confidence"].is_between(0, 1).all()
    assert not blocks or within or len(outcome.result.blocks) == blocks


def test_what_cannot_be_searched_is_refused_with_its_cause():
    one = graph_from_matrix("one", {"x": np.arange(20)}, np.ones((20, 20)))
    fewer = graph_from_matrix("fewer", {"x": np.arange(19)}, np.ones((19, 19)))
    huge = replace(one, edge_count=10**8, load_edges=None)
    for graphs, fields, error, message in [
        ([one, fewer], {}, InputError, "same nodes.*'19'"),
        ([one], {"blocks": 21}, InputError, "at most 20"),
        ([one], {"within": "x"}, LimitError, "20 groups"),
        ([one], {"data": {"edges": {"min_weight": 2}}}, InputError, "No edge"),
        ([huge], {}, LimitError, "20,000,000 edges"),
    ]:
        with pytest.raises(error, match=message):
            job("discovery", make_dataset(graphs), **fields)


def test_the_larvas_homologues_land_in_matched_blocks():
    larva = read_dataset(
        *(data_path(f"larva/unmatched_full_{k}.csv") for k in ("edgelist", "nodes"))
    )
    result = discover(larva, within="hemisphere")
    known = larva.graphs[0].scan_nodes().select("pair_id", node=pl.first()).collect()
    nodes = result.table("nodes").join(known, "node").filter(pl.col("pair_id") != "-1")
    pairs = nodes.group_by("pair_id").agg(pl.len(), pl.col("found_block").n_unique()).filter(len=2)
    assert result.model.motifs["motif_1"] == [["L"], ["R"]] and len(result.blocks) > 100
    assert (pairs["found_block"] == 1).mean() > 0.85


def test_the_hemispheres_of_mice_are_copies():
    result = discover(
        read_dataset(data_path("mice/graphs"), data_path("mice/nodes.csv")), within="hemisphere"
    )
    assert result.model.motifs["motif_1"] == [["L"], ["R"]]
    assert (result.test.overall.unit, result.test.data[0].subjects) == ("subject", 16)


def test_complete_signed_graphs_keep_their_strongest_edges():
    result = discover(read_dataset(data_path("adhd/graphs")))
    assert [note.code for note in result.notes] == ["strongest_edges"] and len(result.blocks) > 1
    assert result.data[0].edges == 48 * int(0.2 * 378)
