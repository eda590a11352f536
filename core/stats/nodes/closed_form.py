"""The node test: an F-test of a group's cells, against a two-way cluster variance.

A pair's value is its cell's mean, plus an effect of each of its nodes, plus noise. So a cell's mean
has the variance of independent edges, plus var(effect) / n for the block of n nodes at each end
(Cameron, Gelbach and Miller 2011). With w each cell's share of its group's pairs,

    Q = sum w (cell's mean - group's mean)^2,    F = Q / E[Q].

For two cells, F is the square of Welch's t, with Satterthwaite's (1946) degrees of freedom. For
more, Q is taken as a shifted chi-square with its first three cumulants (Pearson 1959).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.stats.intervals import wilson_interval
from blockmotif.core.stats.local import LocalTests, Reference
from blockmotif.core.stats.nodes.network import Network
from blockmotif.core.stats.nodes.variance import node_effects
from blockmotif.core.stats.tails import critical_t, log_f_sf


@dataclass(frozen=True)
class NodeTest:
    """An entry for each group."""

    tests: LocalTests
    noise: Floats
    """E[Q] under the null."""
    design_effect: Floats
    """That, over what independent edges would give (Kish 1965)."""
    df_cells: Floats
    """In how many directions the noise lies, in effect."""
    df_nodes: Floats
    """How well the noise is known."""


def node_test(network: Network) -> NodeTest:
    """It leans on normal means, so on sparse cells take the larger of this and an exact test."""
    group, shares, pairs, by_group = network.group, network.shares, network.pairs, network.by_group
    cells, level = np.bincount(group), by_group(shares * network.means)
    square = by_group(shares * (network.means - level[group]) ** 2)
    square *= square > 1e-24 * level**2  # equal means may round apart

    # A small cell that misses the heavy edges or the hubs looks both low and steady. So each part
    # of the noise is the larger of the cells' own and the null's, which pools them.
    pooled = by_group(shares * network.variances * (1 - 1 / pairs)) + square
    pooled = ratio(pooled, 1 - 1 / by_group(pairs))
    means, variances = np.array([[network.means, level[group]], [network.variances, pooled[group]]])
    # Of two cells, one of these errs in each direction: both are taken halfway, as a log does.
    halfway = (cells[group] == 2) & (not network.signed)
    growth = np.where(halfway, ratio(means.mean(axis=0), means), 1)
    of_edges = shares * (1 - shares) * variances / pairs
    own, independent = by_group(of_edges[0]), np.max([*map(by_group, of_edges * growth)], axis=0)
    if network.binary:  # a mean fixes its variance, and the null fixes the means
        independent = by_group(of_edges[1])
    unshared = np.maximum(1 - ratio(network.edge_covariances(shares / pairs), own), 0)
    scales = variances if network.signed else (variances if network.binary else means) ** 2
    nodes = node_effects(network, of_edges[0], unshared, scales, growth**2)
    edge_noise = np.maximum(independent - own * (1 - unshared), independent * unshared)
    noise = edge_noise + nodes.noise

    error = by_group(of_edges.max(axis=0) ** 2 / np.maximum(pairs - 1, 1)) * unshared**2
    error *= not network.binary
    df_nodes = ratio((edge_noise + by_group(nodes.of_cells)) ** 2, nodes.error + error)
    df_nodes = np.minimum(np.where(df_nodes > 0, df_nodes, np.inf), by_group(pairs - 1))
    # The sums of the first three powers of the eigenvalues of the cells' covariance.
    first, second, third = (by_group((of_edges[1] + nodes.of_cells) ** r) for r in (1, 2, 3))
    second, third = second + nodes.overlap[0], third + nodes.overlap[1]
    third += 3 * first / cells * nodes.overlap[0]
    df_cells = np.maximum(ratio(first**2, second) * (cells - 1) / cells, 1)
    varying = np.clip(ratio(second**2, first * third), df_cells**-0.5, 1)  # the share not shifted

    statistic = ratio(square, noise)
    shifted, df = 1 + (statistic - 1) / varying, np.maximum(df_nodes * varying**2, 1)
    log_p = np.where(df_nodes > 0, log_f_sf(shifted, df_cells * varying**2, df), 0)
    tests = LocalTests.of(statistic, log_p, Reference.NODE).only(cells > 1)
    design_effect = np.where(noise > 0, ratio(noise, independent), 1)
    return NodeTest(tests, noise, design_effect, df_cells, np.maximum(df_nodes, 1))


def node_intervals(network: Network, test: NodeTest, *, alpha: float = 0.05) -> Floats:
    """For the size of each cell's mean, where values have one sign.

    A density gets Wilson's interval, on the fewer independent pairs that would vary as much (Korn
    and Graubard 1998). A mean weight gets a t-interval for its log.
    """
    group, means = network.group, np.abs(network.means)
    critical = critical_t(test.df_nodes, alpha)[group] ** 2
    if network.binary:
        inflation = np.maximum(test.design_effect[group], 1) * critical
        pairs = network.pairs * special.ndtri(alpha / 2) ** 2 / inflation
        return wilson_interval(means * pairs, pairs, alpha=alpha)
    reach = critical * test.design_effect[group] / network.pairs
    margin = np.minimum(ratio(np.sqrt(reach * network.variances), means), 100)
    # An empty cell has a Poisson's limit, in edges as heavy as its group's.
    heavy = ratio(network.by_group(network.variances + means**2), network.by_group(means))[group]
    high = np.where(means > 0, means * np.exp(margin), reach * heavy)
    return np.array([means, means * np.exp(-margin), high])
