import numpy as np
import pytest

from blockmotif.core import read_dataset
from blockmotif.core.dataset import Edges
from blockmotif.core.present.figures.adjacency import draw_adjacency, summed_weights


def test_rows_are_sources_and_neighbours_share_squares():
    ends = np.array([[0, 1, 250], [250, 251, 251]], np.uint8)
    edges = Edges(*ends, np.array([1.0, 2.0, -4.0]))
    directed = summed_weights(edges, 252, 2, directed=True)
    assert (directed[0, 125], directed[125, 0], directed[125, 125]) == (3, 0, -4)
    assert summed_weights(edges, 252, 2, directed=False)[125, 0] == 3


@pytest.mark.parametrize("weights", [(0, 0), (1, 1), (-3, 2), (1e-9, 1e9)])
def test_any_weights_are_drawn(weights, tmp_path):
    path = tmp_path / "net.csv"
    path.write_text("source,target,weight\n$a$,b,{}\nb,c,{}\n".format(*weights))
    assert draw_adjacency(read_dataset(path).graphs[0], directed=False).startswith(b"\x89PNG")
