from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.planted import adjusted_rand_index, random_matrix, sample
from blockmotif.core.discovery.blocks import BlockSearch
from blockmotif.core.discovery.length import log_partitions
from blockmotif.core.discovery.membership import assign
from blockmotif.core.discovery.network import Network
from blockmotif.core.discovery.state import State
from support.shared import data_path


def network_of(graph):
    ones, group = np.ones(len(graph.source)), np.zeros(len(graph.block), int)
    return Network(graph.source, graph.target, ones, graph.directed, group)


def test_partitions_of_a_number_agree_with_their_recurrence():
    @cache
    def ways(total, parts):
        return int(total == 0) or sum(ways(total - p, p) for p in range(1, min(parts, total) + 1))

    for total, parts in [(200, 1), (200, 3), (200, 10), (200, 40), (150, 150)]:
        found = log_partitions(np.array(float(total)), parts)
        assert found == pytest.approx(np.log(float(ways(total, parts))), abs=0.1)


@pytest.mark.parametrize(("directed", "expected"), [(False, 88_538.96), (True, 90_748.00)])
def test_the_length_is_graph_tools(directed, expected):
    """From graph-tool 2.98: `BlockState(graph, b=block).entropy()`."""
    edges = pl.read_csv(data_path("larva/unmatched_left_edgelist.csv"), has_header=False)
    ids, ends = np.unique(edges[:, :2], return_inverse=True)
    ends = ends[ends[:, 0] < ends[:, 1]]
    network = Network(*ends.T, np.ones(len(ends)), directed, np.zeros(len(ids), int))
    state = State.of(network, np.arange(len(ids)) // 300)
    assert state.description_length == pytest.approx(expected, abs=1)


@settings(max_examples=25)
@given(seed=st.integers(0, 999), directed=st.booleans(), tied=st.booleans())
def test_moves_and_merges_keep_the_counts_of_a_fresh_state(seed, directed, tied):
    rng = np.random.default_rng(seed)
    graph = sample(random_matrix(4, 0.3, directed, rng), 10, 0.5, rng, directed)
    network = replace(network_of(graph), group=np.arange(40) % 2 * tied, tied=tied)
    state = State.of(network, graph.block).moved(rng.permutation(40)[:9], rng.integers(4, size=9))
    for each in state, state.merged(np.array([0, 1, 0, 3])):
        fresh = State.of(network, each.block)
        assert np.array_equal(each.cells, fresh.cells) and each.length == fresh.length


@pytest.mark.parametrize("directed", [False, True])
def test_disassortative_blocks_are_found_with_honest_confidence(directed):
    rng = np.random.default_rng(5)
    rates = random_matrix(8, 0.025 if directed else 0.05, directed, rng) * (1 - np.eye(8))
    graph = sample(rates, 120, 0.6, rng, directed)
    state, confidence = assign(BlockSearch(rng).fit(network_of(graph)), rng)
    assert len(state) == 8 and adjusted_rand_index(state.block, graph.block) > 0.9
    planted = np.array([np.bincount(graph.block[state.block == b]).argmax() for b in range(8)])
    assert confidence.mean() == pytest.approx(
        np.mean(planted[state.block] == graph.block), abs=0.015
    )


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("nodes", "degree"), [(200, 40), (1000, 10), (2000, 3)])
def test_uneven_degrees_make_no_blocks(nodes, degree, directed):
    rng = np.random.default_rng(nodes)
    graph = sample(np.full((1, 1), degree / nodes), nodes, 1, rng, directed)
    assert len(BlockSearch(rng).fit(network_of(graph))) == 1
