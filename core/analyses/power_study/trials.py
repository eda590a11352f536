"""One replicate: draw a truth and a cohort, and put it through the code that real jobs run."""

from collections.abc import Iterator

import numpy as np

from blockmotif.core.analyses.cohorts.cells import Cells, assess_cells
from blockmotif.core.analyses.cohorts.family import Options, Tested
from blockmotif.core.analyses.cohorts.study import Study
from blockmotif.core.analyses.motif_test.methods import run_methods
from blockmotif.core.analyses.power_study.rates import Scores, score
from blockmotif.core.analyses.simulation.changes import Changes, draw_truth, untied_groups
from blockmotif.core.analyses.simulation.population import Population, Truth, cohort_counts
from blockmotif.core.analyses.single_graphs import compare_counts
from blockmotif.core.analyses.two_sample.cohorts import with_sides
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.stats import decide, is_rejected
from blockmotif.schema.power_study import PowerStudy


def run_replicate(
    spec: PowerStudy, population: Population, changes: Changes, rng: np.random.Generator
) -> list[list[Scores]]:
    """For each number of subjects, each method's scores."""
    trial = _motif_trials if spec.design == "motif_test" else _two_sample_trials
    return list(trial(spec, population, draw_truth(population, changes, rng), rng))


def _cohorts(
    spec: PowerStudy, population: Population, truth: Truth, rng: np.random.Generator
) -> Iterator[Counts]:
    """Each cohort extends the one before, which saves draws and smooths the power curve."""
    most = population.draw_counts(truth, max(spec.subjects), rng)
    return (cohort_counts(most.blocks, most.edges[:n], most.pairs[:n]) for n in spec.subjects)


def _motif_trials(
    spec: PowerStudy, population: Population, truth: Truth, rng: np.random.Generator
) -> Iterator[list[Scores]]:
    untied = untied_groups(population.model, truth.planted)
    local = [method for method in spec.studied if method != "likelihood_ratio"]
    for counts in _cohorts(spec, population, truth, rng):
        model = population.model_for(counts)
        decisions = run_methods(
            counts,
            model,
            local,
            alpha=spec.alpha,
            correction=spec.correction_for(spec.studied[0]),
            permutations=spec.permutations,
            seed=int(rng.integers(2**32)),
        )
        scores = {
            method: score(each.tests.log_p, each.rejected, each.log_p_overall, untied, spec.alpha)
            for method, each in decisions.items()
        }
        if "likelihood_ratio" in spec.studied:
            log_p = likelihood_ratio(counts, model).pooled.log_p
            rejected, false = is_rejected(log_p[None], spec.alpha), np.array([untied.any()])
            scores["likelihood_ratio"] = score(log_p[None], rejected, log_p, false, spec.alpha)
        yield [scores[method] for method in spec.studied]


def _two_sample_trials(
    spec: PowerStudy, population: Population, truth: Truth, rng: np.random.Generator
) -> Iterator[list[Scores]]:
    changed = truth.planted != truth.original
    control = Truth(
        truth.original, truth.original, np.where(changed, truth.original, truth.expected)
    )

    def trial(a: Counts, b: Counts, method: str) -> Scores:
        correction = spec.correction_for(method)
        if len(a.names) == 1:
            family = Tested(compare_counts(a, b, test=method, alpha=spec.alpha).tests)
        else:
            options = Options(
                correction=correction,
                alpha=spec.alpha,
                permutations=spec.permutations,
                seed=int(rng.integers(2**32)),
                by_permutation=method == "permutation",
            )
            each = np.arange(2 * len(a.names))
            family = assess_cells(
                Cells(with_sides(Study([a, b], each, each)), "density"), options
            ).family
        decision = decide(
            family.tests, alpha=spec.alpha, correction=correction, resampled=family.resampled
        )
        return score(
            family.tests.log_p, decision.rejected, decision.log_p_overall, changed, spec.alpha
        )

    sides = [_cohorts(spec, population, each, rng) for each in (truth, control)]
    for a, b in zip(*sides, strict=True):
        yield [trial(a, b, method) for method in spec.studied]
