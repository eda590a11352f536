"""From counts to verdicts, on arrays: what a job and a power study both run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.motif_test.local import LocalTests, local_tests
from blockmotif.core.analyses.motif_test.permutation import sign_flip_test
from blockmotif.core.arrays import Array, Bools, Floats, slices
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import adjust, combine, is_rejected
from blockmotif.schema.analysis import Measure


@dataclass(frozen=True)
class Decision:
    """A family of tests, corrected. The family is the last axis."""

    tests: LocalTests
    log_p_adjusted: Floats
    rejected: Bools
    log_p_overall: Floats
    """For the null that every group is tied."""
    rejected_overall: Bools
    graphs: "Decision | None" = None
    """For `wilks_individual`: each graph as a family of its own."""


@dataclass(frozen=True)
class Verdicts:
    """Near-tie verdicts with their adjusted log p-values; None and NaN where untested."""

    verdict: Array
    log_p_differs: Floats
    log_p_equivalent: Floats


def run_methods(
    counts: Counts,
    model: Model,
    methods: Sequence[str],
    *,
    alpha: float = 0.05,
    correction: str = "fdr_bh",
    measure: Measure = "density",
    permutations: int = 9999,
    seed: int = 0,
) -> dict[str, Decision]:
    """Any method that needs only counts: all but `node_permutation`."""
    direct = [method for method in methods if method != "permutation"]
    tests = local_tests(counts, model, direct, measure=measure)
    if "permutation" in methods:
        tests["permutation"] = sign_flip_test(
            counts,
            model,
            measure=measure,
            permutations=permutations,
            seed=seed,
            alpha=alpha,
            correction=correction,
        )
    return {method: decide(tests[method], alpha, correction) for method in methods}


def decide(tests: LocalTests, alpha: float, correction: str) -> Decision:
    if correction == "max_statistic" and tests.log_p_max is not None:
        adjusted = tests.log_p_max
    else:
        adjusted = _adjust(tests.log_p, correction)
    overall = _any(adjusted, correction)
    return Decision(
        tests=tests,
        log_p_adjusted=adjusted,
        rejected=is_rejected(adjusted, alpha),
        log_p_overall=overall,
        rejected_overall=is_rejected(overall, alpha),
        graphs=decide(tests.graphs, alpha, correction) if tests.graphs else None,
    )


def decide_near_ties(
    differs: Floats, equivalent: Floats, alpha: float, correction: str
) -> tuple[Verdicts, Verdicts]:
    """For each group, and overall: one group that differs, or all of them equivalent.

    To claim that all are equivalent needs no correction, as it fails if any one test fails.
    """
    adjusted = _adjust(differs, correction)
    every = np.fmax.reduce(equivalent, initial=np.nan)
    return (
        _verdicts(adjusted, _adjust(equivalent, correction), alpha),
        _verdicts(_any(adjusted, correction), every, alpha),
    )


def _verdicts(differs: Floats, equivalent: Floats, alpha: float) -> Verdicts:
    claims = [is_rejected(differs, alpha), is_rejected(equivalent, alpha)]
    verdict = np.select(claims, ["differs", "equivalent"], "undecided").astype(object)
    verdict[np.isnan(differs)] = None
    return Verdicts(verdict, differs, equivalent)


def _adjust(log_p: Floats, correction: str) -> Floats:
    """Holm's controls the same error as the maximum statistic, without permutations."""
    correction = "holm" if correction == "max_statistic" else correction
    families = np.atleast_2d(log_p)
    parts = [adjust(families[rows], correction) for rows in slices(*families.shape)]
    return np.concatenate(parts).reshape(log_p.shape)


def _any(adjusted: Floats, correction: str) -> Floats:
    """The least adjusted p-value, so that the whole is rejected just when some group is."""
    if correction == "none":
        return combine(adjusted, "simes")
    return np.asarray(np.fmin.reduce(adjusted, axis=-1, initial=np.nan))
