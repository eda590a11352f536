from dataclasses import dataclass, field

import numpy as np
import pytest

from blockmotif.core.stats import draws_needed, resample


def normals(numbers, rng):
    return rng.normal(size=(len(numbers), 3))


def test_counts_ties_and_leaves_untested_cells_out_of_the_maximum():
    null = np.array([[0.1 + 0.2, 0.2, 90], [0.1, 2, 90], [0.2, 0.1, 90]])
    found = resample(np.array([0.3 + 1e-16, 1, np.nan]), lambda numbers, rng: null[numbers], 3)
    np.testing.assert_allclose(np.exp(found.log_p), [2 / 4, 2 / 4, np.nan])
    np.testing.assert_allclose(np.exp(found.log_p_max), [3 / 4, 2 / 4, np.nan])


@dataclass
class Backwards:
    parts: list = field(default_factory=list)

    def progress(self, stage, fraction):
        pass

    def run_parts(self, stage, work, count):
        self.parts.append(count)
        return [work(index) for index in reversed(range(count))]


def test_cutting_the_draws_into_parts_changes_nothing():
    workers, observed = Backwards(), np.array([0.0, 1, 2])
    alone = resample(observed, normals, 4999, seed=3)
    spread = resample(observed, normals, 4999, seed=3, workers=workers, seconds_a_draw=0.005)
    assert workers.parts == [6]
    np.testing.assert_array_equal([alone.log_p, alone.log_p_max], [spread.log_p, spread.log_p_max])
    np.testing.assert_allclose(np.exp(alone.log_p), [0.5, 0.159, 0.023], atol=0.015)


@pytest.mark.parametrize(("correction", "draws"), [("max_statistic", 999), ("holm", 99_400)])
def test_draws_rise_until_the_correction_can_reject(correction, draws):
    assert draws_needed(999, 2485, 0.05, correction) == draws
