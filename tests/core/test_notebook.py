import gc
import json
import pickle
import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from blockmotif.core import preview_model, read_dataset, run
from blockmotif.schema.errors import InputError
from support.graphs import make_dataset, make_graph
from support.service import TINY_MODEL, TINY_NODES, tiny_graph, tiny_spec


@pytest.fixture
def dataset(tmp_path):
    for number in range(3):
        (tmp_path / f"sub-{number}.csv").write_text(tiny_graph(number))
    (tmp_path / "nodes.csv").write_text(TINY_NODES)
    return read_dataset(tmp_path)


def test_a_notebook_gets_what_the_service_gives(dataset, embedded_api):
    local = run(kind="motif_test", data=dataset, model=TINY_MODEL, seed=1)
    served = embedded_api.result(tiny_spec(embedded_api.tiny, seed=1))
    for field in ["summary", "groups", "overall", "likelihood_ratio", "graphs"]:
        assert local.model_dump(mode="json")[field] == served[field]
    assert len(local.table("groups")) == len(local.groups)


def test_a_preview_lists_the_groups_that_a_test_would(dataset):
    data = {"dataset": dataset, "graphs": {"name": "sub-1"}}
    previewed = preview_model(data, TINY_MODEL)
    tested = run({"kind": "motif_test", "data": data}, model=TINY_MODEL)
    assert previewed.parameters == tested.parameters
    for shown, group in zip(previewed.groups, tested.groups, strict=True):
        assert [(c.from_, c.to) for c in shown.cells] == [(c.from_, c.to) for c in group.cells]


def test_an_id_in_place_of_a_dataset_is_refused():
    with pytest.raises(InputError, match="no dataset 'mice'"):
        run(kind="motif_test", data={"dataset": "mice"}, model=TINY_MODEL)


def test_a_large_preview_counts_every_parameter_but_lists_only_some_cells():
    labels = {"side": ["L"] * 350 + ["R"] * 350, "region": [*range(350)] * 2}
    previewed = preview_model(make_dataset([make_graph("g", labels, [0], [1])]), TINY_MODEL)
    listed = sum(len(group.cells) for group in previewed.groups)
    assert (listed, listed + previewed.cells_left_out) == (200_000, 700 * 699 // 2)
    assert previewed.parameters.model == 350 * 349 // 2 + 1


def test_a_simulated_dataset_can_be_tested_and_relabelled():
    blocks = {"labels": {"side": ["L", "R"], "region": 2}, "nodes": 8}
    simulate = partial(run, kind="simulation", model=TINY_MODEL, blocks=blocks, subjects=3)
    made, other = simulate(seed=1).dataset, simulate(seed=2)
    gc.collect()
    tested = [
        run(kind="motif_test", data=data, model=TINY_MODEL).data[0]
        for data in (made, {"dataset": str(made)}, {"dataset": other.dataset})
    ]
    assert [used.graphs for used in tested] == [3, 3, 3]
    assert tested[0].edges == tested[1].edges != tested[2].edges
    assert json.loads(other.model_dump_json())["dataset"] == other.dataset
    assert pickle.loads(pickle.dumps(made)) == made
    groups = {"participant_id": ["sub-3", "sub-2", "sub-1"], "group": ["c", "b", "a"]}
    relabelled = read_dataset(subjects=groups, extends=made)
    assert [graph.attributes["group"] for graph in relabelled.graphs] == ["a", "b", "c"]


def test_objects_are_read_as_the_client_uploads_them():
    matrix = np.eye(4, k=1) + np.eye(4, k=-1)
    graphs = {
        "array": matrix,
        "sparse": scipy.sparse.csr_array(matrix),
        "network": nx.path_graph(4),
        "frame": pd.DataFrame({"source": [0, 1, 2], "target": [1, 2, 3]}),
    }
    dataset = read_dataset(graphs, dict(enumerate("LLRR")), {"graph": [*graphs], "age": range(4)})
    assert [
        (graph.name, graph.edge_count, graph.attributes["age"]) for graph in dataset.graphs
    ] == [
        ("array", 3, "0"),
        ("frame", 3, "3"),
        ("network", 3, "2"),
        ("sparse", 3, "1"),
    ]
    assert len({graph.nodes_digest for graph in dataset.graphs}) == 1


def test_what_was_assumed_reaches_the_result(dataset):
    [used] = run(kind="motif_test", data=dataset, model=TINY_MODEL).data
    assert used.reading.files == ["sub-0.csv", "sub-1.csv", "sub-2.csv"]
    assert "listed once" in used.reading.direction
    assert [(join.table, join.file, join.to) for join in used.reading.joins] == [
        ("nodes", "nodes.csv", "id")
    ]


def test_the_core_and_the_client_need_nothing_of_posix(tmp_path):
    script = """
import importlib, os, pkgutil, sys
import numpy, psutil, scipy.io, subprocess  # these tell the platform by its name
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios", "syslog"]))
del os.fork, os.getuid, os.killpg, os.setsid
import blockmotif.client, blockmotif.core
for package in blockmotif.client, blockmotif.core:
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
scipy.io.savemat("a.mat", {"A": numpy.eye(4, k=1)})
numpy.savetxt("b.csv", numpy.eye(4, k=1))
print([graph.edge_count for graph in blockmotif.core.read_dataset(["a.mat", "b.csv"]).graphs])
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"[3, 3]\n"
