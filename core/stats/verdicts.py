"""Three-way verdicts from two families of tests: beyond a tolerance, within it, or undecided."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats.families import is_rejected
from blockmotif.core.stats.local import LocalTests, decide

VERDICTS = ("differs", "equivalent", "undecided")


@dataclass(frozen=True)
class Verdicts:
    """With adjusted log p-values, which are NaN where there was no test."""

    verdict: Array
    """Places in `VERDICTS`."""
    log_p_differs: Floats
    log_p_equivalent: Floats


def decide_near_ties(
    differs: Floats, equivalent: Floats, *, alpha: float = 0.05, correction: str = "holm"
) -> tuple[Verdicts, Verdicts]:
    """For each test, and overall: one that differs, or all of them equivalent.

    To claim that all are equivalent needs no correction, as it fails if any one test fails.
    """
    beyond, within = (
        decide(LocalTests.of(0, each, 0), alpha=alpha, correction=correction)
        for each in (differs, equivalent)
    )
    every = np.fmax.reduce(equivalent, initial=np.nan)
    return (
        _verdicts(beyond.log_p_adjusted, within.log_p_adjusted, alpha),
        _verdicts(np.array([beyond.log_p_overall]), np.array([every]), alpha),
    )


def _verdicts(differs: Floats, equivalent: Floats, alpha: float) -> Verdicts:
    claims = [is_rejected(differs, alpha), is_rejected(equivalent, alpha)]
    return Verdicts(np.select(claims, [0, 1], 2), differs, equivalent)
