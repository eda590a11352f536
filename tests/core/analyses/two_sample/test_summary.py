import numpy as np
import pytest

from support.graphs import graph_from_matrix, make_dataset
from support.results import LEFT, RIGHT, sides, stored


@pytest.mark.parametrize(
    ("subjects", "nodes", "left", "warned"),
    [(1, 1, 0.9, True), (6, 1, 0.9, True), (30, 1, 0.3, False), (1, 5, 0.3, False)],
)
def test_the_summary_says_when_no_cell_could_have_been_rejected(subjects, nodes, left, warned):
    rng = np.random.default_rng(0)
    side, region = np.repeat(["L", "R"], 8 * nodes), np.arange(16 * nodes) % 8
    chances = np.where(side == "L", left, 0.3)
    graphs = [
        graph_from_matrix(
            f"g{n}", {"side": side, "region": region}, rng.random((len(side),) * 2) < chances
        )
        for n in range(subjects)
    ]
    result = stored(sides(LEFT, RIGHT), make_dataset(graphs)).result
    assert not result.overall.rejected
    assert ("whatever the edges" in result.summary) == warned
