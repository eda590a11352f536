"""Cohorts in the forms that their publishers use, from files to a motif test."""

import networkx as nx
import numpy as np

from blockmotif.core.context import LocalContext
from blockmotif.core.io.datasets import read_dataset
from blockmotif.core.jobs import run_job
from blockmotif.schema.motif import MotifTest
from support.shared import data_path


def motif_test(dataset, levels, sides, **data):
    model = {"levels": levels, "motifs": {"side": sides}}
    spec = MotifTest.model_validate({"data": {"dataset": "d", **data}, "model": model})
    return run_job(spec, LocalContext({"d": dataset})).result


def test_repeated_scans_count_as_their_people():
    graphs, atlas = data_path("hnu1/graphs"), data_path("hnu1/Desikan.csv")
    dataset = read_dataset(graphs, atlas, node_columns=["id", "name"])
    first = dataset.graphs[0]
    assert first.name.startswith("sub-0025427_ses-1_")
    nodes = first.scan_nodes().collect()
    assert (len(nodes), first.edge_count, dataset.directed) == (70, 1546, False)
    derive = {"from": "name", "pattern": "(?P<hemisphere>[LR])_(?P<region>.+)"}
    [used] = motif_test(dataset, ["hemisphere", "region"], ["L", "R"], derive=derive).data
    assert (used.graphs, used.subjects, used.blocks) == (222, 30, 70)


def test_graphml_needs_no_node_table():
    dataset = read_dataset(data_path("hcp-graphml"))
    edges = dataset.graphs[0].load_edges()
    assert 83 - len({*edges.source, *edges.target}) == 11
    derive = {"from": "dn_fsname", "pattern": "(?:Left-|Right-)?(?P<region>.+)"}
    result = motif_test(dataset, ["dn_hemisphere", "region"], ["left", "right"], derive=derive)
    assert ["Brain-Stem" in block.model_dump_json() for block in result.unmatched] == [True]


def test_graphs_with_their_own_nodes_take_labels_from_an_atlas(tmp_path):
    rng, kept = np.random.default_rng(0), 0
    for subject in range(3):
        graph = nx.gnm_random_graph(200 + subject, 2000, seed=subject)
        regions = rng.permutation(np.arange(len(graph)) % 71 + 1.0)
        nx.set_node_attributes(graph, dict(enumerate(regions.tolist())), "region")
        nx.write_graphml(graph, tmp_path / f"sub-{subject}.graphml")
        kept += sum(regions[a] > 1 and regions[b] > 1 for a, b in graph.edges)
    rows = [f"{2 + i},{'LR'[i // 35]},{i % 35}" for i in range(70)]
    (tmp_path / "nodes.csv").write_text("\n".join(["region,hemisphere,area", "1,,", *rows]))
    dataset = read_dataset(tmp_path, join_on="region")
    [used] = motif_test(
        dataset, ["hemisphere", "area"], ["L", "R"], nodes={"hemisphere": ["L", "R"]}
    ).data
    assert (used.subjects, used.blocks, used.edges) == (3, 70, kept)
