"""A sample's groups, a few of one size at a time, as the tests take them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core import stats
from blockmotif.core.analyses.cohorts.groups import Groups
from blockmotif.core.analyses.cohorts.study import study_of
from blockmotif.core.analyses.motif_test.nodes import Nodes
from blockmotif.core.arrays import Bools, Floats, Ints, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import Spread
from blockmotif.core.stats.contingency.pooling import pool
from blockmotif.core.stats.contingency.tables import Tables, take_cells
from blockmotif.schema.analysis import Measure
from blockmotif.schema.cohort import CohortSpec


@dataclass(frozen=True)
class Sample:
    """Counts under a model. Going through it yields every group of two cells or more."""

    counts: Counts
    """A row for each graph."""
    groups: Groups
    """The same by subject, with the measure, covariates and clusters."""
    nodes: Nodes | None = None
    """Where the unit is the node."""

    @classmethod
    def of(
        cls,
        counts: Counts,
        model: Model,
        measure: Measure = "density",
        spec: CohortSpec | None = None,
    ) -> "Sample":
        return cls(counts, Groups(study_of(spec or CohortSpec(), [counts]), measure, model))

    @cached_property
    def subject(self) -> Ints:
        """A number for each graph's subject."""
        return np.unique(self.counts.subjects, return_inverse=True)[1]

    def __iter__(self) -> Iterator["Batch"]:
        return (Batch(self, *each) for each in self.groups.model.batches(len(self.subject)))


@dataclass(frozen=True)
class Batch:
    """Arrays have shape (graphs or subjects, cells, groups), or lack one of these axes."""

    sample: Sample
    groups: Ints
    cells: Ints

    @property
    def measure(self) -> Measure:
        return self.sample.groups.measure

    @cached_property
    def scans(self) -> Tables:
        counts = self.sample.counts
        return Tables(take_cells(counts.edges, self.cells), take_cells(counts.pairs, self.cells))

    @cached_property
    def summed(self) -> Tables:
        return self.scans.pooled()

    @cached_property
    def pooled(self) -> Tables:
        return pool(self.scans, self.sample.subject)

    @cached_property
    def unequal(self) -> Bools:
        """Whether any graph's cells differ in size."""
        pairs = self.scans.pairs
        return np.asarray((pairs != pairs[:, :1]).any(axis=(0, 1)))

    @cached_property
    def values(self) -> Floats:
        """The measure in each subject, or its mean over each cluster; NaN in a missing cell."""
        values, averaging = self.sample.groups.read(self.cells)[1], self.sample.groups.averaging
        if averaging.shape[0] == len(values):
            return values
        flat = values.reshape(len(values), -1)
        with np.errstate(invalid="ignore"):
            means = (averaging @ np.nan_to_num(flat)) / (averaging @ ~np.isnan(flat))
        return np.asarray(means.reshape(-1, *self.cells.shape))

    @cached_property
    def spreads(self) -> list[Spread]:
        """One for each kind of noise that a claim has to hold against; the largest unit first."""
        nodes, logs = self.sample.nodes, self.measure == "log_mean_weight"
        shares = ratio(self.summed.pairs, self.summed.total_pairs)
        found = [nodes.spread(self.groups, self.cells, logs=logs)] if nodes else []
        if self.sample.subject.any():
            amounts = not logs and not np.nanmin(self.values, initial=0) < 0 < np.nanmax(
                self.values, initial=0
            )
            found.append(stats.spread_of_subjects(self.values, shares, amounts=amounts))
        return [*found, stats.spread_of_edges(self.pooled)] if self.measure == "density" else found
