"""Studies whose counts are drawn from a block model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.cohorts.study import Study
from blockmotif.core.analyses.power_study.trials import Trial
from blockmotif.core.analyses.simulation.changes import Changes, draw_truth, untied_groups
from blockmotif.core.analyses.simulation.population import Population, Truth, cohort_counts
from blockmotif.core.analyses.two_sample.cohorts import with_sides
from blockmotif.core.models.ties import Model
from blockmotif.schema.analysis import DataUsed
from blockmotif.schema.power_study import PowerStudy


@dataclass(frozen=True)
class Simulated:
    spec: PowerStudy
    population: Population

    @property
    def model(self) -> Model:
        return self.population.model

    @property
    def data(self) -> DataUsed | None:
        return self.population.data

    def trials(self, changes: Changes, rng: np.random.Generator) -> Iterator[Trial]:
        """One for each number of subjects. Each cohort extends the one before, which saves draws
        and smooths the power curve."""
        population, sizes = self.population, self.spec.subjects
        truths = [truth := draw_truth(population, changes, rng)]
        if self.spec.design == "motif_test":
            different = untied_groups(self.model, truth.planted)
        else:
            different = truth.planted != truth.original
            expected = np.where(different, truth.original, truth.expected)
            truths.append(Truth(truth.original, truth.original, expected))
        largest = [population.draw_counts(each, max(sizes), rng) for each in truths]
        for size in sizes:
            sides = [cohort_counts(x.blocks, x.edges[:size], x.pairs[:size]) for x in largest]
            rows = np.arange(size * len(sides))
            study = Study(sides, rows, rows, equal_variances=self.spec.variances == "equal")
            study = with_sides(study) if len(sides) > 1 else study
            yield Trial(study, "density", population.model_for(sides[0]), different)
