import numpy as np
import pytest

from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.graphs.measures import measure_of
from blockmotif.schema.errors import InputError


def counts_with(weights):
    blocks = Blocks((("x",), ("y",)), directed=False)
    edges, pairs = np.array([[2, 0, 0]]), np.array([[10, 5, 0]])
    return Counts(blocks, ["g"], ["g"], [{}], edges, pairs, np.array([weights], float))


@pytest.mark.parametrize(
    ("measure", "expected"),
    [("density", [0.2, 0]), ("mean_weight", [4, 0]), ("log_mean_weight", np.log([4, 2]))],
)
def test_measures_are_per_pair(measure, expected):
    np.testing.assert_allclose(measure_of(counts_with([40, 0, 0]), measure), [[*expected, np.nan]])


def test_a_negative_mean_has_no_log():
    with pytest.raises(InputError, match=r"'g'.*negative.*mean_weight"):
        measure_of(counts_with([-1, 0, 0]), "log_mean_weight")
