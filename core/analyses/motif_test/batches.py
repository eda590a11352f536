"""Groups with the same number of cells, a few at a time, as the tests take them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, Ints, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import measure_of
from blockmotif.core.models.ties import Model
from blockmotif.core.stats.contingency.pooling import pool
from blockmotif.core.stats.contingency.tables import Tables, take_cells
from blockmotif.schema.analysis import Measure


@dataclass(frozen=True)
class Cohort:
    """Counts under a model. Going through it yields every group of two cells or more."""

    counts: Counts
    model: Model
    measure: Measure = "density"
    dispersion: Floats | None = None
    """For each group: how many times the binomial's noise its nodes show."""

    @cached_property
    def subject(self) -> Ints:
        """A number for each graph's subject."""
        return np.unique(self.counts.subjects, return_inverse=True)[1]

    @cached_property
    def by_subject(self) -> Counts:
        return self.counts.by_subject()

    @cached_property
    def weighted_values(self) -> Floats:
        return measure_of(self.by_subject, self.measure)

    def __iter__(self) -> Iterator["Batch"]:
        return (Batch(self, *each) for each in self.model.batches(len(self.subject)))


@dataclass(frozen=True)
class Batch:
    """Arrays have shape (graphs or subjects, cells, groups), or lack one of these axes."""

    cohort: Cohort
    groups: Ints
    cells: Ints

    @property
    def weighted(self) -> bool:
        return self.cohort.measure != "density"

    def take(self, rows: Array) -> Floats:
        return take_cells(rows, self.cells)

    @cached_property
    def scans(self) -> Tables:
        return Tables(self.take(self.cohort.counts.edges), self.take(self.cohort.counts.pairs))

    @cached_property
    def subjects(self) -> Tables:
        counts = self.cohort.by_subject
        if counts is self.cohort.counts:
            return self.scans
        return Tables(self.take(counts.edges), self.take(counts.pairs))

    @cached_property
    def summed(self) -> Tables:
        return self.scans.pooled()

    @cached_property
    def pooled(self) -> Tables:
        pooled, dispersion = pool(self.scans, self.cohort.subject), self.cohort.dispersion
        return pooled if dispersion is None else pooled.deflated(dispersion[self.groups])

    @cached_property
    def matched(self) -> Tables:
        return pool(self.scans, self.cohort.subject, match_variance=True)

    @cached_property
    def testable(self) -> Bools:
        """Weights can differ between cells that have every edge."""
        return self.summed.total_edges > 0 if self.weighted else self.summed.testable

    @cached_property
    def present(self) -> Bools:
        return self.subjects.pairs > 0

    @cached_property
    def unequal(self) -> Bools:
        """Whether any subject's cells differ in size."""
        pairs = self.subjects.pairs
        return np.asarray((pairs != pairs[:, :1]).any(axis=(0, 1)))

    @cached_property
    def values(self) -> Floats:
        """Each subject's measure, and 0 in a cell that the subject lacks."""
        if self.weighted:
            return np.nan_to_num(self.take(self.cohort.weighted_values))
        return ratio(self.subjects.edges, self.subjects.pairs)

    @property
    def weights(self) -> Floats:
        """Each subject's total weight in each cell."""
        totals = self.cohort.by_subject.weights
        assert totals is not None
        return self.take(totals)

    @cached_property
    def informative(self) -> Bools:
        """The subjects that have two cells to compare."""
        return self.subjects.df > 0

    @cached_property
    def shares(self) -> Floats:
        """Each cell's share of its group's pairs."""
        return ratio(self.summed.pairs, self.summed.total_pairs)

    @cached_property
    def levels(self) -> Floats:
        """Each subject's mean over the cells, weighted by their shares."""
        total = np.einsum("scg,cg->sg", self.values, self.shares)
        return ratio(total, np.einsum("scg,cg->sg", self.present, self.shares))

    @cached_property
    def contrasts(self) -> Floats:
        """Each cell less its subject's level, scaled so that squares sum to a weighted variance."""
        contrasts = self.values - self.levels[:, None]
        contrasts *= self.present & (np.abs(contrasts) > 1e-12 * np.abs(self.levels[:, None]))
        contrasts *= np.sqrt(self.shares)
        return contrasts
