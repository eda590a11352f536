"""The likelihood ratio's distribution under a tie, where chi-square cannot be trusted.

Everything is conditional on each table's total, which removes the unknown probability.
"""

import numpy as np

from blockmotif.core.analyses.motif_test.enumeration import exact_cumulants, exact_log_p
from blockmotif.core.analyses.motif_test.fourier import fourier_cumulants
from blockmotif.core.analyses.motif_test.references import EXACT, MOMENTS, Tail, log_moment_tail
from blockmotif.core.analyses.motif_test.tables import Tables, ratio
from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.stats import log_exact_p, log_normal_p

_DENSE = 10  # expected edges in every cell, from which a series gives the cumulants
_STEPS = 70  # more are needed at a density of 1/2, where the steps of every total line up


def table_tail(tables: Tables, terms: Floats | None = None) -> Tail:
    """Exact where the outcomes are few, else from three cumulants. NaN if not testable.

    `terms` are the tables' `summands`, if they are at hand.
    """
    varies = _varies(tables)
    some = tables.pick(varies).by_rarer_outcome()
    found = np.full(len(some.density), np.nan)
    sparse = _least_expected(some) < _DENSE + _STEPS * some.density
    found[sparse] = exact_log_p(some.pick(sparse))
    if len(some.pairs) == 2 and (far := sparse & np.isnan(found)).any():
        edges, pairs = some.edges[:, far], some.pairs[:, far]
        found[far] = log_exact_p(edges[0], pairs[0], edges[1], pairs[1])
    left = np.isnan(found)
    terms = summands(some.pick(left)) if terms is None else terms[:, varies][:, left]
    found[left] = summed_tail(terms).log_p
    log_p, reference = np.where(tables.testable, 0, np.nan), np.full(varies.shape, EXACT, np.int8)
    log_p[varies], reference[varies] = found, np.where(left, MOMENTS, EXACT)
    return Tail(log_p, reference)


def summands(tables: Tables) -> Floats:
    """Four rows that add over independent tables, for `summed_tail`.

    They are the statistic less its mean, its variance, its third cumulant, and the variance again
    times the table's coarseness: near 1 if few cells hold an edge, and near 0 if all do.
    """
    varies = _varies(tables)
    rows = np.zeros((4, *varies.shape))
    if not varies.any():
        return rows
    some = tables.pick(varies).by_rarer_outcome()
    cumulants, sparse = _series_cumulants(some), _least_expected(some) < _DENSE
    cumulants[:, sparse] = exact_cumulants(some.pick(sparse))
    left = np.isnan(cumulants[0])
    cumulants[:, left] = fourier_cumulants(some.pick(left))
    mean, variance, third = cumulants
    coarseness = np.exp(-some.total_edges / (some.df + 1))
    rows[:, varies] = tables.statistic[varies] - mean, variance, third, variance * coarseness
    return rows


def summed_tail(summed: Floats) -> Tail:
    excess, variance, third, coarse_variance = summed
    # A second edge in a cell raises the statistic by 4 log 2 or more: step back by half of that.
    step = np.maximum(4 * np.log(2), ratio(third, variance)) * ratio(coarse_variance, variance)
    log_p = log_moment_tail(excess - step / 2, variance, np.maximum(third, variance))
    # Far out, a table's chance falls as exp(-statistic / 2), which a fitted curve can outrun.
    log_p = np.maximum(log_p, log_normal_p(np.sqrt(np.maximum(excess, 0) + 1)))
    varies = variance > 1e-7
    return Tail(np.where(varies, log_p, 0), np.where(varies, MOMENTS, EXACT))


def _varies(tables: Tables) -> Bools:
    """Among cells of one pair, every outcome has the same statistic."""
    return np.asarray(tables.testable & (tables.most_pairs > 1))


def _least_expected(tables: Tables) -> Floats:
    return np.asarray(np.where(tables.pairs > 0, tables.expected, np.inf).min(axis=0))


def _series_cumulants(tables: Tables) -> Floats:
    """Those of a scaled chi-square, with Williams's (1976) mean and the next term of its series."""
    p, q, inverse = tables.density, 1 - tables.density, ratio(1, tables.pairs)
    first = (1 / (p * q) - 1) * (inverse.sum(axis=0) - 1 / tables.total_pairs)
    second = (q / p**2 + p / q**2) * ((inverse**2).sum(axis=0) - 1 / tables.total_pairs**2)
    scale = 1 + (first + second) / (6 * tables.df)
    return np.asarray(np.array([scale, 2 * scale**2, 8 * scale**2 * scale]) * tables.df)
