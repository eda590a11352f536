from dataclasses import replace

import numpy as np
import pytest

from blockmotif.core.analyses.checks import check_data
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.core.io.datasets import read_dataset
from blockmotif.schema.selection import Selection
from support.graphs import graph_from_matrix, make_dataset
from support.shared import data_path


def check(dataset, levels=("type",), unit="edge", **selection):
    selected = select(dataset, Selection(dataset="d", **selection), levels)
    return check_data([(selected, count(selected, LocalContext()))], unit)


def draw(rng, size, directed, spread=0.0, name="g"):
    block = np.arange(3 * size) % 3
    weight = rng.lognormal(0, spread, len(block))
    chance = np.array([[0.4, 0.1, 0.02], [0.2, 0.3, 0.1], [0.02, 0.1, 0.5]])
    chance = (chance if directed else (chance + chance.T) / 2)[np.ix_(block, block)]
    matrix = rng.random(chance.shape) < chance * np.outer(weight, weight)
    return graph_from_matrix(name, {"type": block}, matrix, directed=directed)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("size", [4, 40])
def test_dispersion_is_one_in_an_sbm(size, directed):
    rng = np.random.default_rng(0)
    graphs = (draw(rng, size, directed) for _ in range(100))
    found = [check(make_dataset([graph], directed=directed)).degrees for graph in graphs]
    assert np.mean([each.dispersion for each in found]) == pytest.approx(1, abs=0.07)
    assert not any(each.excessive for each in found)


def test_uneven_degrees_are_flagged():
    rng = np.random.default_rng(1)
    graphs = [draw(rng, 40, False, 0.4, f"g{number}") for number in range(12)]
    assert check(make_dataset(graphs[:1])).degrees.excessive
    cohort = check(make_dataset(graphs))
    assert (cohort.degrees.excessive, cohort.degrees.graphs) == (True, 5)
    assert check(make_dataset(graphs[::-1])) == cohort
    assert check(make_dataset(graphs), unit="subject").degrees is None
    assert check(make_dataset(graphs), levels=["id"]).degrees is None


def test_the_larva_is_far_from_an_sbm():
    left = [data_path(f"larva/unmatched_left_{part}.csv") for part in ("edgelist", "nodes")]
    degrees = check(read_dataset(*left), ["celltype_discrete"]).degrees
    assert degrees.excessive
    assert degrees.dispersion > 5


def test_only_selected_nodes_count_however_the_file_numbers_them():
    rng = np.random.default_rng(2)
    matrix, block = rng.random((30, 30)) < 0.3, np.arange(30) // 10
    whole = graph_from_matrix("g", {"type": block}, matrix)
    rows = rng.permutation(30)
    edges, number = whole.load_edges(), np.argsort(rows)
    edges = replace(edges, source=number[edges.source], target=number[edges.target], node_rows=rows)
    renumbered = make_dataset([replace(whole, load_edges=lambda: edges)])
    part = make_dataset([graph_from_matrix("g", {"type": block[:20]}, matrix[:20, :20])])
    assert check(renumbered, nodes={"type": ["0", "1"]}) == check(part)
