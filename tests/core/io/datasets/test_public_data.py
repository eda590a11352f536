"""The right readings of real files, as their publishers give them."""

import pytest

from blockmotif.core.graphs.selection import select
from blockmotif.core.io.datasets import read_dataset
from blockmotif.schema.errors import InputError
from blockmotif.schema.selection import Selection
from support.shared import data_path
from support.uploads import read_paths

CHEMICAL = {"where": {"type": "chemical"}}
READINGS = [
    ("larva/unmatched_left_edgelist.csv", "larva/unmatched_left_nodes.csv", {}, True, 1506, None),
    ("larva/unmatched_right_edgelist.csv", "larva/unmatched_right_nodes.csv", {}, True, 1506, None),
    ("mushroom-body/left_adjacency.csv", "mushroom-body/left_cell_labels.csv", {}, True, 209, None),
    (
        "mushroom-body/right_adjacency.csv",
        "mushroom-body/right_cell_labels.csv",
        {},
        True,
        213,
        None,
    ),
    ("worm-cook/herm_chem_adj.csv", None, {}, True, 454, 4879),
    ("worm-cook/herm_full_edgelist.csv", None, CHEMICAL, True, 448, 4681),
    ("worm-witvliet/witvliet_2020_8.xlsx", None, CHEMICAL, True, 219, 2186),
    ("enigma/strucMatrix_ctx.csv", "enigma/strucLabels_ctx.csv", {}, False, 68, 697),
    ("enigma/funcMatrix_ctx.csv", "enigma/funcLabels_ctx.csv", {}, False, 68, 2269),
    (
        "enigma/strucMatrix_ctx_schaefer_100.csv",
        "enigma/strucLabels_ctx_schaefer_100.csv",
        {},
        False,
        100,
        1108,
    ),
    ("hcp-graphml/100206_repeated10_scale33.graphml", None, {}, False, 83, 725),
    ("small/karate.mtx", None, {}, False, 34, 78),
    ("small/tck2connectome.csv", None, {}, False, 4, 2),
]


@pytest.mark.parametrize(("file", "nodes", "options", "directed", "size", "listed"), READINGS)
def test_right_readings(file, nodes, options, directed, size, listed):
    found = read_paths(data_path(file), nodes and data_path(nodes), **options)
    assert (found.dataset.directed, found.graph.nodes) == (directed, size)
    if listed:
        assert found.graph.edges + found.graph.loops_dropped * directed == listed
    if "herm_chem_adj" in file:
        assert found.graph.loops_dropped == 38
    if "larva" in file:
        assert found.description.node_attributes["celltype_discrete"].distinct == 18


def test_mice():
    found = read_paths(*map(data_path, ["mice/graphs", "mice/nodes.csv", "mice/participants.csv"]))
    assert (len(found.dataset.graphs), found.dataset.directed) == (32, False)
    assert (found.graph.name, found.graph.nodes, found.graph.edges) == (
        "sub-54776_ses-1_dti",
        332,
        36390,
    )
    assert found.description.graph_attributes["genotype"].distinct == 4
    assert (
        len(select(found.dataset, Selection(dataset="d"), ["hemisphere", "structure"]).blocks) == 14
    )


def test_a_rectangle_without_names_is_refused():
    with pytest.raises(InputError, match="14 rows of 68"):
        read_dataset(data_path("enigma/strucMatrix_sctx.csv"))
