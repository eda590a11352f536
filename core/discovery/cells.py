"""Square tables of edges and pairs between blocks, worth what they say when degrees are uneven."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Floats, Ints, ratio
from blockmotif.core.discovery.network import sum_by
from blockmotif.core.discovery.state import State


@dataclass(frozen=True)
class Cells:
    """Both tables are symmetric if the graph is undirected. A cell with no pairs says nothing."""

    edges: Floats
    pairs: Floats
    directed: bool

    @classmethod
    def of(cls, state: State) -> "Cells":
        """Of tied blocks, the cells inside the groups, summed. Counts are divided by their design
        effect: a block's mean propensity is itself a sample, and it scales a whole row."""
        network, blocks = state.network, len(state)
        sizes = sum_by(state.block, np.eye(network.sides)[network.side], blocks)
        twice = 1 + np.eye(blocks) * (not network.directed)
        edges = state.cells[:, 0].clip(0) / twice
        pairs = (sizes @ sizes.T - np.diag(state.sizes)) / twice
        total = state.totals
        squares = sum_by(state.block, network.degree * (network.degree - 1), blocks)
        spread = (squares / np.maximum(total, 1) ** 2 - 1 / state.sizes[:, None]).clip(0)
        effect = 1 + edges * twice * np.add.outer(spread[:, 0], spread[:, -1])
        return cls(edges / effect, pairs / effect, network.directed)

    def __len__(self) -> int:
        return len(self.edges)

    def __getitem__(self, blocks: Ints) -> "Cells":
        among = np.ix_(blocks, blocks)
        return Cells(self.edges[among], self.pairs[among], self.directed)

    @property
    def density(self) -> Floats:
        return np.nan_to_num(ratio(self.edges, self.pairs))

    def summed(self, parent: Ints, parents: int) -> "Cells":
        edges, pairs = (
            sum_by(parent, sum_by(parent, each, parents).T, parents).T
            for each in (self.edges, self.pairs)
        )
        return Cells(edges, pairs, self.directed)

    def between(self, parent: Ints) -> "Cells":
        """The cells between different parents."""
        summed = self.summed(parent, int(parent.max()) + 1)
        apart = 1 - np.eye(len(summed))
        return Cells(summed.edges * apart, summed.pairs * apart, self.directed)
