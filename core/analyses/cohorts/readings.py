"""A value for each row and column, and what is known of the counts behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Array, Bools, Floats, Ints, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import log_of_means, means_of
from blockmotif.core.graphs.sliced import of_cells
from blockmotif.core.stats import Design, LocalTests, Reference, Regression, linear_test
from blockmotif.core.stats.score import quasi_score_test
from blockmotif.schema.analysis import Measure

SPARSE = 10  # edges, or for densities non-edges, that a subject can expect in the cell
_BIAS = 0.1  # in standard errors; it raises a level of 0.05 to 0.051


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

    @classmethod
    def of(cls, sides: Sequence[Counts], cells: Ints | slice, measure: Measure) -> "Readings":
        edges, pairs = (
            stack([of_cells(getattr(x, of), cells) for x in sides]) for of in ("edges", "pairs")
        )
        weights = None
        if measure != "density":
            weights = stack([of_cells(x.weights, cells) for x in sides if x.weights is not None])
        return cls(measure, edges, pairs, means_of(edges, pairs, weights, measure))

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
        if self.measure == "density":
            return self.sparse
        return np.asarray(((self.edges == 0) & (self.pairs > 0)).any(axis=0))

    @cached_property
    def density(self) -> Floats:
        return ratio(self.edges.sum(axis=0), self.pairs.sum(axis=0))

    @cached_property
    def sparse(self) -> Bools:
        pairs = self.pairs[:1] if not self.pairs.strides[0] else self.pairs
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
    def least_dispersion(self) -> Floats | float:
        """That factor, where it is known."""
        return self._scaled_density * (1 - self.density) if self.measure == "density" else 0

    @cached_property
    def bias(self) -> Floats | None:
        """The log of a mean over k edges runs low by about 1 / k."""
        if self.measure != "log_mean_weight" or self.noise is None:
            return None
        return ratio(self.noise, self._scaled_density)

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


def regress(
    readings: Readings, design: Design, *, permute: bool = True
) -> tuple[Regression, Floats]:
    """The default test of each column, and the least log p-value that its counts allow."""
    found = linear_test(
        readings.values,
        design,
        ratios=readings.amounts,
        discrete=readings.discrete,
        permute=permute,
    )
    least = _by_counts(readings, design, found)
    found.tests[:] = found.tests.at_least(least, Reference.COUNTS)
    return found, least


def _by_counts(readings: Readings, design: Design, found: Regression) -> Floats:
    """Subjects who differ in pairs are not exchangeable, and few edges cannot show their own
    spread. There the difference must also pass a test that knows how counts vary."""
    least = np.full(len(found.estimate), np.nan)
    noise, model = readings.noise, design.model()
    if noise is None or not model.estimable:
        return least
    unlike = noise.max(axis=0) > (1 + 1e-9) * noise.min(axis=0, where=noise > 0, initial=np.inf)
    if (scored := unlike & (readings.sparse | model.lone) & found.tests.tested).any():
        dispersion = np.broadcast_to(readings.least_dispersion, len(least))[scored]
        means = readings.means[:, scored]
        least[scored] = quasi_score_test(
            means, noise[:, scored], design, least_dispersion=dispersion
        )
    if readings.bias is not None:
        shift = np.linalg.norm(model.x.T @ model.rows_of(readings.bias), axis=0)
        error = found.error * np.abs(model.x[:, 0] @ model.tested[:, 0])
        if (biased := (shift > _BIAS * error) & found.tests.tested).any():
            plain: LocalTests = linear_test(readings.means[:, biased], design, permute=False).tests
            least[biased] = np.fmax(least[biased], plain.log_p)
    return least
