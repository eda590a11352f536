"""Put the subjects of two sides on side a's scale, so that the null is "equal means"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from blockmotif.core.analyses.cohorts.readings import Readings
from blockmotif.core.analyses.comparison import ratio_of
from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.sliced import cell_slices
from blockmotif.core.stats.design import mean_of_present
from blockmotif.schema.analysis import Measure
from blockmotif.schema.errors import InputError


@dataclass(frozen=True)
class Scaling:
    """An estimated scale also takes out each subject's own overall level. That allows for the
    estimate's error, and keeps subjects who are denser everywhere from hiding a local difference.
    """

    scale: float
    in_a: Bools
    factors: Floats
    excess: Floats | None = None
    """Each row's level over its side's, less 1."""

    def apply(self, readings: Readings) -> Readings:
        means = readings.means * self.factors[:, None]
        if self.excess is not None:
            # The delta method. Dividing by each level would bias the noisier side.
            for side in (self.in_a, ~self.in_a):
                means[side] -= np.outer(self.excess[side], mean_of_present(means[side]))
        return replace(readings, means=means, factors=self.factors)


def scaling_of(sides: Sequence[Counts], measure: Measure, scale: str | float) -> Scaling | None:
    if scale in ("none", 1):
        return None
    in_a = np.repeat([True, False], [len(side.names) for side in sides])
    if not isinstance(scale, str):
        return Scaling(scale, in_a, np.where(in_a, 1, scale))
    levels = _levels(sides, measure, in_a, common=scale == "fit")
    if not levels.any():
        return None  # there is nothing to test
    if measure == "log_mean_weight":
        ratio_of(levels[in_a].min(), levels[~in_a].min())
        a, b = (np.exp(np.log(levels[side]).mean()) for side in (in_a, ~in_a))
        return Scaling(ratio_of(a, b), in_a, a / levels)
    a, b = levels[in_a].mean(), levels[~in_a].mean()
    c = ratio_of(a, b)
    return Scaling(c, in_a, np.where(in_a, 1, c), levels / np.where(in_a, a, b) - 1)


def _levels(sides: Sequence[Counts], measure: Measure, in_a: Bools, *, common: bool) -> Floats:
    """`common` weights every subject's cells alike, so that block sizes cannot matter."""
    total, weight = np.zeros((2, len(in_a)))
    for cells in cell_slices((len(in_a), sides[0].edges.shape[1])):
        read = Readings.of(sides, cells, measure)
        weights = np.where(np.isnan(read.means), 0, read.pairs)
        if common:
            n, m = weights[in_a].mean(axis=0), weights[~in_a].mean(axis=0)
            weights = np.broadcast_to(ratio(n * m, n + m) * weights.all(axis=0), weights.shape)
        total += np.nansum(read.means * weights, axis=1)
        weight += weights.sum(axis=1)
    if common and not weight.any():
        raise InputError(
            "No cell has a value in every subject, so no scale can be fitted. "
            'Use `scale: "density"`.'
        )
    return ratio(total, weight)
