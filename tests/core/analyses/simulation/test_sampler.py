import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from blockmotif.core.analyses.simulation.sampler import sample_edges
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.graphs.counting import count_edges


def blocks_of(count, directed=False):
    return Blocks.in_order([(str(block),) for block in range(count)], directed=directed)


def cell_counts(edges, blocks, sizes):
    return count_edges(edges, np.repeat(np.arange(len(sizes)), sizes), blocks)[0]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=5), st.booleans(), st.integers(0, 999))
def test_edges_are_distinct_and_loopless_and_certain_cells_are_exact(sizes, directed, seed):
    rng, blocks, sizes = (
        np.random.default_rng(seed),
        blocks_of(len(sizes), directed),
        np.array(sizes),
    )
    probabilities = rng.choice([0, 5e-324, 1e-18, 0.3, 0.9, 1], blocks.cell_count)
    edges = sample_edges(blocks, sizes, probabilities, rng)

    ends = zip(edges.source.tolist(), edges.target.tolist(), strict=True)
    assert len({pair if directed else frozenset(pair) for pair in ends}) == len(edges)
    assert (edges.source != edges.target).all()
    counts, certain = (
        cell_counts(edges, blocks, sizes),
        (probabilities < 0.1) | (probabilities == 1),
    )
    assert (counts == blocks.pairs(sizes) * probabilities.round())[certain].all()


@pytest.mark.parametrize("directed", [False, True])
def test_each_pair_is_an_independent_bernoulli_draw(directed):
    rng, blocks, sizes = np.random.default_rng(1), blocks_of(3, directed), np.array([4, 1, 3])
    probabilities, draws = rng.uniform(0.05, 0.95, blocks.cell_count), 1500
    present = np.zeros((draws, 8, 8))
    for graph in present:
        edges = sample_edges(blocks, sizes, probabilities, rng)
        graph[edges.source, edges.target] = 1

    source, target = np.nonzero(1 - np.eye(8)) if directed else np.triu_indices(8, 1)
    block = np.repeat(np.arange(3), sizes)
    expected = probabilities[blocks.cell_of[block[source], block[target]]]
    z = (present[:, source, target] - expected) / np.sqrt(expected * (1 - expected))
    assert np.abs(z.mean(axis=0)).max() * np.sqrt(draws) < 4
    correlations = np.corrcoef(z.T)[np.triu_indices(len(source), 1)]
    assert np.abs(correlations).max() * np.sqrt(draws) < 4.5


def test_a_cell_of_many_chunks_has_binomial_degrees():
    nodes, p = 2000, 0.1
    edges = sample_edges(blocks_of(1), np.array([nodes]), np.array([p]), np.random.default_rng(2))
    degrees = np.bincount(np.r_[edges.source, edges.target], minlength=nodes)

    assert len(np.unique(edges.source.astype(int) * nodes + edges.target)) == len(edges)
    assert stats.binomtest(len(edges), nodes * (nodes - 1) // 2, p).pvalue > 0.001
    assert degrees.var() == pytest.approx((nodes - 1) * p * (1 - p), rel=0.12)


def test_pairs_without_an_edge_cost_nothing():
    blocks, sizes, p = blocks_of(2), np.array([10_000_000, 10_000_000]), 1e-10
    edges = sample_edges(blocks, sizes, np.full(3, p), np.random.default_rng(3))

    assert stats.poisson(blocks.pairs(sizes).sum() * p).cdf(len(edges)) == pytest.approx(
        0.5, abs=0.499
    )
    ends = np.r_[edges.source, edges.target]
    assert stats.kstest(ends / sizes.sum(), "uniform").pvalue > 0.001
