"""The subjects of both sides, as a subject-level test sees them."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blockmotif.core.analyses.two_sample.linear import Design
from blockmotif.core.analyses.two_sample.tables import Tables
from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.graphs.blocks import Counts
from blockmotif.schema.analysis import Measure


@dataclass(frozen=True)
class Sample:
    values: Floats
    """Subjects by cells, side a's first, all on side a's scale. NaN where a cell is missing."""
    a: Counts
    b: Counts
    repeats: Floats
    """Like `values`: how many times a subject's summed scans count each independent pair."""
    design: Design
    paired: bool
    measure: Measure
    scale: float
    contrasts: bool = False
    """Whether the values are contrasts between cells, and so have no counts of their own."""

    @property
    def size_a(self) -> int:
        return len(self.a.subjects)

    @property
    def lone_side(self) -> bool:
        return min(self.size_a, len(self.b.subjects)) == 1

    @property
    def binary(self) -> bool:
        return self.measure == "density" and not self.contrasts

    @property
    def skewed(self) -> bool:
        """Whether the values are amounts, which run further above their mean than below."""
        return self.measure != "log_mean_weight" and not self.contrasts

    def take(self, cells: slice) -> "Sample":
        a, b = (
            replace(side, edges=side.edges[:, cells], pairs=side.pairs[:, cells], weights=None)
            for side in (self.a, self.b)
        )
        return replace(self, values=self.values[:, cells], a=a, b=b, repeats=self.repeats[:, cells])

    def responses(self, values: Floats) -> Floats:
        """What the design's rows stand for: subjects' values, or if paired their differences."""
        return values[: self.size_a] - values[self.size_a :] if self.paired else values

    @cached_property
    def tables(self) -> Tables:
        """Each subject's counts, less what its scans only repeat."""
        in_a, in_b = np.split(self.repeats, [self.size_a])
        a, b = self.a, self.b
        return Tables(a.edges / in_a, a.pairs / in_a, b.edges / in_b, b.pairs / in_b)

    @property
    def independent_pairs(self) -> Floats:
        """Like `values`."""
        return np.concatenate([self.tables.pairs_a, self.tables.pairs_b])

    @cached_property
    def totals(self) -> Tables:
        return Tables(*(np.round(each.sum(axis=0)) for each in self.tables))

    @property
    def rarer_density(self) -> Floats:
        """Each cell's, over both sides: of edges, or for densities of non-edges if fewer."""
        x, n, y, m = self.totals
        density = (x + y) / (n + m)
        return np.minimum(density, 1 - density) if self.measure == "density" else density

    @cached_property
    def has_empty(self) -> Bools:
        """Whether some subject has no edge in the cell, or for densities every edge."""
        found = np.zeros(self.values.shape[1], bool)
        for side in (self.a, self.b):
            bound = (side.edges == 0) | ((side.edges == side.pairs) & (self.measure == "density"))
            found |= (bound & (side.pairs > 0)).any(axis=0)
        return found


def one_row_a_subject(counts: Counts, order: list[str] | None = None) -> Counts:
    """The counts by subject, in `order` if given."""
    summed = counts.by_subject()
    if order is not None and order != list(summed.subjects):
        row_of = {subject: row for row, subject in enumerate(summed.subjects)}
        rows = [row_of[subject] for subject in order]
        summed = Counts(
            blocks=summed.blocks,
            names=order,
            subjects=order,
            attributes=[summed.attributes[row] for row in rows],
            edges=summed.edges[rows],
            pairs=summed.pairs[rows],
            weights=None if summed.weights is None else summed.weights[rows],
        )
    return summed


def repeats_of(sides: list[tuple[Counts, Counts]]) -> Floats:
    """The design effect of rescans, from each side's counts by scan and by subject.

    It is the number of scans if they are copies, and 1 if they vary as independent draws would.
    """
    tallies = [(Counter(scans.subjects), summed.subjects) for scans, summed in sides]
    rescans = np.array([[tally[each] - 1] for tally, subjects in tallies for each in subjects])
    shape = (len(rescans), sides[0][0].edges.shape[1])
    if not rescans.any():
        return np.broadcast_to(1.0, shape)
    if any(len(tally) == 1 for tally, _ in tallies):
        # A lone subject's scans cannot show how much of what they share is its own.
        return np.broadcast_to(1.0 + rescans, shape)
    observed, binomial = np.zeros((2, shape[1]))
    for scans, summed in sides:
        observed += _squares(scans) - _squares(summed)
        density = summed.edges.sum(axis=0) / np.maximum(summed.pairs.sum(axis=0), 1)
        df = (scans.pairs > 0).sum(axis=0) - (summed.pairs > 0).sum(axis=0)
        binomial += df * density * (1 - density)
    fresh = np.divide(observed, binomial, out=np.zeros(shape[1]), where=binomial > 0)
    return np.asarray(1 + rescans * np.clip(1 - fresh, 0, 1))


def _squares(counts: Counts) -> Floats:
    return np.asarray((counts.edges * (counts.edges / np.maximum(counts.pairs, 1))).sum(axis=0))
