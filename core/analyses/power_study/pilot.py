"""Studies whose subjects are drawn, with replacement, from a pilot's own.

They keep all that the pilot shows: the shape of its weights, how cells move together, covariates,
sessions and families. What the pilot shows of the tested effect is taken out, and a change put in.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blockmotif.core.analyses.cohorts.readings import Readings
from blockmotif.core.analyses.cohorts.study import Study, Variable
from blockmotif.core.analyses.power_study.trials import Trial
from blockmotif.core.analyses.simulation.changes import Changes, random_cells
from blockmotif.core.analyses.two_sample.cohorts import with_sides
from blockmotif.core.arrays import Floats, Ints, alike, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import log_of_means
from blockmotif.core.models.ties import Model
from blockmotif.core.stats.design import fill_gaps, mean_of_present
from blockmotif.core.stats.linear import orthonormal, unexplained
from blockmotif.schema.analysis import DataUsed, Measure
from blockmotif.schema.power_study import PowerStudy

_ROUNDS = 30


@dataclass(frozen=True)
class Pilot:
    """Values are moved by shifts in the measure's unit: added if weights are `signed`, as a factor
    on other weights, and for densities by adding or removing edges at random."""

    spec: PowerStudy
    study: Study
    measure: Measure
    signed: bool
    model: Model
    data: DataUsed

    def trials(self, changes: Changes, rng: np.random.Generator) -> Iterator[Trial]:
        """One for each number of subjects."""
        cells = changes.cells
        if cells is None:
            # Weights that vary can take any effect, as a small probability can.
            weighted = np.where(self._spread > 0, 1e-9, 0.0)
            cells = random_cells(
                self.model, self._level if self.measure == "density" else weighted, changes, rng
            )
        change = np.zeros(len(self._level))
        change[cells] = self._change(changes.effect or 0)[cells]
        different = change != 0
        if self.spec.design == "motif_test":
            members, starts = self.model.cells_by_group()
            changed = np.add.reduceat(different[members] * 1, starts)
            different = (changed > 0) & (changed < np.diff(starts, append=len(members)))
        for size in self.spec.subjects:
            study = self._draw(size, change, rng)
            if self.spec.design == "two_sample":
                study = _side_by_side(study, self._draw(size, 0 * change, rng))
            yield Trial(study, self.measure, self.model, different)

    def _draw(self, subjects: int, change: Floats, rng: np.random.Generator) -> Study:
        """Whole clusters, as many as hold that many subjects on average."""
        members = self._clusters
        count = max(round(subjects * len(members) / (self.study.subjects.max() + 1)), 2)
        drawn = [members[each] for each in rng.integers(len(members), size=count)]
        rows, clusters = np.concatenate(drawn), np.repeat(np.arange(count), [*map(len, drawn)])
        study = self.study.take(rows)
        own = np.unique(clusters * len(self.study.side) + study.subjects, return_inverse=True)[1]
        shifts = self._to_null[rows] + self._direction[rows, None] * change
        counts = replace(self._moved(study.sides[0], rows, shifts, rng), subjects=[*map(str, own)])
        return replace(study, sides=[counts], subjects=own, clusters=clusters)

    def _moved(
        self, counts: Counts, rows: Ints, shifts: Floats, rng: np.random.Generator
    ) -> Counts:
        if self.measure != "density":
            over = counts.edges if self.measure == "mean_edge_weight" else counts.pairs
            means = self._expected(self._read.means[rows], shifts)
            return replace(counts, weights=np.nan_to_num(means) * over)
        gain, loss = self._chances(shifts)
        gained = rng.binomial(counts.pairs - counts.edges, gain)
        return replace(counts, edges=counts.edges + gained - rng.binomial(counts.edges, loss))

    def _expected(self, means: Floats, shifts: Floats) -> Floats:
        if self.measure == "density":
            gain, loss = self._chances(shifts)
            return np.asarray(means + gain * (1 - means) - loss * means)
        if self.signed:
            return means + shifts
        return np.asarray(means * np.exp(shifts if self._logs else ratio(shifts, self._level)))

    def _chances(self, shifts: Floats) -> Floats:
        return np.clip([ratio(shifts, 1 - self._level), ratio(-shifts, self._level)], 0, 1)

    def _change(self, effect: float) -> Floats:
        """The shift of each cell that makes that effect."""
        change = effect * self._spread
        if self._logs:
            return change if self.spec.standardised else np.full(len(change), np.log1p(effect))
        relative = ratio(change, self._level) if self.spec.standardised else effect
        if self.measure == "density" or self.signed:
            return change if self.spec.standardised else effect * self._level
        return np.asarray(np.log1p(np.maximum(relative, -0.999999)) * self._level)

    @cached_property
    def _to_null(self) -> Floats:
        """The shifts under which the pilot, as a population, has none of the tested effect."""
        means, shifts = self._read.means, self._widening()
        for _ in range(_ROUNDS * (self.spec.design != "two_sample")):
            shifts -= self._effect_in(self._values(means, shifts))
        return shifts

    def _widening(self) -> Floats:
        """A fit to the pilot explains too much and leaves too little, by its degrees of freedom."""
        values, study = fill_gaps(self._read.values), self.study
        terms = [study.design.nuisance, study.design.tested] if study.predictors else []
        basis = orthonormal(np.column_stack([np.ones(len(values)), study.adjusted_for, *terms]))
        left, rows = unexplained(values, basis), len(values)
        fitted = values - left - values.mean(axis=0)
        noise = (left**2).sum(axis=0) / (rows - basis.shape[1])
        real = 1 - ratio(noise * (basis.shape[1] - 1), (fitted**2).sum(axis=0))
        more = (np.sqrt(rows / (rows - basis.shape[1])) - 1) * left
        more += (np.sqrt(np.maximum(real, 0)) - 1) * fitted
        if self._logs or self.signed or self.measure == "density":
            return np.asarray(more)
        return np.asarray(self._level * np.log1p(np.maximum(ratio(more, values), -0.9)))

    def _values(self, means: Floats, shifts: Floats) -> Floats:
        moved = self._expected(means, shifts)
        return fill_gaps(log_of_means(moved) if self._logs else moved)

    def _effect_in(self, values: Floats) -> Floats:
        if self.spec.design == "association":
            design = self.study.design
            tested = orthonormal(unexplained(design.tested, orthonormal(design.nuisance)))
            return np.asarray(tested @ (tested.T @ values))
        means, group = values.mean(axis=0), self.model.group + 1
        excess = means - ratio(np.bincount(group, means), np.bincount(group))[group]
        # A factor cannot raise an empty cell, so the others would have to vanish.
        reachable = np.bincount(group, self._level == 0)[group] == 0
        return np.asarray(excess * (group > 0) * reachable)

    @cached_property
    def _direction(self) -> Floats:
        """How much of a change each row gets: by a number's standard deviations, or all of it at
        a factor's last level."""
        direction = np.ones(len(self.study.side))
        for each in self.study.predictors:
            last = each.columns[:, -1]
            direction *= last if each.levels else last / last.std()
        return direction

    @property
    def _logs(self) -> bool:
        return self.measure == "log_mean_weight"

    @cached_property
    def _read(self) -> Readings:
        return Readings.of(self.study.sides, slice(None), self.measure)

    @cached_property
    def _level(self) -> Floats:
        return np.nan_to_num(mean_of_present(self._read.means))

    @cached_property
    def _spread(self) -> Floats:
        return np.asarray(self._values(self._read.means, self._to_null).std(axis=0))

    @cached_property
    def _clusters(self) -> list[Ints]:
        return [rows for _, rows in alike(self.study.clusters)]


def _side_by_side(a: Study, b: Study) -> Study:
    def joined(first: Ints, second: Ints) -> Ints:
        return np.concatenate([first, second + first.max() + 1])

    covariates = [
        Variable(x.name, np.concatenate([x.values, y.values]), x.levels)
        for x, y in zip(a.covariates, b.covariates, strict=True)
    ]
    subjects, clusters = joined(a.subjects, b.subjects), joined(a.clusters, b.clusters)
    sides = [*a.sides, *b.sides]
    return with_sides(Study(sides, subjects, clusters, (), covariates, a.equal_variances))
