import numpy as np
import pytest

from blockmotif.core.analyses.checks import check_data
from blockmotif.core.analyses.checks.unusual import unusual_graphs
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.core.io.datasets import read_dataset
from blockmotif.schema.selection import Selection
from support.shared import data_path


def check(dataset, levels, **selection):
    selected = select(dataset, Selection(dataset="d", **selection), levels)
    return check_data([(selected, count(selected, LocalContext()))], "subject")


def flagged(edges, pairs=10_000):
    names = [str(row) for row in range(len(edges))]
    counts = Counts(None, names, names, [], edges, np.broadcast_to(pairs, edges.shape))
    return [int(graph.name) for graph in unusual_graphs(counts)]


def probabilities(rng, graphs, cells=105, by_subject=0.1, by_cell=0.1):
    noise = rng.normal(0, by_subject, (graphs, 1)) + rng.normal(0, by_cell, (graphs, cells))
    return np.minimum(rng.uniform(0.01, 0.2, cells) * np.exp(noise), 1)


def test_scans_with_shifted_ids_are_flagged():
    folder = data_path("hnu1")
    dataset = read_dataset(folder / "graphs", folder / "Desikan.csv", node_columns=["id", "name"])
    checks = check(dataset, ["name"])
    names = {graph.name for graph in checks.unusual_graphs}
    ids = {path.stem: np.unique(np.loadtxt(path)[:, :2]) for path in folder.glob("graphs/*")}
    complete = {name for name, present in ids.items() if len(present) == 70}
    shifted = {name for name, present in ids.items() if len(present) == present.max() < 70}
    assert len(complete) == 191
    assert len(names & shifted) >= 18
    assert len(names & complete) <= 0.02 * 191
    for scan in ["0025427_ses-3_", "0025435_ses-10_", "0025436_ses-2_"]:
        assert any(scan in name for name in names)


def test_no_strain_of_mice_is_flagged():
    dataset = read_dataset(data_path("mice/graphs"), data_path("mice/nodes.csv"))
    assert check(dataset, ["hemisphere", "structure"]).unusual_graphs == []
    assert check(dataset, ["id"]).unusual_graphs == []


@pytest.mark.parametrize("graphs", [6, 20, 57])
@pytest.mark.parametrize(
    ("cells", "by_subject", "by_cell"), [(3, 0.3, 0.1), (105, 0, 0), (105, 0.3, 0.1), (105, 0, 0.3)]
)
def test_clean_cohorts_rarely_raise_an_alarm(graphs, cells, by_subject, by_cell):
    rng = np.random.default_rng(0)
    cohorts = (probabilities(rng, graphs, cells, by_subject, by_cell) for _ in range(100))
    assert sum(bool(flagged(rng.binomial(10_000, each))) for each in cohorts) <= 5


@pytest.mark.parametrize(("graphs", "cells"), [(20, 105), (300, 5000)])
def test_scrambled_thin_and_empty_graphs_are_flagged(graphs, cells):
    rng = np.random.default_rng(1)
    edges = rng.binomial(10_000, probabilities(rng, graphs, cells))
    edges[3], edges[7], edges[11] = rng.permutation(edges[3]), edges[7] // 5, 0
    assert sorted(flagged(edges)) == [3, 7, 11]


def test_a_large_subgroup_vouches_for_its_members_and_a_small_one_does_not():
    rng = np.random.default_rng(2)
    edges = rng.binomial(10_000, probabilities(rng, 40))
    assert flagged(np.vstack([edges[:10, ::-1], edges[10:]])) == []
    assert sorted(flagged(np.vstack([edges[:4, ::-1], edges[4:]]))) == [0, 1, 2, 3]


def test_missing_cells_copies_and_empty_cohorts_are_no_cause_for_alarm():
    rng = np.random.default_rng(3)
    pairs = np.full((20, 105), 10_000)
    pairs[0, :14] = 0
    edges = rng.binomial(pairs, probabilities(rng, 20))
    assert flagged(edges, pairs) == []
    assert flagged(np.tile(edges[1], (8, 1))) == []
    assert flagged(edges * 0) == flagged(edges * 0, 0) == []


def test_one_file_under_the_names_of_two_subjects_is_noted(tmp_path):
    (tmp_path / "graphs").mkdir()
    (tmp_path / "nodes.csv").write_text("id,part\na,x\nb,x\nc,y\n")
    for name, end in {"sub-1_ses-1": "b", "sub-1_ses-2": "b", "sub-2": "c", "sub-3": "b"}.items():
        (tmp_path / "graphs" / f"{name}.csv").write_text(f"source,target\na,{end}\nb,c\n")
    dataset = read_dataset(tmp_path / "graphs", tmp_path / "nodes.csv")
    assert check(dataset, ["part"]).identical_graphs == [["sub-1_ses-1", "sub-3"]]
    assert check(dataset, ["part"], graphs={"name": {"not": ["sub-3"]}}).identical_graphs == []


@pytest.mark.parametrize("zeros", [0.005, 0.3, 3])
def test_in_complete_matrices_a_blank_region_is_unusual_and_a_chance_zero_is_not(zeros):
    edges = (np.random.default_rng(0).random((400, 1225)) > zeros / 1225).astype(int)
    edges[7, :49] = 0
    assert flagged(edges, pairs=1) == [7]
