"""The description length of a degree-corrected SBM, in nats.

Peixoto (2017), "Nonparametric Bayesian inference of the microcanonical stochastic block model",
with its flat prior on edge counts and its prior on degrees through their histogram.
"""

from typing import Any

import numpy as np
from scipy.special import gammaln, spence, xlogy

from blockmotif.core.arrays import Floats
from blockmotif.core.discovery.network import Network

# Szekeres's formula is implicit in v, so it is tabulated against u = parts / sqrt(total).
_V = np.geomspace(1e-5, 1e5, 4000)
_U = _V / np.sqrt(spence(np.exp(-_V)))
_F = np.log(_V / (_U * 2**1.5 * np.pi)) - np.log(-np.expm1(-_V) - np.exp(-_V) * _U**2 / 2) / 2
_G = 2 * _V / _U - _U * np.log(-np.expm1(-_V))


def log_factorial(x: Any) -> Floats:
    return np.asarray(gammaln(x + 1))


def log_choose(n: Any, k: Any) -> Floats:
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k)


def log_partitions(total: Floats, parts: Any) -> Floats:
    """The ways to write `total` as a sum of at most so many parts (Szekeres 1953)."""
    total = np.maximum(total, 1)
    parts = np.clip(parts, 1, total)
    u = np.log(parts / np.sqrt(total))
    many = np.interp(u, np.log(_U), _F) + np.sqrt(total) * np.interp(u, np.log(_U), _G)
    few = log_choose(total - 1, parts - 1) - log_factorial(parts)
    return np.where(parts**4 <= total, np.maximum(few, 0), many - np.log(total))


def block_length(totals: Floats, sizes: Any) -> Floats:
    """What depends on a block's size and its degree totals, which are by direction."""
    stubs = log_factorial(totals).sum(axis=-1)
    histograms = log_partitions(totals, sizes[..., None]).sum(axis=-1)
    # The orders of the nodes, once for each direction, less once in the prior on partitions.
    return np.asarray(stubs + histograms + (totals.shape[-1] - 1) * log_factorial(sizes))


def cell_length(network: Network, cells: Floats) -> float:
    """From edges by block, layer and block. An undirected edge counts twice in a block's own."""
    sent = cells[:, : network.channels]
    if network.directed:
        return -float(log_factorial(sent).sum())
    own = np.einsum("rcr->rc", sent)
    between = (log_factorial(sent).sum() - log_factorial(own).sum()) / 2
    return -float(between + (log_factorial(own / 2) + own / 2 * np.log(2)).sum())


def count_length(network: Network, blocks: int) -> float:
    """What depends only on the number of blocks."""
    cells = network.channels * (blocks**2 if network.directed else blocks * (blocks + 1) // 2)
    edges = network.degree.sum() / 2
    return float(log_choose(cells + edges - 1, edges) + log_choose(len(network) - 1, blocks - 1))


def fixed_length(network: Network) -> float:
    """What no choice of blocks changes. Groups are known, so they cost nothing to state."""
    length = log_factorial(len(network)) + np.log(len(network))
    length += log_factorial(network.count).sum() - log_factorial(network.degree).sum()
    sizes = np.bincount(network.group - network.side)
    return float(length + xlogy(sizes, sizes / len(network)).sum())
