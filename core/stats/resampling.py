"""Permutation p-values from any rearrangement, of subjects or of nodes.

Each batch of draws has its own random stream, from the seed and the batch's place, so the result
is the same however the batches are shared out among workers.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from blockmotif.core.arrays import Array, Floats, Ints, pack, unpack

_MOST_DRAWS = 10_000_000
_VALUES_A_BATCH, _DRAWS_A_BATCH = 8_000_000, 500
_SECONDS_A_PART = 4  # a worker reaches its part by counting the edges again
_MOST_PARTS = 64

Statistics = Callable[[range, np.random.Generator], Array]
"""For the draws of these numbers, a row of statistics each. Large is extreme."""


class Workers(Protocol):
    def progress(self, stage: str, fraction: float) -> None: ...

    def run_parts(self, stage: str, work: Callable[[int], bytes], count: int) -> list[bytes]: ...


@dataclass(frozen=True)
class Resampled:
    """P-values count the observed data as one more draw, so they are valid and never 0 (Phipson
    and Smyth 2010). If the draws are all the other rearrangements, they are exact."""

    observed: Floats
    reached: Ints
    """For each test, the draws at least as extreme as the data."""
    maxima: Floats
    """Each draw's family-wise statistic, in ascending order."""
    tolerance: float

    @property
    def log_p(self) -> Floats:
        return self._log_share(self.reached, self.observed)

    @property
    def log_p_max(self) -> Floats:
        """Adjusted by the maximum statistic (Westfall and Young 1993)."""
        return self.log_p_family(self.observed)

    def log_p_family(self, scores: Floats) -> Floats:
        """The chance that a draw's family-wise statistic reaches each of these."""
        below = np.searchsorted(self.maxima, _less_rounding(scores, self.tolerance))
        return self._log_share(len(self.maxima) - below, scores)

    def _log_share(self, reached: Ints, of: Floats) -> Floats:
        return np.where(np.isnan(of), np.nan, np.log((1 + reached) / (1 + len(self.maxima))))


def resample(
    observed: Floats,
    statistics: Statistics,
    draws: int,
    *,
    seed: int = 0,
    family: Callable[[Array], Array] | None = None,
    width: int = 0,
    tolerance: float = 1e-9,
    workers: Workers | None = None,
    stage: str = "permuting",
    seconds_a_draw: float = 0,
) -> Resampled:
    """Judge `observed` against `draws` rearrangements. Tests that are NaN in it take no part.

    `family` reduces each row of statistics to the family-wise one, by default the largest. `width`
    is the number of values that a draw needs at once, where that is more than there are tests.
    Statistics within the relative `tolerance` are tied. `seconds_a_draw`, a rough cost that must
    not be measured, decides into how many parts the draws are cut for the `workers`.
    """
    tested, threshold = ~np.isnan(observed), _less_rounding(observed, tolerance)
    size = min(max(_VALUES_A_BATCH // max(width, len(observed), 1), 8), _DRAWS_A_BATCH)
    starts = range(0, draws, size)
    parts = int(draws * seconds_a_draw / _SECONDS_A_PART) if workers else 1
    parts = max(min(parts - parts % 2, len(starts), _MOST_PARTS), 1)

    def tally(part: int) -> bytes:
        reached, maxima = np.zeros(len(observed), np.int64), [np.empty(0)]
        for start in starts[part::parts]:
            if workers and parts == 1:
                workers.progress(stage, start / draws)
            numbers = range(start, min(start + size, draws))
            null = statistics(numbers, np.random.default_rng([seed, start]))
            reached += (null >= threshold.astype(null.dtype)).sum(axis=0, dtype=np.int16)
            null = null if tested.all() else np.where(tested, null, -np.inf)
            maxima.append(family(null) if family else np.fmax.reduce(null, axis=1, initial=-np.inf))
        return pack(reached=reached, maxima=np.concatenate(maxima))

    packed = workers.run_parts(stage, tally, parts) if workers and parts > 1 else [tally(0)]
    reached, maxima = np.zeros(len(observed), np.int64), []
    for each in map(unpack, packed):
        reached += each["reached"]
        maxima.append(each["maxima"])
    return Resampled(observed, reached, np.sort(np.concatenate(maxima)), tolerance)


def draws_needed(requested: int, tests: int, alpha: float, correction: str) -> int:
    """At least `requested`, and twice what one test alone needs to pass the correction."""
    factor = 1.0
    if correction in ("holm", "bonferroni", "sidak", "fdr_bh", "fdr_by"):
        factor = max(tests, 1)
    if correction == "fdr_by":
        factor *= 1 + math.log(factor)
    return max(requested, min(math.ceil(2 * factor / alpha), _MOST_DRAWS))


def _less_rounding(statistic: Floats, tolerance: float) -> Floats:
    """Equal statistics may round apart."""
    return np.asarray(statistic * (1 - tolerance * np.sign(statistic)) - tolerance**2)
