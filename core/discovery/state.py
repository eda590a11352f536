"""A partition of a network into blocks, with the counts that its description length needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.discovery.length import (
    block_length,
    cell_length,
    count_length,
    fixed_length,
    log_factorial,
)
from blockmotif.core.discovery.network import Network, sum_by
from blockmotif.core.discovery.sides import Sides


@dataclass(frozen=True)
class State:
    network: Network
    block: Ints
    """Of each node. No block is empty."""
    cells: Floats
    """Edges by block, layer and block."""

    @classmethod
    def of(cls, network: Network, labels: Ints) -> "State":
        block = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        blocks = int(block.max()) + 1
        channel = network.side[network.source] != network.side[network.target]
        place = (block[network.source] * network.layers + channel) * blocks + block[network.target]
        sent = np.bincount(place, network.count, blocks * network.layers * blocks)
        return cls(network, block, _at_both_ends(network, sent, blocks))

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.block)

    @cached_property
    def totals(self) -> Floats:
        """Summed degrees by block and direction."""
        by_direction = self.cells.reshape(len(self), self.network.directions, -1)
        return np.asarray(by_direction.sum(axis=2).clip(0))

    @cached_property
    def sides(self) -> Sides | None:
        network = self.network
        if not network.tied:
            return None
        totals = sum_by(self.copy, network.degree, len(self) * network.sides)
        return Sides.of(self.cells, totals.reshape(len(self), network.sides, -1))

    @property
    def copy(self) -> Ints:
        """For each node, a number for its block on its own side."""
        return self.block * self.network.sides + self.network.side

    @cached_property
    def histogram(self) -> Ints:
        """Nodes by degree class and block."""
        classes = int(self.network.degree_class.max()) + 1
        place = self.network.degree_class * len(self) + self.block[:, None]
        return np.bincount(place.ravel(), minlength=classes * len(self)).reshape(classes, -1)

    @cached_property
    def family(self) -> Ints:
        """Blocks trade nodes only within a family: a group, or all groups if they are tied."""
        family = np.zeros(len(self), np.int64)
        family[self.block] = self.network.group - self.network.side
        return family

    @cached_property
    def length(self) -> float:
        """The description length, less `fixed_length`."""
        degrees = log_factorial(self.histogram[self.histogram > 1]).sum()
        blocks = block_length(self.totals, self.sizes).sum() - degrees
        cells = cell_length(self.network, self.cells)
        cells += np.vdot(self.cells, self.sides.log_share) / 2 if self.sides else 0
        return float(blocks + cells + count_length(self.network, len(self)))

    @property
    def description_length(self) -> float:
        return self.length + fixed_length(self.network)

    def moved(self, nodes: Ints, to: Ints) -> "State":
        """Costs only as much as those nodes' edges."""
        network, block = self.network, self.block.copy()
        block[nodes] = to
        nodes = nodes[to != self.block[nodes]]
        links = network.links[nodes]
        layer, other = np.divmod(links.indices, len(network))
        # An edge between two nodes that both move is met twice.
        count = np.where(block[other] == self.block[other], links.data, links.data / 2)
        degree, column = np.diff(links.indptr), layer * len(self)
        after, before = (
            np.bincount(
                (each[nodes] * self.cells[0].size).repeat(degree) + column + each[other],
                count,
                self.cells.size,
            )
            for each in (block, self.block)
        )
        change = _at_both_ends(network, after - before, len(self))
        return State(network, block, np.add(self.cells, change))

    def merged(self, into: Ints) -> "State":
        """`into` gives each block the label of the block that it becomes part of."""
        kept, into = np.unique(into, return_inverse=True)
        cells = self.cells
        for _ in range(2):
            rows = sum_by(into, cells.reshape(len(cells), -1), len(kept))
            cells = rows.reshape(len(kept), *cells.shape[1:]).T
        return State(self.network, into[self.block], np.ascontiguousarray(cells))


def _at_both_ends(network: Network, flat: Array, blocks: int) -> Floats:
    cells = flat.reshape(blocks, network.layers, blocks)
    return cells + np.roll(cells.T, network.channels, axis=1)
