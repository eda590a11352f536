"""How far a group's cells lie apart, and how well the data pins that down.

The spread is the root of sum w (B_cell - B)^2, with w each cell's share of the pairs. Its observed
square is a noncentral quadratic form, whose root is close to normal (Patnaik 1949).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Batch
from blockmotif.core.analyses.motif_test.subjects import centred, squared_scatter, sum_of_squares
from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.stats.contingency.tables import Tables

_NORMAL_DF = 1e9


@dataclass(frozen=True)
class Spread:
    level: Floats
    """The group's mean, B."""
    square: Floats
    """The observed squared spread."""
    noise: Floats
    """What chance adds to `square`, on average."""
    variances: Callable[[Floats, Floats], tuple[Floats, Floats]]
    """From a true spread and its slope in B: the noise's squared trace, and its variance along
    the direction in which the cells differ."""
    df: Floats
    half_step: Floats | float = 0
    """Half of what moving one edge does to the observed spread."""

    def expect(self, bound: Floats, slope: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the root of `square`, if the spread is `bound`."""
        squared_trace, along = self.variances(bound, slope)
        mean_square = bound**2 + self.noise
        variance = ratio(squared_trace / 2 + bound**2 * along, mean_square)
        return np.sqrt(np.maximum(mean_square - variance, 0)), np.sqrt(variance)


def spread_of_edges(tables: Tables) -> Spread:
    level, total = tables.density, tables.total_pairs
    shares, densities = ratio(tables.pairs, total), ratio(tables.edges, tables.pairs)
    square = (shares * (densities - level) ** 2).sum(axis=0)
    direction = ratio(densities - level, np.sqrt(square))
    unbiased = densities * (1 - densities) * ratio(tables.pairs, np.floor(tables.pairs - 1).clip(0))

    noise = ratio(((1 - shares) * unbiased).sum(axis=0), total)
    estimate = np.sqrt(np.maximum(square - noise, 0))

    def variances(bound: Floats, slope: Floats) -> tuple[Floats, Floats]:
        # Counts are skewed, so a cell's variance is the larger of that at the bound and halfway to
        # the data. A wide bound can reach past 0 or 1, where there would be none left.
        true = level + np.array([bound, (bound + estimate) / 2])[:, None] * direction
        each = np.maximum((true * (1 - true)).max(axis=0), level * (1 - level) / 4)
        each = ratio(each, total) * (shares > 0)
        mean = (shares * each).sum(axis=0)
        along = (shares * (direction - slope) ** 2 * each).sum(axis=0)
        return ((1 - 2 * shares) * each**2).sum(axis=0) + mean**2, np.where(square > 0, along, mean)

    half_step = ratio(np.maximum(np.ptp(direction * (shares > 0), axis=0), 2), 2 * total)
    return Spread(level, square, noise, variances, np.full(len(level), _NORMAL_DF), half_step)


def spread_of_subjects(batch: Batch) -> Spread:
    subjects, informative = np.maximum(batch.informative.sum(axis=0), 2), batch.informative
    if batch.present.all():
        (mean, residuals), levels = centred(batch.contrasts, informative), batch.levels
    else:
        mean, residuals, levels = _fit_incomplete(batch, subjects)
    residuals /= np.sqrt(subjects * (subjects - 1))
    level = (levels * informative).sum(axis=0) / subjects
    levels = (levels - level) * informative / np.sqrt(subjects * (subjects - 1))
    square, noise = (mean**2).sum(axis=0), sum_of_squares(residuals)
    projections = np.einsum("scg,cg->sg", residuals, ratio(mean, np.sqrt(square)))
    df = subjects - 1.0
    # Unbiased for normal noise (Bai and Saranadasa 1996).
    unbiased = ratio((squared_scatter(residuals) - noise**2 / df) * df**2, (df - 1) * (df + 2))
    squared_trace = np.where(df > 1, np.maximum(unbiased, noise**2 / (len(mean) - 1)), noise**2)
    squared_trace *= 1 if len(mean) == 2 else subjects / df

    def variances(bound: Floats, slope: Floats) -> tuple[Floats, Floats]:
        along = ((projections - slope * levels) ** 2).sum(axis=0)
        return squared_trace, np.where(square > 0, along, noise)

    return Spread(level, square, noise, variances, df)


def _fit_incomplete(batch: Batch, subjects: Floats) -> tuple[Floats, Floats, Floats]:
    """Least squares for value = subject's level + cell's contrast, where subjects lack cells.

    A subject's mean over the cells that it has absorbs part of their contrasts, so plain means
    would understate the spread. Returns the contrasts, each subject's influence, and the levels.
    """
    present, root = batch.present & batch.informative[:, None], np.sqrt(batch.shares)
    length = np.sqrt(np.einsum("scg,cg->sg", present, batch.shares))
    unit = ratio(present * root, length[:, None])
    # The normal equations' matrix is a diagonal less the sum of the units' outer products. A
    # singular value of 1 marks a shift that subjects' levels absorb in full.
    scale = ratio(1, np.sqrt(present.sum(axis=0)))
    basis, singular, _ = np.linalg.svd((unit * scale).T, full_matrices=False)
    gain = np.where(singular < 1 - 1e-9, ratio(singular**2, 1 - singular**2), -1)

    def solve(sides: Floats) -> Floats:
        scaled = (sides * scale).T
        found = (scaled + basis @ (gain[..., None] * (basis.mT @ scaled))).T * scale
        seen = root * (scale > 0)
        shift = ratio((found * seen).sum(axis=1, keepdims=True), (seen**2).sum(axis=0))
        return np.asarray(found - seen * shift)

    mean = solve(batch.contrasts.sum(axis=0, keepdims=True))[0]
    mean *= np.abs(mean) > 1e-12 * np.abs(batch.contrasts).max(axis=(0, 1))
    absorbed = np.einsum("scg,cg->sg", unit, mean)
    residuals = batch.contrasts - present * mean + unit * absorbed[:, None]
    return mean, solve(residuals) * subjects, batch.levels - ratio(absorbed, length)
