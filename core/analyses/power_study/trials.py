"""Put a made-up study through the code that real jobs run, and score what it finds."""

from dataclasses import dataclass, replace

import numpy as np

from blockmotif.core.analyses.cohorts.cells import Cells, assess_cells
from blockmotif.core.analyses.cohorts.family import Options, Tested
from blockmotif.core.analyses.cohorts.groups import Groups
from blockmotif.core.analyses.cohorts.study import Study
from blockmotif.core.analyses.motif_test import tolerance
from blockmotif.core.analyses.motif_test.batches import Sample
from blockmotif.core.analyses.motif_test.methods import Methods
from blockmotif.core.analyses.power_study.rates import Scores, score
from blockmotif.core.analyses.single_graphs import compare_counts
from blockmotif.core.analyses.two_sample import equivalence
from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import Decision, LocalTests, decide, decide_equivalence
from blockmotif.schema.analysis import Measure
from blockmotif.schema.power_study import PowerStudy


@dataclass(frozen=True)
class Trial:
    study: Study
    measure: Measure
    model: Model
    different: Bools
    """The truth: for each group of a motif test, or else for each cell."""


def run_trial(spec: PowerStudy, trial: Trial, method: str, rng: np.random.Generator) -> Scores:
    seeded = spec.model_copy(update={"seed": int(rng.integers(2**32))})
    options = Options.of(seeded, spec.correction_for(method), None)
    if method == "likelihood_ratio":
        log_p = likelihood_ratio(trial.study.sides[0], trial.model).pooled.log_p
        decision = decide(LocalTests.of(0, log_p[None], 0), alpha=spec.alpha)
        return score(decision, np.array([trial.different.any()]), spec.alpha)
    test = _test_groups if spec.design == "motif_test" else _test_cells
    decision, near = test(spec, trial, method, options)
    scores = score(decision, trial.different, spec.alpha)
    if near is None or trial.different.any():
        return scores
    verdicts = decide_equivalence(*near, alpha=spec.alpha, correction=options.correction)[0]
    shown = verdicts.verdict[decision.tests.tested] == 1
    return scores._replace(power=shown.mean() if len(shown) else 0.0)


def _test_groups(
    spec: PowerStudy, trial: Trial, method: str, options: Options
) -> tuple[Decision, Floats | None]:
    groups = Groups(trial.study, trial.measure, trial.model)
    methods = Methods(Sample(trial.study.sides[0], groups), options)
    near = tolerance.near_ties(methods, tolerance=spec.tolerance) if spec.tolerance else None
    return methods.decide(method), near


def _test_cells(
    spec: PowerStudy, trial: Trial, method: str, options: Options
) -> tuple[Decision, Floats | None]:
    cells = Cells(trial.study, trial.measure)
    if method in ("t", "permutation"):
        found = assess_cells(cells, replace(options, by_permutation=method == "permutation")).family
    else:
        found = Tested(compare_counts(*trial.study.sides, test=method, alpha=spec.alpha).tests)
    decision = decide(
        found.tests, alpha=spec.alpha, correction=options.correction, resampled=found.resampled
    )
    if not spec.tolerance:
        return decision, None
    return decision, equivalence.near_ties(cells, found.tests, spec.tolerance, spec.alpha)
