"""Departures from a model's ties: each cell less the mean of the others in its group."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blockmotif.core.analyses.cohorts.readings import Readings
from blockmotif.core.arrays import Bools, Floats, Ints, ratio
from blockmotif.core.graphs.measures import log_of_means
from blockmotif.core.stats.design import mean_of_present


@dataclass(frozen=True, kw_only=True)
class Contrasts(Readings):
    """Arrays are as in `Readings`, for the columns that are tested."""

    cells: Readings
    """Of whole groups, one after another."""
    sizes: Ints
    """The cells in each group."""
    tested: Ints
    """The places among `cells` whose contrast is wanted."""
    levels: Ints
    """Rows of one level share an overall density and weight."""

    @classmethod
    def within(cls, cells: Readings, sizes: Ints, tested: Ints, levels: Ints) -> "Contrasts":
        edges, pairs = cells.edges[:, tested], cells.pairs[:, tested]
        own = cls(
            cells.measure,
            edges,
            pairs,
            cells.means,
            cells=cells,
            sizes=sizes,
            tested=tested,
            levels=levels,
        )
        if cells.measure != "log_mean_weight":
            return replace(own, means=own._contrast(cells.means))
        # Contrasts of logs ignore that one cohort is heavier all over, and so must these.
        return replace(own, means=own._contrast(ratio(cells.means, own._level_of(cells.means))))

    @cached_property
    def values(self) -> Floats:
        if self.measure != "log_mean_weight":
            return self.means
        return self._contrast(log_of_means(self.cells.means, self._starts))

    @property
    def amounts(self) -> bool:
        return False

    @cached_property
    def discrete(self) -> Bools:
        return self._in_any_cell(self.cells.discrete) | (self.sparse & (self.measure == "density"))

    @cached_property
    def sparse(self) -> Bools:
        return self._in_any_cell(self.cells.sparse)

    @cached_property
    def noise(self) -> Floats | None:
        own = self._few_edges if self.measure == "log_mean_weight" else self.cells.noise
        if own is None:
            return None
        return own[:, self.tested] + self._others(own) / (self.sizes[self._group] - 1)

    @property
    def binomial(self) -> bool:
        return False

    @cached_property
    def bias(self) -> Floats | None:
        return self._contrast(self._few_edges) if self.measure == "log_mean_weight" else None

    @cached_property
    def _few_edges(self) -> Floats:
        """One over the edges that each row expects in each cell."""
        pairs = self.cells.pairs
        return ratio(
            1, pairs * self._level_of(np.where(pairs > 0, ratio(self.cells.edges, pairs), np.nan))
        )

    def _level_of(self, means: Floats) -> Floats:
        """For each row and cell, the mean of its group over the rows of its level."""
        by_level = np.array(
            [mean_of_present(means[self.levels == each]) for each in range(self.levels.max() + 1)]
        )
        pairs = self.cells.pairs.min(axis=0, where=self.cells.pairs > 0, initial=2**62) * 1.0
        total, weight = (
            np.add.reduceat(x, self._starts, axis=-1)
            for x in (np.nan_to_num(by_level) * pairs, pairs)
        )
        return np.repeat(total / weight, self.sizes, axis=1)[self.levels]

    def _contrast(self, values: Floats) -> Floats:
        """NaN for a subject who lacks any cell of the group."""
        own = values[:, self.tested]
        gaps = own - self._others(values)
        gaps[np.abs(gaps) < 1e-12 * np.abs(own)] = 0  # equal cells must not differ by rounding
        return gaps

    def _others(self, values: Floats) -> Floats:
        sums = np.add.reduceat(values, self._starts, axis=1)[:, self._group]
        return np.asarray((sums - values[:, self.tested]) / (self.sizes[self._group] - 1))

    def _in_any_cell(self, flags: Bools) -> Bools:
        return np.asarray(np.logical_or.reduceat(flags, self._starts)[self._group])

    @cached_property
    def _starts(self) -> Ints:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @cached_property
    def _group(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)[self.tested]
