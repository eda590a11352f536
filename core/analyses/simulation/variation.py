"""Variation between subjects, fitted to a user's own cohort."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model


@dataclass(frozen=True)
class FittedVariation:
    """A subject's group is beta about the cohort's, and its cells are beta about that.

    Both spreads are intraclass correlations: a variance over p (1 - p), beyond binomial noise.
    """

    group: Ints
    shared: Floats
    """For each group: the spread that its cells have in common."""
    own: Floats
    """For each group: the spread of each cell alone."""

    def draw(self, tied: Floats, planted: Floats, rows: int, rng: np.random.Generator) -> Floats:
        by_group = np.zeros(len(self.shared))
        by_group[self.group[self.group >= 0]] = tied[self.group >= 0]
        shared = _beta(np.tile(by_group, (rows, 1)), self.shared, rng)[:, self.group]
        # A change closes part of the gap to 0 or to 1, so its mean survives without clipping.
        bound = planted > tied
        gap = bound - tied
        closed = np.divide(planted - tied, gap, out=np.zeros_like(tied), where=gap != 0)
        means = (shared + closed * (bound - shared)) * (self.group >= 0)
        return _beta(means, self.own[self.group], rng)


def _beta(means: Floats, correlation: Floats, rng: np.random.Generator) -> Floats:
    varies = (correlation > 0) & (means > 0) & (means < 1)
    concentration = 1 / np.broadcast_to(correlation, means.shape)[varies] - 1
    drawn = means.clip(0, 1)
    drawn[varies] = rng.beta(means[varies] * concentration, (1 - means[varies]) * concentration)
    return drawn


def fit_variation(counts: Counts, model: Model) -> FittedVariation:
    """By moments, about each cell's own mean, so that a real asymmetry does not count as noise."""
    cells, starts = model.cells_by_group()
    edges, pairs = counts.edges[:, cells], counts.pairs[:, cells]
    seen = (pairs > 0) & ((pairs > 0).sum(axis=0) > 1)
    mean = edges.sum(axis=0) / pairs.sum(axis=0).clip(min=1)
    rows = seen.sum(axis=0)
    per_pair = 1 / pairs.clip(min=1)
    residual = (edges * per_pair - mean) * seen * np.sqrt(rows / (rows - 1).clip(min=1))
    bernoulli = mean * (1 - mean) * seen

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values.sum(axis=0), starts)

    def products(values: Floats) -> Floats:
        """Summed over all pairs of different cells in a group."""
        squared_sums: Floats = (np.add.reduceat(values, starts, axis=1) ** 2).sum(axis=0)
        return squared_sums - total(values**2)

    shared = _ratio(products(residual), products(np.sqrt(bernoulli)), total(bernoulli), 0.0)
    excess = total(residual**2 - bernoulli * per_pair)
    both = _ratio(excess, total(bernoulli * (1 - per_pair)), total(bernoulli), shared)
    clipped = shared.clip(0, 0.999)
    return FittedVariation(model.group, clipped, ((both - shared) / (1 - clipped)).clip(0, 0.999))


def _ratio(top: Floats, bottom: Floats, scale: Floats, otherwise: Floats | float) -> Floats:
    known = bottom > 1e-9 * scale  # more than rounding error
    return np.where(known, top / np.where(known, bottom, 1), otherwise)
