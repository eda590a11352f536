"""Settings for the verdict on a whole dataset, in which each replicate is an analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product, starmap

import numpy as np

from benchmarks.calibration import grid
from benchmarks.calibration.judge import Setting
from blockmotif.core.analyses.cohorts.cells import assess_cells
from blockmotif.core.analyses.cohorts.family import Options, Tested
from blockmotif.core.analyses.motif_test.methods import run_methods
from blockmotif.core.analyses.simulation.changes import Changes, draw_truth
from blockmotif.core.analyses.simulation.population import Population, Truth, population_of
from blockmotif.core.analyses.single_graphs import compare_counts
from blockmotif.core.analyses.two_sample.cohorts import cells_of
from blockmotif.core.arrays import Floats
from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.likelihood import likelihood_ratio
from blockmotif.core.stats import decide
from blockmotif.schema.simulation import Simulation
from blockmotif.schema.two_sample import TwoSample


@dataclass(frozen=True)
class Brain:
    """Two sides of 8 blocks, with skewed probabilities and memberships drawn for each subject."""

    subjects: int
    nodes: int
    density: float
    subject_spread: float
    cell_spread: float
    replicates = 120

    def population(self) -> Population:
        spec = {
            "model": {"levels": ["side", "region"], "repeat": "side"},
            "blocks": {"labels": {"side": 2, "region": 8}, "nodes": self.nodes},
            "probabilities": {"beta": [1, 1 / self.density - 1], "clip": [1e-6, 0.3]},
            "memberships": "drawn",
            "variation": {"subject": self.subject_spread, "cell": self.cell_spread},
        }
        return population_of(Simulation.model_validate(spec), LocalContext())

    def log_p(
        self, methods: Sequence[str], replicates: int, planted: bool, rng: np.random.Generator
    ) -> dict[str, Floats]:
        population = self.population()
        truths = (draw_truth(population, Changes(5 * planted, 1), rng) for _ in range(replicates))
        found = [self.analyse(methods, population, truth, rng) for truth in truths]
        return dict(zip(methods, np.array(found, float).T, strict=True))

    def analyse(
        self, methods: Sequence[str], population: Population, truth: Truth, rng: np.random.Generator
    ) -> list[float]:
        raise NotImplementedError


class Motifs(Brain):
    @property
    def methods(self) -> dict[str, bool]:
        exact = self.cell_spread == 0
        if self.subjects == 1:
            return {"overall, wilks_aggregated": exact}
        return {
            "overall, paired": True,
            "overall, sign flips": True,
            "overall, likelihood_ratio": exact,
        }

    def analyse(
        self, methods: Sequence[str], population: Population, truth: Truth, rng: np.random.Generator
    ) -> list[float]:
        counts = population.draw_counts(truth, self.subjects, rng)
        model = population.model_for(counts)

        def verdict(method: str) -> float:
            if method == "likelihood_ratio":
                return float(likelihood_ratio(counts, model).pooled.log_p)
            flips = {
                "correction": "max_statistic",
                "permutations": 999,
                "seed": int(rng.integers(2**32)),
            }
            name, options = ("permutation", flips) if method == "sign flips" else (method, {})
            return float(run_methods(counts, model, [name], **options)[name].log_p_overall)

        return [verdict(method.split(", ")[1]) for method in methods]


class Sides(Brain):
    """Where a scale is fitted, side a is 1.3 times as dense."""

    @property
    def methods(self) -> dict[str, bool]:
        if self.subjects > 1:
            return dict.fromkeys(
                ["overall, t", "overall, t, scale fit", "overall, permutation"], True
            )
        exact = self.cell_spread == 0
        return {
            "overall, fisher": exact and not self.subject_spread,
            "overall, fisher, scale fit": exact,
        }

    def analyse(
        self, methods: Sequence[str], population: Population, truth: Truth, rng: np.random.Generator
    ) -> list[float]:
        def cohort(probabilities: Floats) -> Counts:
            stated = replace(population, probabilities=probabilities)  # so that nothing is clipped
            return stated.draw_counts(Truth(*[probabilities] * 3), self.subjects, rng)

        def verdict(test: str, *fit: str) -> float:
            scale, permutes = "fit" if fit else "none", test == "permutation"
            correction = "max_statistic" if permutes else "holm"
            a, b = cohort(truth.planted * (1.3 if fit else 1)), cohort(truth.original)
            if test == "fisher":
                family = Tested(compare_counts(a, b, scale=scale).tests)
            else:
                sides = {side: {"dataset": side} for side in "ab"}
                fields = {"blocks": "-", "scale": scale, "permutations": 999}
                spec = TwoSample.model_validate(
                    {**sides, **fields, "seed": int(rng.integers(2**32))}
                )
                options = Options.of(spec, correction, None, by_permutation=permutes)
                family = assess_cells(cells_of(spec, a, b, "density", paired=False), options).family
            decision = decide(family.tests, correction=correction, resampled=family.resampled)
            return float(decision.log_p_overall)

        return [verdict(*method.split(", ")[1:]) for method in methods]


def settings(full: bool) -> Iterator[Setting]:
    axes = ([8, 200], [0.003, 0.1], [0.0, 0.2])
    for design in (Motifs, Sides):
        yield from starmap(design, product([1], *axes, [0.0]))
        yield from starmap(design, grid.share_of(full, 3, [6, 20], *axes, [0.0, 0.1]))
