"""A value for each row and column, and what is known of the counts behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, Ints, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import log_of_means, means_of
from blockmotif.core.graphs.sliced import of_cells
from blockmotif.schema.analysis import Measure

SPARSE = 10  # edges, or for densities non-edges, that a subject can expect in the cell


@dataclass(frozen=True)
class Readings:
    """Arrays of rows by columns. `pairs` may be a broadcast row."""

    measure: Measure
    edges: Array
    pairs: Array
    means: Floats
    """The measure, before any log."""
    factors: Floats | None = None
    """For each row, what its means have been multiplied by to put it on a common scale."""
    scans: Array | None = None
    """For each row, the graphs that it sums, where any sums several."""

    @classmethod
    def of(cls, sides: Sequence[Counts], cells: Ints | slice, measure: Measure) -> "Readings":
        edges, pairs = (
            stack([of_cells(getattr(x, of), cells) for x in sides]) for of in ("edges", "pairs")
        )
        weights = None
        if measure != "density":
            weights = stack([of_cells(x.weights, cells) for x in sides if x.weights is not None])
        scans = None
        if any(side.scans is not None for side in sides):
            scans = np.concatenate(
                [np.ones(len(x.names)) if x.scans is None else x.scans for x in sides]
            )
        return cls(measure, edges, pairs, means_of(edges, pairs, weights, measure), scans=scans)

    @cached_property
    def values(self) -> Floats:
        """What is tested."""
        return log_of_means(self.means) if self.measure == "log_mean_weight" else self.means

    @property
    def amounts(self) -> bool:
        """Whether ratios are the natural way to compare the values."""
        return self.measure in ("mean_weight", "mean_edge_weight")

    @cached_property
    def discrete(self) -> Bools:
        """Whether the values have lumps that no count of edges accounts for."""
        if self.measure == "density":
            return np.asarray(self._some_pairs.max(axis=0) <= 1)
        return np.asarray(((self.edges == 0) & (self.pairs > 0)).any(axis=0))

    @cached_property
    def density(self) -> Floats:
        if self.scans is not None:
            return ratio((1 / self.scans) @ self.edges, (1 / self.scans) @ self.pairs)
        return ratio(self.edges.sum(axis=0), self.pairs.sum(axis=0))

    @cached_property
    def sparse(self) -> Bools:
        pairs = self._some_pairs
        fewest = pairs.min(axis=0, where=pairs > 0, initial=2**62)
        if self.measure == "density":
            return np.asarray(np.minimum(self.density, 1 - self.density) * fewest < SPARSE)
        return np.asarray((self.density * fewest < SPARSE) & (self.density < 1))

    @cached_property
    def noise(self) -> Floats | None:
        """What the chance placing of edges adds to the variance of each of `means`, up to a factor
        for each column. None if that is the same in every row."""
        if self.measure == "mean_edge_weight" or (
            not self.pairs.strides[0] and self.factors is None
        ):
            return None
        return ratio(1 if self.factors is None else self.factors[:, None], self.pairs)

    @property
    def least_dispersion(self) -> Floats:
        """That factor, where it is known."""
        density = self._scaled_density
        sparsest = density / (1 if self.factors is None else self.factors.max())
        return np.asarray(density * np.maximum(1 - sparsest, 0) * self.binomial)

    @property
    def binomial(self) -> bool:
        return self.measure == "density"

    @cached_property
    def bias(self) -> Floats | None:
        """The log of a mean over k edges runs low by about 1 / k."""
        if self.measure != "log_mean_weight" or self.noise is None:
            return None
        return ratio(self.noise, self._scaled_density)

    @property
    def _some_pairs(self) -> Array:
        """Those of one scan, since rescans may only repeat it."""
        if self.scans is not None:
            return np.asarray(self.pairs / self.scans[:, None])
        return self.pairs if self.pairs.strides[0] else self.pairs[:1]

    @property
    def _scaled_density(self) -> Floats:
        if self.factors is None:
            return self.density
        return ratio(self.edges.sum(axis=0), (1 / self.factors) @ self.pairs)


def stack(parts: Sequence[Array]) -> Array:
    """One above the other; a broadcast row if they all are the same one."""
    if len(parts) == 1:
        return parts[0]
    if all(not part.strides[0] and np.array_equal(part[0], parts[0][0]) for part in parts):
        return np.broadcast_to(parts[0][0], (sum(map(len, parts)), *parts[0].shape[1:]))
    return np.ascontiguousarray(np.concatenate(parts))
