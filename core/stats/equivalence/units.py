"""A group's spread and its noise, with the edge, the node or the subject as the unit."""

import numpy as np

from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.core.stats.equivalence.spread import Spread
from blockmotif.core.stats.rotation import inner_products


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
    return Spread(level, square, noise, variances, np.full(len(level), np.inf), half_step)


def spread_of_nodes(
    means: Floats, shares: Floats, noise: Floats, df_cells: Floats, df_nodes: Floats
) -> Spread:
    """The first two have shape (cells, groups), and the others are those of `node_test`."""
    level = (shares * means).sum(axis=0)

    def variances(bound: Floats, slope: Floats) -> tuple[Floats, Floats]:
        # The noise's own error moves the root as a third source of variance would.
        return noise**2 * (1 / df_cells + (df_cells > 1) / df_nodes), noise / df_cells * (
            1 + slope**2
        )

    return Spread(level, (shares * (means - level) ** 2).sum(axis=0), noise, variances, df_nodes)


def spread_of_subjects(values: Floats, shares: Floats, *, amounts: bool = False) -> Spread:
    """`values` has shape (subjects, cells, groups), and NaN is missing. `amounts` are never
    negative, and skewed."""
    present = ~np.isnan(values)
    informative, values = present.sum(axis=1) > 1, np.nan_to_num(values)
    subjects = np.maximum(informative.sum(axis=0), 2)
    levels = ratio(*(np.einsum("scg,cg->sg", each, shares) for each in (values, present)))
    contrasts = values - levels[:, None]
    contrasts *= (present & (np.abs(contrasts) > 1e-12 * np.abs(levels[:, None]))) * np.sqrt(shares)
    if present.all():
        mean = contrasts.mean(axis=0)
        residuals = contrasts - mean
    else:
        used = present & informative[:, None]
        mean, residuals, absorbed = _fit_incomplete(contrasts, used, shares)
        residuals, levels = residuals * subjects, levels - absorbed
    residuals /= np.sqrt(subjects * (subjects - 1))
    level = (levels * informative).sum(axis=0) / subjects
    levels = (levels - level) * informative / np.sqrt(subjects * (subjects - 1))
    square, noise = (mean**2).sum(axis=0), np.einsum("scg,scg->g", residuals, residuals)
    direction, df = ratio(mean, np.sqrt(square)), subjects - 1.0
    projections = np.einsum("scg,cg->sg", residuals, direction)
    # Unbiased for normal noise (Bai and Saranadasa 1996).
    scatter = (inner_products(residuals) ** 2).sum(axis=(1, 2))
    unbiased = ratio((scatter - noise**2 / df) * df**2, (df - 1) * (df + 2))
    squared_trace = np.where(df > 1, np.maximum(unbiased, noise**2 / (len(mean) - 1)), noise**2)
    squared_trace *= 1 if len(mean) == 2 else subjects / df

    def variances(bound: Floats, slope: Floats) -> tuple[Floats, Floats]:
        along = ((projections - slope * levels) ** 2).sum(axis=0)
        return squared_trace, np.where(square > 0, along, noise)

    def skews(slope: Floats) -> Floats:
        """A sample's own skewness runs low, so amounts also get that of log-normal cells."""
        along = projections - slope * levels
        own = ratio((along**3).sum(axis=0), (along**2).sum(axis=0) ** 1.5)
        if not amounts:
            return own[None]
        means = ratio(values.sum(axis=0), present.sum(axis=0))
        deviations = np.sqrt((present * (values - means) ** 2).sum(axis=0) / df)
        terms, cv = (
            (direction * np.sqrt(shares) - slope * shares) * deviations,
            ratio(deviations, means),
        )
        implied = ratio((terms**3 * cv * (3 + cv**2)).sum(axis=0), (terms**2).sum(axis=0) ** 1.5)
        return np.array([own, implied / np.sqrt(subjects)])

    return Spread(level, square, noise, variances, df, skews=skews)


def _fit_incomplete(
    contrasts: Floats, present: Bools, shares: Floats
) -> tuple[Floats, Floats, Floats]:
    """Least squares for value = subject's level + cell's contrast, where subjects lack cells.

    A subject's mean over the cells that it has absorbs part of their contrasts, so plain means
    would understate the spread. Returns the contrasts, each subject's influence, and that part.
    """
    root, length = np.sqrt(shares), np.sqrt(np.einsum("scg,cg->sg", present, shares))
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

    mean = solve(contrasts.sum(axis=0, keepdims=True))[0]
    mean *= np.abs(mean) > 1e-12 * np.abs(contrasts).max(axis=(0, 1))
    absorbed = np.einsum("scg,cg->sg", unit, mean)
    residuals = contrasts - present * mean + unit * absorbed[:, None]
    return mean, solve(residuals), ratio(absorbed, length)
