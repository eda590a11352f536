"""Permutation p-values, with family-wise control by the maximum statistic."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Array, Floats

_MOST_DRAWS = 10_000_000
_VALUES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Draws:
    """Rearrangements of the subjects, other than the observed one."""

    count: int
    complete: bool
    """Whether these are all that there are, which makes p-values exact."""
    batches: Callable[[int], Iterator[Array]]
    """Yields them once, a row each, so many at a time. The batch size does not change them."""


@dataclass(frozen=True)
class Resampled:
    log_p: Floats
    log_p_max: Floats
    """Adjusted by the maximum statistic."""


def sign_flips(subjects: int, permutations: int, rng: np.random.Generator) -> Draws:
    """Rows of 1 and -1, for a statistic that flipping every sign leaves unchanged."""
    others = 2 ** (subjects - 1) - 1
    count = min(others, permutations)

    def batches(size: int) -> Iterator[Array]:
        for start in range(0, count, size):
            numbers = np.arange(start, min(start + size, count)) + 1
            if count == others:
                yield 1.0 - 2 * (numbers[:, None] >> np.arange(subjects) & 1)
            else:
                yield 1.0 - 2 * (rng.random((len(numbers), subjects)) < 0.5)

    return Draws(count, count == others, batches)


def resample(
    observed: Floats, statistics: Callable[[Array], Array], draws: Draws, *, width: int = 0
) -> Resampled:
    """`statistics` maps a batch of draws to a row like `observed` for each; large is extreme.

    Tests whose observed statistic is NaN take no part. `width` is the number of values that
    `statistics` holds for each draw, where that is more than there are tests.
    """
    tested = ~np.isnan(observed)
    threshold = observed * (1 - 1e-9 * np.sign(observed)) - 1e-12  # ties may round apart
    reached, maxima = np.zeros(len(observed), np.int64), [np.empty(0)]
    for batch in draws.batches(max(1, _VALUES_AT_ONCE // max(width, len(observed), 500))):
        null = statistics(batch)
        reached += (null >= threshold).sum(axis=0, dtype=np.int32)
        family = null if tested.all() else null[:, tested]
        maxima.append(np.fmax.reduce(family, axis=1, initial=-np.inf))
    max_reached = draws.count - np.searchsorted(np.sort(np.concatenate(maxima)), threshold)
    log_p = np.log((1 + np.stack([reached, max_reached])) / (1 + draws.count))
    return Resampled(*np.where(tested, log_p, np.nan))


def draws_needed(requested: int, tests: int, alpha: float, correction: str) -> int:
    """At least `requested`, and enough that one test alone can pass the correction with room."""
    factor = 1.0 if correction in ("max_statistic", "none") else max(tests, 1)
    if correction == "fdr_by":
        factor *= 1 + math.log(factor)
    return max(requested, min(math.ceil(2 * factor / alpha), _MOST_DRAWS))
