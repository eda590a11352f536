import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.holdout import hold_out
from blockmotif.core.graphs.selection import select
from blockmotif.schema.selection import Selection
from support.graphs import graph_from_matrix, make_dataset


@settings(max_examples=25)
@given(nodes=st.integers(4, 45), directed=st.booleans(), seed=st.integers(0, 999))
def test_in_a_complete_graph_the_edges_of_each_part_are_its_pairs(nodes, directed, seed):
    labels = {"block": np.arange(nodes) % 4}
    graph = graph_from_matrix("g", labels, np.ones((nodes, nodes)), directed=directed)
    selection = Selection(dataset="d", nodes={"block": {"not": ["3"]}})
    selected = select(make_dataset([graph], directed=directed), selection, ["block"])
    split = hold_out(selected, 0.3, seed)
    seen, unseen = (count(part, LocalContext()) for part in (split.seen, split.unseen))
    assert np.array_equal(seen.edges, seen.pairs) and np.array_equal(unseen.edges, unseen.pairs)
    assert np.array_equal(seen.pairs + unseen.pairs, selected.pairs)
    edges, partners = split.unseen.edges(0), np.zeros((nodes, 4))
    np.add.at(partners, (edges.source, edges.target % 4), 1)
    np.add.at(partners, (edges.target, edges.source % 4), not directed)
    kept = labels["block"] < 3
    assert np.array_equal(split.unseen.partners[kept], partners[kept, :3])


def test_a_subjects_scans_stay_together():
    graphs = [
        graph_from_matrix(
            f"g{n}", {"b": [0, 0]}, np.ones((2, 2)), attributes={"participant_id": str(n % 6)}
        )
        for n in range(18)
    ]
    split = hold_out(select(make_dataset(graphs), Selection(dataset="d"), ["b"]), None, 1)
    assert sorted(split.unseen.subjects) == sorted(3 * split.record.subjects)
    assert len(split.seen.graphs) == 9 and set(split.seen.subjects).isdisjoint(
        split.record.subjects
    )
