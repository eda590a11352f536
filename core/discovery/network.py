"""A graph as the search sees it: each node's links, in layers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from blockmotif.core.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Network:
    """Blocks refine `group`. If `tied`, the groups are copies: they share their blocks' numbers
    and rates, with one set of rates inside a group and another between groups."""

    source: Array
    target: Array
    count: Floats
    """Of edges between the two nodes: 1 in a single graph."""
    directed: bool
    group: Ints
    tied: bool = False

    def __len__(self) -> int:
        return len(self.group)

    @cached_property
    def groups(self) -> int:
        return int(self.group.max()) + 1

    @property
    def directions(self) -> int:
        return 1 + self.directed

    @property
    def channels(self) -> int:
        return 1 + self.tied

    @property
    def layers(self) -> int:
        """Edges sent, by channel; then, if directed, edges received."""
        return self.directions * self.channels

    @cached_property
    def side(self) -> Ints:
        """Which copy of its block each node is in."""
        return self.group * self.tied

    @property
    def sides(self) -> int:
        return self.groups if self.tied else 1

    @cached_property
    def links(self) -> csr_array:
        """A row for each node,, a column for each layer and node. An edge stands at both ends."""
        channel = self.side[self.source] != self.side[self.target]
        back = channel + self.directed * self.channels
        rows = np.concatenate([self.source, self.target])
        columns = np.concatenate(
            [channel * len(self) + self.target, back * len(self) + self.source]
        )
        ends = rows.astype(np.int32), columns.astype(np.int32)
        return csr_array((np.tile(self.count, 2), ends), shape=(len(self), self.layers * len(self)))

    @cached_property
    def degree(self) -> Floats:
        """By node and direction."""
        sent, received = (np.bincount(e, self.count, len(self)) for e in (self.source, self.target))
        return np.column_stack([sent, received] if self.directed else [sent + received])

    @cached_property
    def degree_class(self) -> Ints:
        """By node and direction: a number for each distinct degree in each direction."""
        keys = self.degree.round() * self.directions + np.arange(self.directions)
        return np.unique(keys, return_inverse=True)[1].reshape(keys.shape)

    def profiles(self, block: Ints, blocks: int, nodes: Ints | None = None) -> csr_array:
        """Some nodes' edges, by layer and block."""
        column = (np.arange(self.layers)[:, None] * blocks + block).ravel().astype(np.int32)
        rows = np.arange(len(column) + 1, dtype=np.int32)
        member = csr_array(
            (np.ones(len(column)), column, rows), (len(column), self.layers * blocks)
        )
        return (self.links if nodes is None else self.links[nodes]) @ member


def sum_by(key: Array, values: Array, count: int) -> Floats:
    """Sum the rows of `values` that share a key."""
    rows = np.arange(len(key))
    return np.asarray(csr_array((np.ones(len(key)), (key, rows)), (count, len(key))) @ values)
