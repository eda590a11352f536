import numpy as np
import pytest

from blockmotif.core.graphs.measures import log_of_means, means_of
from blockmotif.schema.errors import InputError


@pytest.mark.parametrize(
    ("measure", "expected"),
    [("density", [0.2, 0]), ("mean_weight", [4, 0]), ("mean_edge_weight", [20, np.nan])],
)
def test_measures_are_per_pair_or_per_edge(measure, expected):
    edges, pairs, weights = np.array([[2, 0, 0], [10, 5, 0], [40, 0, 0]])
    np.testing.assert_allclose(means_of(edges, pairs, weights, measure), [*expected, np.nan])


def test_a_zero_stands_for_half_the_least_mean_of_its_own_cell_or_group():
    means = np.array([[4.0, 0, 100], [0, 6, 0]])
    np.testing.assert_allclose(np.exp(log_of_means(means)), [[4, 3, 100], [2, 6, 50]])
    grouped = log_of_means(means, np.array([0, 2]))
    np.testing.assert_allclose(np.exp(grouped), [[4, 2, 100], [2, 6, 50]])


def test_a_negative_mean_has_no_log():
    with pytest.raises(InputError, match=r"negative.*mean_weight"):
        log_of_means(np.array([[-1.0]]))
