"""Design effects, by which a BIC allows for subjects who vary and for uneven degrees.

A cell's design effect is the variance of its density over what independent edges would give
(Kish 1965). Its edges and pairs divided by that are worth what a binomial takes them for (Rao and
Scott 1992). They still grow with the cohort, so the evidence against a false tie does too.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from blockmotif.core.arrays import Array, Floats, Ints, ratio, slices
from blockmotif.core.stats import Network

_BORROWED_DF, _NEIGHBOURS = 4, 15


def between_subjects(edges: Ints, pairs: Ints) -> Floats:
    """From counts by subject and cell. A subject's overall density scales all its cells alike,
    which says nothing against a tie, so it is taken out first."""
    total, possible = edges.sum(axis=0), pairs.sum(axis=0)
    density, squares = ratio(total, possible), np.zeros(len(total))
    for rows in slices(*edges.shape):
        expected = pairs[rows] * density
        scale = ratio(edges[rows].sum(axis=1), expected.sum(axis=1))
        squares += ((edges[rows] - scale[:, None] * expected) ** 2).sum(axis=0)
    df = np.maximum(np.count_nonzero(pairs, axis=0) - 1, 0)
    unfitted = 1 - total / max(total.sum(), 1)
    return _moderated(ratio(squares * (df + 1), df * unfitted), total, possible, df)


def between_nodes(network: Network) -> Floats:
    """For each of the network's cells, from its two-way cluster variance."""
    total, inside = network.means * network.pairs, network.source == network.target
    by_source, by_target = network.node_variances()
    variance = by_source + by_target * ~inside - network.variances * network.pairs
    df = np.minimum(network.sizes[network.source], network.sizes[network.target]) - 1
    return _moderated(variance, total, network.pairs, df)


def _moderated(variance: Floats, edges: Array, pairs: Array, df: Array) -> Floats:
    """Drawn toward the cells with about as many edges (Smyth 2004), and never under 1."""
    binomial = edges * (1 - ratio(edges, pairs))
    own, df = ratio(variance, binomial), np.where(binomial > 0, df, 0.0)
    order = np.argsort(edges, kind="stable")
    weighted, weight = uniform_filter1d(np.array([own * df, df])[:, order], _NEIGHBOURS)
    trend = np.empty(len(edges))
    trend[order] = ratio(weighted, np.where(weight > 1e-6, weight, 0))
    return np.asarray(np.maximum((df * own + _BORROWED_DF * trend) / (df + _BORROWED_DF), 1))
