"""The nodes to shuffle, each with its rates of connection to every block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from blockmotif.core.arrays import Bools, Floats, Ints
from blockmotif.core.context import Context, require_memory
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.errors import InputError


@dataclass(frozen=True)
class Nodes:
    """Sorted by block, then by pair. Two sides stand as one graph with no edges between them."""

    block: Ints
    pair: Ints | None
    arcs: Ints
    """A row of sources and a row of targets. An undirected edge runs both ways."""
    directed: bool
    kind: Ints
    """For each block: equal for blocks that match each other."""
    scale: Floats
    """For each block: what the null divides its densities by."""
    left_out: int = 0

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.block, minlength=len(self.kind))

    @cached_property
    def rates(self) -> list[Floats]:
        """For each block, a row a node: the share of each block that it sends to, then hears from.

        Within its own block a node is both ends at once, so the first rate holds the sum of both.
        """
        nodes, blocks = np.arange(len(self.block)), len(self.kind)
        source, target = self.arcs
        cells = len(nodes) * 2 * blocks
        counts = np.bincount(source * 2 * blocks + self.block[target], minlength=cells)
        counts += np.bincount(target * 2 * blocks + blocks + self.block[source], minlength=cells)
        rates = counts.reshape(len(nodes), 2, blocks) / self.sizes.clip(min=1)
        own_size = self.sizes[self.block]
        inside = rates[nodes, :, self.block].sum(axis=1) * own_size / (own_size - 1).clip(min=1)
        rates[nodes, 0, self.block], rates[nodes, 1, self.block] = inside, 0
        rates /= self.scale[self.block, None, None]
        by_block = np.split(rates.reshape(len(nodes), -1), np.cumsum(self.sizes)[:-1])
        if self.pair is not None:
            return by_block
        # In order of their rates, so that neither the nodes' order nor their names can matter.
        return [each[np.lexsort(each.T)] for each in by_block]

    def keep(self, which: Ints) -> "Nodes":
        """These nodes, in this order."""
        number = np.full(len(self.block), -1)
        number[which] = np.arange(len(which))
        arcs = number[self.arcs]
        return replace(
            self,
            block=self.block[which],
            pair=None if self.pair is None else self.pair[which],
            arcs=arcs[:, (arcs >= 0).all(axis=0)],
        )


def gather_nodes(
    sides: Sequence[Selected], kind: Ints, scale: Floats, pair_by: str | None, context: Context
) -> Nodes:
    """The second side's blocks are numbered after the first's."""
    _require_single_graphs(sides, len(kind), context)
    block, arcs, start = [], [], 0
    for index, side in enumerate(sides):
        membership = side.membership(0).astype(np.int64)
        block.append(np.where(membership < 0, -1, membership + index * len(side.blocks)))
        ends = np.stack(side.edges(0).at_ends(start + np.arange(len(membership))))
        arcs += [ends] if side.blocks.directed else [ends, ends[::-1]]
        start += len(membership)
    pair = None if pair_by is None else _pair_numbers(sides, pair_by)
    directed = sides[0].blocks.directed
    nodes = Nodes(np.concatenate(block), pair, np.concatenate(arcs, axis=1), directed, kind, scale)
    order = np.lexsort([nodes.block] if pair is None else [pair, nodes.block])
    nodes = nodes.keep(order[nodes.block[order] >= 0])
    if nodes.pair is None:
        return nodes
    complete = _has_partners(nodes, nodes.pair)
    to_pair = np.bincount(kind[nodes.sizes > 0], minlength=kind.max() + 1)[kind[nodes.block]] > 1
    if not (complete & to_pair).any():
        raise InputError(
            f"No value of {pair_by!r} names exactly one node in each of a set of matching blocks. "
            "`pair_by` needs an attribute that homologous nodes share, and no other nodes."
        )
    return replace(nodes.keep(np.flatnonzero(complete)), left_out=int((to_pair & ~complete).sum()))


def _require_single_graphs(sides: Sequence[Selected], blocks: int, context: Context) -> None:
    for side in sides:
        if len(side.graphs) > 1:
            raise InputError(
                f"node_permutation tests single graphs, and {len(side.graphs):,} are selected. "
                "Pick one with `graphs`, or use a test whose unit is the subject."
            )
    rates = sum(int(side.sizes.sum()) for side in sides) * 2 * blocks
    arcs = sum(side.graphs[0].edge_count * (1 if side.blocks.directed else 2) for side in sides)
    require_memory(context, 32 * rates + 64 * arcs, "Use fewer blocks, or select fewer nodes.")


def _pair_numbers(sides: Sequence[Selected], pair_by: str) -> Ints:
    """From 1 in the order of the values, and 0 for a node without one."""
    values = pl.concat([side.node_attribute(0, pair_by) for side in sides])
    return values.rank("dense").fill_null(0).to_numpy().astype(np.int64)


def _has_partners(nodes: Nodes, pair: Ints) -> Bools:
    """Whether a node's value stands exactly once in each block that matches its own."""

    def sharing(owner: Ints) -> Ints:
        key = owner * (pair.max() + 1) + pair
        _, inverse, counts = np.unique(key, return_inverse=True, return_counts=True)
        return counts[inverse]

    alone = (sharing(nodes.block) == 1) & (pair > 0)
    kind = nodes.kind[nodes.block]
    copies = np.bincount(nodes.kind[nodes.sizes > 0])[kind]
    complete: Bools = alone & (sharing(np.where(alone, kind, -1)) == copies)
    return complete
