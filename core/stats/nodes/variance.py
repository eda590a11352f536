"""What nodes add to the variance of cells' means: a two-way cluster variance, moderated."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Floats, Ints, ratio
from blockmotif.core.stats.nodes.network import Network

_BORROWED_DF = 4  # what the spread of nodes in the whole graph counts for in one block


@dataclass(frozen=True)
class NodeEffects:
    noise: Floats
    """What they add to each group's E[Q]."""
    error: Floats
    """Half the sampling variance of that."""
    of_cells: Floats
    """Each cell's part, at the larger of its own spread and the graph's."""
    overlap: Floats
    """For each group, the sums over blocks of s^2 and s^3, where s is the size of the covariance
    between the cells that share the block, if a node's effects on them go together."""


class _Partition:
    """Entries that have one key."""

    def __init__(self, keys: Ints) -> None:
        self.keys, self.index = np.unique(keys, return_inverse=True)

    def sum(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.index.ravel(), values.ravel()), float)


def node_effects(
    network: Network, of_edges: Floats, unshared: Floats, scales: Floats, growth: Floats
) -> NodeEffects:
    """var(effect) = spread x scale. A spread is estimated for each group and kind of block, from
    what nodes vary beyond their edges' noise, and drawn toward the whole graph's (Smyth 2004).

    `of_edges` is each cell's part of E[Q] if edges are independent, and `unshared` each group's
    share of that which homologues do not have in common. `scales` has a row at the cells' own
    means and one at the null's, and `growth` takes those to where the variance is wanted.
    """
    block, blocks = np.stack([network.source, network.target]), len(network.kind)
    inside, n = block[0] == block[1], network.sizes[block]
    ends = np.stack([1 + inside, 1 - inside])  # inside a block, a node is at both ends at once
    design = network.shares * (1 - network.shares) * ends**2 / n
    # A node's effect stands out from noise only so far as it has several partners.
    partners = network.pairs / n / (1 + (inside & network.directed))
    visible = design * (n > 1) * (1 - 1 / np.maximum(partners, 1))
    places = _Partition(network.group * blocks + block)
    place_group, place_block = np.divmod(places.keys, blocks)
    rows = _Partition(place_group * blocks + network.kind[place_block])
    group, kind = np.divmod(rows.keys, blocks)

    def by_row(of_ends: Floats) -> Floats:
        return rows.sum(places.sum(of_ends))

    coefficients = network.shares / network.pairs * np.sqrt(1 + inside / np.maximum(n[0] - 2, 1))
    seen = network.node_variances() * (ends > 0) * coefficients**2 * (1 / network.shares - 1)
    by_chance = of_edges * ends * (n > 1 + inside)
    expected, shown = by_row(by_chance) * unshared[group], by_row(visible * scales[0])
    excess = by_row(seen) - expected
    if network.pair is not None or len(places.keys) < (ends > 0).sum():
        excess -= network.node_covariances(coefficients)[kind, group]
    spread = ratio(excess, shown)

    weights = places.sum(design * (visible > 0))
    df = rows.sum(weights**2 / np.maximum(network.sizes[place_block] - 1, 1))
    df = ratio(rows.sum(weights) ** 2, df) * (shown > 0) * _unpaired_share(network)[kind]
    precision = df * ratio(shown, expected + shown) ** 2
    common = max(float(ratio(precision @ spread, precision.sum())), 0)
    moderated = (df * spread + _BORROWED_DF * common) / (df + _BORROWED_DF)

    wanted = design * (scales * growth)[:, None]
    noises = [np.bincount(group, a * by_row(b)) for a in (spread, moderated) for b in wanted]
    of_ends = np.maximum(spread, common)[rows.index[places.index]] * wanted.max(axis=0)
    whole = places.sum(of_ends)
    together = np.sqrt(np.maximum(1 - ratio(places.sum(of_ends**2), whole**2), 0))
    together *= np.maximum(whole, places.sum(seen - by_chance))
    if network.pair is not None:  # homologues vary as one
        together, place_group = rows.sum(together), group
    return NodeEffects(
        noise=np.maximum(np.max(noises, axis=0), 0),
        error=np.asarray(np.bincount(group, rows.sum(whole) ** 2 / (df + _BORROWED_DF)), float),
        of_cells=of_ends.sum(axis=0),
        overlap=np.array([np.bincount(place_group, together**power) for power in (2, 3)]),
    )


def _unpaired_share(network: Network) -> Floats:
    """For each kind, the degrees of freedom that are left a node: k homologues give k - 1."""
    kind, blocks = network.kind[network.block], len(network.kind)
    if network.pair is None:
        return np.ones(blocks)
    copies = np.bincount(network.kind, network.sizes > 0)[kind]
    lost = np.bincount(kind, (network.pair >= 0) / copies, blocks)
    return 1 - ratio(lost, np.bincount(kind, minlength=blocks))
