"""Hierarchy and motifs read only counts, so these tests draw counts and not graphs."""

import numpy as np
import pytest

from benchmarks.planted import adjusted_rand_index, motif_model, random_matrix, three_levels
from blockmotif.core.discovery.cells import Cells
from blockmotif.core.discovery.hierarchy import find_hierarchy
from blockmotif.core.discovery.matching import match
from blockmotif.core.discovery.motifs import find_copies


def cells_of(rates, rng, directed=False):
    edges = rng.poisson(rates * 10_000).astype(float)
    edges = edges if directed else np.triu(edges) + np.triu(edges, 1).T
    return Cells(edges, np.full(rates.shape, 10_000.0), directed)


def test_three_levels_are_found():
    rng = np.random.default_rng(1)
    rates, top, middle = three_levels(0.05, rng)
    low, high = find_hierarchy(cells_of(rates, rng))
    assert adjusted_rand_index(low, middle) == adjusted_rand_index(high[low], top) == 1


def test_metablocks_may_be_denser_between_than_inside():
    rng = np.random.default_rng(2)
    rates, metablock, _ = motif_model([(6, 1), (5, 1), (7, 1)], 0.02, rng)
    rates += 0.1 * (metablock[:, None] != metablock)
    assert adjusted_rand_index(find_hierarchy(cells_of(rates, rng))[0], metablock) == 1


def test_unrelated_rates_have_no_hierarchy():
    rng = np.random.default_rng(3)
    assert not any(
        find_hierarchy(cells_of(random_matrix(15, 0.05, False, rng), rng)) for _ in range(20)
    )


@pytest.mark.parametrize("directed", [False, True])
def test_copies_line_up_with_a_block_missing_and_a_cell_changed(directed):
    rng = np.random.default_rng(4)
    rates, order = random_matrix(9, 0.05, directed, rng), rng.permutation(9)[:8]
    copy = rates[np.ix_(order, order)]
    copy[0, 1] *= 3
    found = match(cells_of(copy, rng, directed), cells_of(rates, rng, directed))
    assert found.second.tolist() == order.tolist() and found.evidence > 20


def test_copies_are_found_and_unlike_metablocks_are_not():
    rng = np.random.default_rng(5)
    for _ in range(5):
        rates, metablock, _ = motif_model([(5, 3), (5, 1), (4, 1), (5, 1), (4, 2)], 0.05, rng)
        kind, label = find_copies(cells_of(rates, rng), metablock, np.zeros_like(metablock))
        assert kind.tolist() == [0, 0, 0, 1, 2, 3, 4, 4]
        assert label[:5].tolist() == label[10:15].tolist() and len(set(label)) == 23
