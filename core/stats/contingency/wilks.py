"""The likelihood ratio's distribution under a tie, where chi-square cannot be trusted.

Everything is conditional on each table's total, which removes the unknown probability.
"""

import numpy as np
from numpy.typing import ArrayLike

from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.stats.contingency.enumeration import exact_cumulants, exact_log_p
from blockmotif.core.stats.contingency.fourier import fourier_cumulants
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.core.stats.exact import log_exact_p
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.tails import log_chi2_sf, log_moment_tail, log_normal_p

_DENSE = 10  # expected edges in every cell, from which a series gives the cumulants
_STEPS = 70  # more are needed at a density of 1/2, where the steps of every total line up


def wilks_test(edges: ArrayLike, pairs: ArrayLike) -> LocalTests:
    """The likelihood-ratio test that k cells have one density (Wilks 1938).

    G = 2 sum pairs KL(cell's density, table's density), and chi-square with k - 1 degrees of
    freedom gives `log_p_asymptotic`. Arguments broadcast to (..., cells, tables). A table with one
    cell, no edges or every edge is not tested.
    """
    tables = Tables(*np.array(np.broadcast_arrays(edges, pairs), float))
    return with_statistic(tables, table_tail(tables))


def with_statistic(tables: Tables, tail: LocalTests) -> LocalTests:
    """The p-values of `tail`, beside the statistic of `tables` and its chi-square p-value."""
    asymptotic, which = np.full(tables.df.shape, np.nan), tables.testable
    asymptotic[which] = log_chi2_sf(tables.statistic[which], tables.df[which])
    return LocalTests(
        np.where(which, tables.statistic, np.nan), tail.log_p, asymptotic, tail.reference
    )


def table_tail(tables: Tables, terms: Floats | None = None) -> LocalTests:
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
    tests = LocalTests.of(np.nan, np.where(tables.testable, 0, np.nan), Reference.EXACT)
    tests.log_p[varies] = found
    tests.reference[varies] = np.where(left, Reference.MOMENTS, Reference.EXACT)
    return tests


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


def summed_tail(summed: Floats) -> LocalTests:
    """For a sum of independent statistics, from the sum of their `summands`."""
    excess, variance, third, coarse_variance = summed
    # A second edge in a cell raises the statistic by 4 log 2 or more: step back by half of that.
    step = np.maximum(4 * np.log(2), ratio(third, variance)) * ratio(coarse_variance, variance)
    log_p = log_moment_tail(excess - step / 2, variance, np.maximum(third, variance))
    # Far out, a table's chance falls as exp(-statistic / 2), which a fitted curve can outrun.
    log_p = np.maximum(log_p, log_normal_p(np.sqrt(np.maximum(excess, 0) + 1)))
    varies = variance > 1e-7
    reference = np.where(varies, Reference.MOMENTS, Reference.EXACT)
    return LocalTests.of(np.nan, np.where(varies, log_p, 0), reference)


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
