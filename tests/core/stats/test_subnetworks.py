import networkx as nx
import numpy as np
import pytest

from benchmarks.calibration.subnetworks import Connectomes
from blockmotif.core.stats.subnetworks import enhance, largest_component

ENDS = np.triu_indices(12)


def sizes_by_networkx(passing):
    """For each cell, the cells in its component."""
    graph = nx.Graph(zip(*(end[passing].tolist() for end in ENDS), strict=True))
    sizes = np.zeros(len(passing))
    for cell in np.flatnonzero(passing):
        nodes = nx.node_connected_component(graph, int(ENDS[0][cell]))
        sizes[cell] = graph.subgraph(nodes).number_of_edges()
    return sizes


def test_the_largest_component_of_each_draw():
    passing = np.random.default_rng(0).random((30, 78)) < np.linspace(0, 0.2, 30)[:, None]
    expected = [sizes_by_networkx(row).max() for row in passing]
    np.testing.assert_array_equal(largest_component(passing, ENDS), expected)


def test_enhancement_is_the_sum_over_thresholds():
    t = np.abs(np.random.default_rng(0).normal(size=(3, 78))) * [[0.01], [1], [2]]
    heights = 0.2 * np.arange(1, 40)
    expected = [sum(sizes_by_networkx(row >= h) ** 0.5 * h**3 * 0.2 for h in heights) for row in t]
    np.testing.assert_allclose(enhance(t, ENDS), expected, atol=1e-9)


@pytest.mark.parametrize("planted", [False, True])
def test_level_and_a_weak_subnetwork_that_holm_misses(planted):
    methods, rng = ["family, components", "family, tfnbs"], np.random.default_rng(0)
    found = Connectomes((15, 35), "signed").log_p(methods, 30 if planted else 100, planted, rng)
    nbs, tfnbs, holm, _ = (np.mean(each <= np.log(0.05)) for each in found.values())
    assert min(nbs, tfnbs) > holm + 0.25 if planted else max(nbs, tfnbs) <= 0.1
