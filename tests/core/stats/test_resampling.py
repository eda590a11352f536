import numpy as np
import pytest

from blockmotif.core.stats import draws_needed
from blockmotif.core.stats.old_resampling import resample, sign_flips


def rows(draws, size):
    return np.concatenate(list(draws.batches(size)))


def test_few_subjects_are_enumerated_up_to_a_change_of_every_sign():
    draws = sign_flips(5, 99, np.random.default_rng(0))
    flips = np.vstack([np.ones(5), rows(draws, 4)])
    assert draws.complete
    assert len(np.unique(np.vstack([flips, -flips]), axis=0)) == 2 * len(flips) == 32


def test_the_seed_fixes_the_draws_whatever_the_batch_size():
    first, second = (rows(sign_flips(80, 99, np.random.default_rng(1)), size) for size in (7, 500))
    np.testing.assert_array_equal(first, second)
    assert first.shape == (99, 80)


def test_counts_ties_and_leaves_untested_cells_out_of_the_maximum():
    values = np.array([[0.1, 1, 90], [0.2, -1, -90], [0.3, 1, 90]])
    observed = np.abs(values.sum(axis=0)) * [1, 1, np.nan]
    draws = sign_flips(3, 99, np.random.default_rng(0))
    found = resample(observed, lambda flips: np.abs(flips @ values), draws)
    np.testing.assert_allclose(np.exp(found.log_p), [1 / 4, 1, np.nan])
    np.testing.assert_allclose(np.exp(found.log_p_max), [1, 1, np.nan])


@pytest.mark.parametrize(("correction", "draws"), [("max_statistic", 999), ("holm", 99_400)])
def test_draws_rise_until_the_correction_can_reject(correction, draws):
    assert draws_needed(999, 2485, 0.05, correction) == draws
