"""From shuffles to p-values, with as many shuffles as the correction needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.node_permutation.statistic import Tests
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.context import Context
from blockmotif.core.stats import adjust, draws_needed
from blockmotif.schema.analysis import Correction
from blockmotif.schema.errors import LimitError

_VALUES_AT_ONCE = 250_000
_SETTLED = 10  # shuffles that reach the observed value; more would only refine the p-value
_MOST_WORK, _MOST_EXTRA_WORK = 1e11, 5e9  # in node moves, of about 10 ns


@dataclass(frozen=True)
class Shuffling:
    permutations: int
    seed: int
    alpha: float
    correction: Correction
    pair_by: str | None = None


@dataclass(frozen=True)
class Shuffled:
    statistic: Floats
    dispersion: Floats
    log_p: Floats
    log_p_max: Floats | None
    unresolved: int
    """Tests whose p-value was still at its floor when the work ran out."""


def shuffle(batches: Sequence[Tests], guard: Floats, how: Shuffling, context: Context) -> Shuffled:
    """Each p-value is the largest of its three statistics' and `guard`, NaN if untested."""
    _require_little_work(batches, how.permutations)
    rng = np.random.default_rng(how.seed)
    observed, dispersion = np.full((3, len(guard)), np.nan), np.ones(len(guard))
    for tests in batches:
        observed[:, tests.index], dispersion[tests.index] = tests.observed()
    threshold = observed * (1 - 1e-9) - 1e-12  # ties may round apart
    reached, maxima = np.zeros(observed.shape, np.int64), []
    done = 0
    for count in _steps(batches, how.permutations):
        context.progress("shuffling nodes", done / how.permutations)
        maxima.append(_tally(batches, rng, count, threshold, reached))
        done += count
    drawn = np.full(len(guard), done)

    def log_p() -> Floats:
        return np.asarray(np.maximum(np.log((1 + reached.max(axis=0)) / (1 + drawn)), guard))

    # As Besag and Clifford do, go on only for the tests that few shuffles have reached.
    needed = draws_needed(done, int((~np.isnan(guard)).sum()), how.alpha, how.correction)
    work = 0.0
    while done < needed and work < _MOST_EXTRA_WORK:
        unsettled = (reached.max(axis=0) < _SETTLED) & (log_p() > guard)
        batches = [t.keep(unsettled[t.index]) for t in batches if unsettled[t.index].any()]
        if not batches:
            break
        each = sum(tests.work for tests in batches)
        for count in _steps(batches, min(done, needed - done, int(_MOST_EXTRA_WORK / each) + 1)):
            context.progress("resolving small p-values", done / needed)
            _tally(batches, rng, count, threshold, reached)
            done, work = done + count, work + count * each
        drawn[unsettled] = done
    at_floor = (reached.max(axis=0) == 0) & (log_p() > guard) & (drawn < needed)
    by_maximum = how.correction == "max_statistic"
    log_p_max = _by_maximum(np.hstack(maxima), threshold, guard) if by_maximum else None
    return Shuffled(observed[2], dispersion, log_p(), log_p_max, int(at_floor.sum()))


def _require_little_work(batches: Sequence[Tests], permutations: int) -> None:
    most = int(_MOST_WORK / sum(tests.work for tests in batches))
    if permutations > most:
        raise LimitError(
            f"So many nodes and cells allow {most:,} permutations, not {permutations:,}. "
            "Ask for fewer, or use fewer blocks."
        )


def _steps(batches: Sequence[Tests], total: int) -> Iterator[int]:
    step = max(_VALUES_AT_ONCE // max(tests.width for tests in batches), 1)
    return (min(step, total - start) for start in range(0, total, step))


def _tally(
    batches: Sequence[Tests], rng: np.random.Generator, count: int, threshold: Floats, reached: Ints
) -> Floats:
    """Add to `reached`, and return the largest of each statistic in each shuffle."""
    largest = np.zeros((3, count))
    for tests in batches:
        null = tests.shuffled(rng, count)
        reached[:, tests.index] += (null >= threshold[:, tests.index, None]).sum(axis=2)
        np.maximum(largest, null.max(axis=1), out=largest)
    return largest


def _by_maximum(maxima: Floats, threshold: Floats, guard: Floats) -> Floats:
    below = [np.searchsorted(np.sort(row), at) for row, at in zip(maxima, threshold, strict=True)]
    shuffles = maxima.shape[1]
    log_p = np.log((1 + shuffles - np.min(below, axis=0)) / (1 + shuffles))
    return np.asarray(np.maximum(log_p, adjust(guard, "holm")))
