"""Permute a whole family of tests together, so that a correction can use how they depend."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.stats import subnetworks
from blockmotif.core.stats.families import adjust, is_rejected
from blockmotif.core.stats.local import RESAMPLED_CORRECTIONS
from blockmotif.core.stats.rearrangement import TOLERANCE, Rearranged, Rearrangements
from blockmotif.core.stats.resampling import Resampled, Workers, draws_needed, resample

_SECONDS_A_PRODUCT, _SECONDS_A_CELL = 2e-11, {"tfnbs": 6e-8}
_SETTLED, _GROWTH = 10, 8

Statistic = Callable[[Rearranged], Array]
"""F for each draw and test."""


@dataclass(frozen=True, kw_only=True)
class Permuting:
    correction: str = "max_statistic"
    alpha: float = 0.05
    threshold: float = 0.01
    """For `components`: the p-value under which a test joins one."""
    permutations: int = 9999
    seed: int = 0
    workers: Workers | None = None
    stage: str = "permuting"


@dataclass(frozen=True)
class Permuted:
    log_p: Floats
    """Uncorrected."""
    log_p_adjusted: Floats | None
    """For a correction that takes permutations."""
    draws: int
    complete: bool
    """Whether the draws were all the rearrangements that there are."""
    component: Ints | None = None
    """For `components`: each test's, numbered from the largest, or -1."""


def permute_family(
    statistic_of: Callable[[Ints], Statistic],
    shuffles: Rearrangements,
    ends: subnetworks.Ends,
    how: Permuting,
    *,
    least_log_p: Floats | None = None,
) -> Permuted:
    """`statistic_of` prepares the tests of the given numbers, whose blocks are `ends`. No test is
    credited with a larger statistic than would give its `least_log_p`."""
    count, model = len(ends[0]), shuffles.model
    statistic = statistic_of(np.arange(count))
    observed = statistic(shuffles.observed)[0].astype(float)

    def critical(p: Floats | float) -> Floats:
        share = special.betaincinv(model.design_df / 2, model.terms / 2, np.maximum(p, 1e-100))
        return np.asarray(model.design_df / model.terms * (1 / share - 1))

    credited = observed
    if least_log_p is not None and (held := ~np.isnan(least_log_p)).any():
        credited = observed.copy()
        credited[held] = np.minimum(observed[held], critical(np.exp(least_log_p[held])))
    threshold = float(critical(how.threshold))
    families: dict[str, Callable[[Array], Array]] = {
        "components": lambda f: subnetworks.largest_component(f > threshold, ends),
        "tfnbs": lambda f: _enhanced(f, ends).max(axis=1, initial=0),
    }
    found, complete = _resample(statistic, observed, shuffles, how, families.get(how.correction))
    permuted = Permuted(found.log_p, None, len(found.maxima), complete)
    if how.correction not in RESAMPLED_CORRECTIONS:
        return permuted if complete else _resolved(permuted, found, statistic_of, shuffles, how)
    scores, component = credited, None
    if how.correction == "tfnbs":
        scores = _enhanced(credited[None], ends)[0]
    elif how.correction == "components":
        component = _numbered(credited > threshold, ends)
        scores = np.bincount(component + 1)[component + 1] * (component >= 0) * 1.0
    return replace(permuted, log_p_adjusted=found.log_p_family(scores), component=component)


def _enhanced(f: Array, ends: subnetworks.Ends) -> Floats:
    return subnetworks.enhance(np.sqrt(np.maximum(f, 0)), ends)


def _numbered(passing: Array, ends: subnetworks.Ends) -> Ints:
    _, cell, label = subnetworks.components(passing[None], ends)
    _, inverse, sizes = np.unique(label, return_inverse=True, return_counts=True)
    component = np.full(len(passing), -1)
    component[cell] = np.argsort(np.argsort(-sizes, kind="stable"))[inverse]
    return component


def _resample(
    statistic: Statistic,
    observed: Floats,
    shuffles: Rearrangements,
    how: Permuting,
    family: Callable[[Array], Array] | None = None,
) -> tuple[Resampled, bool]:
    complete = bool(shuffles.log_count <= np.log(how.permutations + 1) + 1e-9)

    def statistics(numbers: range, rng: np.random.Generator) -> Array:
        drawn = shuffles.others(numbers) if complete else shuffles.at_random(len(numbers), rng)
        return statistic(drawn)

    values = shuffles.model.x.size
    a_cell = _SECONDS_A_PRODUCT * (3 * values + 100) + _SECONDS_A_CELL.get(how.correction, 0)
    found = resample(
        observed,
        statistics,
        round(np.exp(shuffles.log_count)) - 1 if complete else how.permutations,
        seed=how.seed,
        family=family,
        width=values,
        tolerance=TOLERANCE,
        workers=how.workers,
        stage=how.stage,
        seconds_a_draw=a_cell * len(observed),
    )
    return found, complete


def _resolved(
    permuted: Permuted,
    first: Resampled,
    statistic_of: Callable[[Ints], Statistic],
    shuffles: Rearrangements,
    how: Permuting,
) -> Permuted:
    """Draw more for the tests that few draws have reached, until the correction can pass them."""
    log_p, reached, draws = permuted.log_p.copy(), first.reached.copy(), permuted.draws
    needed, complete = draws_needed(draws, len(log_p), how.alpha, how.correction), False
    while draws < needed and not complete:
        passed = is_rejected(adjust(log_p, how.correction), how.alpha)
        unsettled = np.flatnonzero(reached < _SETTLED)
        if passed[unsettled].all():
            break
        draws = min(_GROWTH * draws, needed)
        more = replace(how, permutations=draws, stage=f"{how.stage} {draws:,} times")
        observed = first.observed[unsettled]
        found, complete = _resample(statistic_of(unsettled), observed, shuffles, more)
        log_p[unsettled], reached[unsettled], draws = found.log_p, found.reached, len(found.maxima)
    return Permuted(log_p, None, draws, complete)
