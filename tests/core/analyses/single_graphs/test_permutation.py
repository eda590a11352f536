"""What only `node_permutation` does."""

import numpy as np
import pytest
from scipy import stats

from blockmotif.core.context import LocalContext
from blockmotif.schema.errors import InputError, LimitError
from support.single_graphs import compare_copies, compare_sides, dataset_of, draw, p_values


def shuffled(dataset, *context, **fields):
    return compare_sides(dataset, *context, test="node_permutation", **fields)


def test_the_maximum_statistic_controls_the_family_and_finds_a_changed_cell():
    rng = np.random.default_rng(4)
    null = (dataset_of(*draw(rng, (12, 12), types=4)) for _ in range(80))
    assert sum(shuffled(e, correction="max_statistic").overall.rejected for e in null) <= 7
    labels, matrix = draw(rng)
    matrix[:100:5, 1:100:5] = rng.random((20, 20)) < 0.7
    result = shuffled(dataset_of(labels, matrix), correction="max_statistic")
    assert [(cell.from_, cell.to) for cell in result.cells if cell.rejected] == [(["0"], ["1"])]
    assert result.overall.unit == "node"


@pytest.mark.parametrize(("pair_by", "kind"), [(None, "independent"), ("pair", "samples")])
def test_it_is_near_scipys_permutation_test_where_only_senders_differ(pair_by, kind):
    rng, matrix = np.random.default_rng(5), np.zeros((2, 316, 2, 316))
    chances = rng.uniform(0.1, 0.7, (2, 16, 1)) + np.array([0.12, 0])[:, None, None]
    matrix[[0, 1], :16, [0, 1], 16:] = edges = rng.random((2, 16, 300)) < chances
    degrees, order = edges.sum(axis=2), np.tile(np.arange(316), 2)
    labels = {"side": np.repeat([0, 1], 316), "type": (order >= 16) * 1, "pair": order}
    result = shuffled(
        dataset_of(labels, matrix.reshape(632, 632)), permutations=4999, pair_by=pair_by
    )
    exact = stats.permutation_test(
        degrees, lambda a, b: a.mean() - b.mean(), permutation_type=kind, rng=rng
    )
    assert p_values(result) == pytest.approx([exact.pvalue], rel=0.25)


def test_few_permutations_do_not_stop_a_correction_from_rejecting():
    rng = np.random.default_rng(7)
    labels, matrix = draw(rng)
    matrix[:100:5, 1:100:5] = rng.random((20, 20)) < 0.8
    dataset, options = dataset_of(labels, matrix), {"permutations": 99, "correction": "holm"}
    assert shuffled(dataset, **options).cells[1].rejected


def test_what_nodes_cannot_test_says_why():
    labels, matrix = draw(np.random.default_rng(8), (3, 3), types=3, p=0.5, across=1)
    labels["type"][[0, 9]] = 9
    result = compare_copies(dataset_of(labels, matrix), "flat", methods=["node_permutation"])
    assert {"tested", "too_few_nodes", "not_between_copies"} <= {g.status for g in result.groups}
    assert [note.code for note in result.notes] == ["not_shuffled"]


def test_progress_is_reported():
    stages = set()

    class Watched(LocalContext):
        def progress(self, stage, fraction):
            stages.add((stage, 0 <= fraction <= 1))

    shuffled(dataset_of(*draw(np.random.default_rng(10))), Watched)
    assert ("shuffling nodes", True) in stages


def test_refusals_name_their_cause():
    dataset = dataset_of(*draw(np.random.default_rng(11), (2, 2), types=200, p=0.5))
    with pytest.raises(InputError, match="No value of 'side'"):
        shuffled(dataset, pair_by="side")
    with pytest.raises(LimitError, match="permutations, not 10,000,000"):
        shuffled(dataset, permutations=10_000_000)
    dataset = dataset_of(*draw(np.random.default_rng(12), (1, 1), p=0.5))
    with pytest.raises(InputError, match="nothing to shuffle"):
        shuffled(dataset)
