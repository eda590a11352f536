import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blockmotif.core.context import LocalContext
from blockmotif.core.files import TemporaryFiles
from blockmotif.core.graphs import counting, sliced
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.selection import select
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.limits import Limits
from blockmotif.schema.selection import Selection
from support.graphs import graph_from_matrix, make_dataset, make_graph, random_cohort


def counted(dataset, levels=("block",), **selection):
    selected = select(dataset, Selection(dataset="d", **selection), levels)
    return count(selected, LocalContext(), weights=True)


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([3, 20, 300]))
def test_counts_equal_a_brute_force_count(seed, directed, label_count):
    random = np.random.default_rng(seed)
    drawn = []
    for size in random.integers(2, 25, 3):
        labels = ["out", "0", *map(str, random.integers(0, label_count, size))]
        drawn.append((labels, random.integers(-1, 4, (size + 2, size + 2))))
    graphs = [
        graph_from_matrix(f"g{i}", {"block": labels}, matrix, directed=directed)
        for i, (labels, matrix) in enumerate(drawn)
    ]
    counts = counted(
        make_dataset(graphs, directed=directed),
        nodes={"block": {"not": ["out"]}},
        edges={"min_weight": 2},
    )
    blocks = counts.blocks
    expected = np.zeros((3, len(drawn), blocks.cell_count))
    node_pairs = itertools.permutations if directed else itertools.combinations
    for row, (labels, matrix) in enumerate(drawn):
        for i, j in node_pairs(range(1, len(labels)), 2):
            cell = blocks.cell_of[blocks.index[labels[i],], blocks.index[labels[j],]]
            expected[:, row, cell] += [1, matrix[i, j] >= 2, matrix[i, j] * (matrix[i, j] >= 2)]
    np.testing.assert_array_equal([counts.pairs, counts.edges, counts.weights], expected)


@pytest.mark.parametrize("size", [15, 16, 127, 128, 129, 255, 256, 257])
def test_one_node_blocks_at_the_edges_of_narrow_types(size):
    matrix = np.random.default_rng(size).random((size, size)) < 0.5
    graph = graph_from_matrix("g", {"block": range(size)}, matrix, directed=True)
    counts = counted(make_dataset([graph], directed=True))
    np.testing.assert_array_equal(
        counts.edges.reshape(size, size), matrix & ~np.eye(size, dtype=bool)
    )


def test_top_fraction_keeps_ties_and_counts_only_selected_pairs():
    labels = {"block": ["a", "a", "a", "a", "a", "out"]}
    graph = make_graph("g", labels, [0, 0, 0, 1, 1], [5, 1, 2, 2, 3], [9, 5, 3, 3, 1])
    kept = [
        counted(make_dataset([graph]), nodes={"block": "a"}, edges={"top_fraction": f}).edges.sum()
        for f in [0.05, 0.1, 0.2, 0.3, 0.4, 1]
    ]
    assert kept == [0, 1, 3, 3, 4, 4]


def test_cached_counts_serve_only_the_same_labels_and_filter():
    random = np.random.default_rng(1)
    labels = {"block": random.integers(0, 3, 500), "other": random.integers(0, 3, 500)}
    graph = graph_from_matrix("g", labels, random.integers(0, 5, (500, 500)))
    files = TemporaryFiles()
    stored, plain = make_dataset([graph], files=files), make_dataset([graph])
    for options in [{}, {"levels": ["other"]}, {"edges": {"min_weight": 3}}] * 2:
        assert (counted(stored, **options).edges == counted(plain, **options).edges).all()
    unreadable = make_dataset([replace(graph, load_edges=None)], files=files)
    assert (counted(unreadable).weights == counted(plain).weights).all()
    for cached in files.path("counts").iterdir():
        cached.write_bytes(cached.read_bytes()[:100])
    assert (counted(stored).edges == counted(plain).edges).all()


@pytest.fixture
def cohort():
    labels = {"Name": ["L_x", "R_x", "L_y", "stem"], "type": ["KC", "KC", "PN", None]}
    scans = [("sub-2", "b", "sub-2"), ("sub-10", "a", "sub-1"), ("sub-1", "a", "sub-1")]
    return make_dataset(
        [
            make_graph(name, labels, [0, 0], [1, 3], attributes={"arm": arm, "participant_id": who})
            for name, arm, who in scans
        ]
    )


def test_derived_attributes_filter_and_label(cohort):
    selection = Selection(
        dataset="d",
        graphs={"arm": "a"},
        derive={"from": "name", "pattern": "(?P<side>[LR])(_)(?P<region>.+)"},
        nodes={"side": ["L", "R"]},
    )
    selected = select(cohort, selection, ["side", "region"])
    assert selected.blocks.paths == (("L", "x"), ("L", "y"), ("R", "x"))
    assert [graph.name for graph in selected.graphs] == ["sub-1", "sub-10"]
    used = data_used(selected, count(selected, LocalContext()))
    assert (used.subjects, used.graphs_left_out) == (1, 1)
    assert (used.nodes, used.nodes_left_out, used.edges, used.edges_left_out) == (6, 2, 2, 2)


@pytest.mark.parametrize(
    ("levels", "selection", "message"),
    [
        (["side"], {}, "no node attribute 'side'.*'Name', 'type'"),
        (["type"], {}, "nodes '3' have no 'type'"),
        (["type"], {"nodes": {"type": ["kc", "PN"]}}, "No node has type 'kc'.*'KC'"),
        (["Name"], {"nodes": {"type": {"not": "KCs"}}}, "No node has type 'KCs'"),
        (["Name"], {"nodes": {"type": "PN", "Name": "L_x"}}, "No node meets"),
        (["Name"], {"graphs": {"arm": ["a", "c"]}}, "No graph has arm 'c'.*'a', 'b'"),
        (["Name"], {"graphs": {"arm": "b", "name": "sub-1"}}, "No graph meets"),
        (["Name"], {"subject": "animal"}, "no graph attribute 'animal'"),
        (["x"], {"derive": {"from": "id", "pattern": "(?P<x>z)"}}, "matches no node"),
    ],
)
def test_a_selection_that_cannot_be_meant_says_why(cohort, levels, selection, message):
    with pytest.raises(InputError, match=message):
        counted(cohort, levels, **selection)


def test_too_many_blocks_or_too_little_memory_is_refused(cohort):
    with pytest.raises(LimitError, match="4 blocks"):
        select(cohort, Selection(dataset="d"), ["id"], Limits(max_blocks=3))
    with pytest.raises(LimitError, match="memory"):
        count(select(cohort, Selection(dataset="d"), ["id"]), LocalContext(memory_bytes=100))


@pytest.mark.parametrize("nodes", [[12] * 7, range(9, 16)])
def test_counts_kept_in_a_file_equal_those_in_memory(monkeypatch, nodes):
    selected = select(random_cohort(nodes), Selection(dataset="d"), ["block"])
    held = count(selected, LocalContext(), weights=True)
    monkeypatch.setattr(counting, "MOST_VALUES_HELD", 0)
    monkeypatch.setattr(sliced, "VALUES_AT_ONCE", 30)
    filed = count(selected, LocalContext(memory_bytes=1), weights=True, sliced=True)
    assert data_used(selected, filed) == data_used(selected, held)
    with pytest.raises(TypeError):
        np.ones(10) * filed.edges
    for ours, theirs in [(filed, held), (filed.by_subject(), held.by_subject())]:
        for name in ("edges", "pairs", "weights"):
            got, wanted = getattr(ours, name), getattr(theirs, name)
            for cells in (slice(None), slice(3, 5), np.array([9, 0]), np.array([[1], [2]]), 4):
                np.testing.assert_array_equal(got[:, cells], wanted[:, cells], strict=True)
            np.testing.assert_array_equal(got[[2, 0]][:, 1:], wanted[[2, 0], 1:])
            for axis in (0, 1, None):
                np.testing.assert_allclose(got.sum(axis=axis), wanted.sum(axis=axis))


def test_graphs_with_the_same_edges_keep_their_own_weights_and_labels():
    orders = [[0, 1, 2], [0, 1, 2], [2, 1, 0]]
    graphs = [
        make_graph(f"g{i}", {"block": order}, [0, 0], [1, 2], [1 + i, 10 + i])
        for i, order in enumerate(orders)
    ]
    weights = counted(make_dataset(graphs)).weights[:, [1, 2, 4]]
    assert weights.tolist() == [[1, 10, 0], [2, 11, 0], [0, 12, 3]]


@pytest.mark.parametrize("targets", [[1, 1, 1], [1, 1, 2], [1, 2, 1]])
def test_each_graph_has_its_own_edges_whichever_repeat(targets):
    graphs = [make_graph(f"g{i}", {"block": range(3)}, [0], [to]) for i, to in enumerate(targets)]
    np.testing.assert_array_equal(counted(make_dataset(graphs)).edges, np.eye(6)[targets])
