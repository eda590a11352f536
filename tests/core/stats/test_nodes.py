"""The node test on arrays: against the analysis of variance, and by simulation."""

import numpy as np
import pytest
from scipy import sparse, stats

from blockmotif.core.stats import Network, consistent_interval, count_by_node, node_test
from blockmotif.core.stats.nodes import variance
from support.motifs import assert_level, rate


def separate(cells, **fields):
    """Groups of matrices, each matrix a cell between two blocks of its own."""
    flat = [matrix for group in cells for matrix in group]
    square = [
        sparse.block_array([[None, sparse.coo_array(x)], [sparse.coo_array(x.T.shape), None]])
        for x in flat
    ]
    sizes = [size for matrix in flat for size in matrix.shape]
    group, source = np.repeat(np.arange(len(cells)), len(cells[0])), 2 * np.arange(len(flat))
    kind = 2 * len(cells[0]) * np.repeat(group, 2) + np.tile([0, 1], len(flat))
    block = np.repeat(np.arange(len(sizes)), sizes)
    return Network(
        sparse.block_diag(square, "coo"), block, source, source + 1, group, True, kind, **fields
    )


def two_way_variance(matrix):
    """(MS rows + MS columns - MS error) / pairs is unbiased for the variance of the mean."""
    rows, columns = matrix.mean(axis=1, keepdims=True), matrix.mean(axis=0, keepdims=True)
    error = ((matrix - rows - columns + matrix.mean()) ** 2).sum() / np.prod(
        np.subtract(matrix.shape, 1)
    )
    return rows.var(ddof=1) / rows.size + columns.var(ddof=1) / columns.size - error / matrix.size


def test_the_variance_is_that_of_a_two_way_analysis_of_variance():
    rng = np.random.default_rng(0)
    first = rng.normal(size=(12, 1)) + rng.normal(size=(1, 12)) + rng.normal(size=(12, 12))
    first = (first + first.T) / 2
    found = node_test(separate([[first, first.T + 0.01]], binary=False))
    assert 4 * found.noise[0] == pytest.approx(2 * two_way_variance(first), rel=1e-3)


def test_the_design_effect_is_that_of_a_degree_corrected_model():
    rng = np.random.default_rng(1)
    ends = rng.lognormal(-0.08, 0.4, (2, 60, 2, 60))
    cells = rng.random((60, 2, 60, 60)) < 0.1 * ends[0, ..., None] * ends[1, :, :, None]
    by_nodes = 2 * 59 * 0.1**2 * np.expm1(0.4**2)
    found = node_test(separate(cells * 1.0))
    assert found.design_effect.mean() == pytest.approx(1 + by_nodes / (0.1 * 0.9), rel=0.1)


def test_blocks_too_small_to_show_a_spread_borrow_it(monkeypatch):
    rng = np.random.default_rng(2)

    def cell(rows, density, spread):
        return (rng.random((rows, 40)) < density * rng.lognormal(0, spread, (rows, 1))) * 1.0

    def log_p(first, spread):
        groups = [[cell(n, first, spread), cell(n, 0.2, spread)] for n in [1, 2, 20] * 200]
        return node_test(separate(groups)).tests.log_p[np.arange(600) % 3 < 2]

    assert_level(log_p(0.2, 0.6))
    borrowing = rate(log_p(0.7, 0.2))
    monkeypatch.setattr(variance, "_BORROWED_DF", 1e-9)
    assert borrowing > 0.6 > 0.4 > rate(log_p(0.7, 0.2))


def test_level_where_cells_share_their_nodes():
    """Each group is all cells from four blocks to four others."""
    rng, groups = np.random.default_rng(3), 400
    ends = rng.lognormal(0, 0.6, (2, groups, 48))
    cells = rng.random((groups, 48, 48)) < 0.1 * ends[0, :, :, None] * ends[1, :, None]
    whole = separate(cells[:, None] * 1.0)
    group, row, column = np.indices((groups, 4, 4)).reshape(3, -1)
    blocks = np.arange(8 * groups)
    network = Network(
        whole.adjacency,
        blocks.repeat(12),
        8 * group + row,
        8 * group + 4 + column,
        group,
        True,
        blocks,
    )
    log_p = node_test(network).tests.log_p
    assert_level(log_p)
    assert rate(log_p) > 0.015


@pytest.mark.parametrize("nodes", [6, 60])
def test_counts_by_node_are_products_with_the_memberships(nodes):
    rng = np.random.default_rng(4)
    matrix, block = rng.poisson(0.3, (nodes, nodes)) * 1.0, rng.integers(4, size=nodes)
    sent, received = count_by_node(sparse.coo_array(matrix), block, 4, directed=True)
    np.testing.assert_array_equal(sent.toarray(), matrix @ np.eye(4)[block])
    np.testing.assert_array_equal(received.toarray(), matrix.T @ np.eye(4)[block])


def test_an_interval_that_contradicts_its_test_gets_the_test_based_limit():
    rows = np.array([[2.0, -1, 5], [2, 0.5, 3.5], [2, 0.5, 3.5], [-2, -3.5, -0.5]]).T
    z = np.array([4, 1.5, 4, 1.5])
    found = consistent_interval(rows, np.log(2 * stats.norm.sf(z)))
    limit = 2 * (1 - stats.norm.isf(0.025) / z)
    assert found[1] == pytest.approx([limit[0], limit[1], 0.5, -3.5])
    assert found[2] == pytest.approx([5, 3.5, 3.5, -limit[3]])
