"""The graphs, nodes and edges that an analysis picks from a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array, Ints
from blockmotif.core.dataset import Dataset, Edges, Graph
from blockmotif.core.graphs.blocks import Blocks
from blockmotif.core.graphs.labels import (
    Labelling,
    check_filter_values,
    label_nodes,
    node_attributes,
    require_few_blocks,
)
from blockmotif.core.ordering import natural_order
from blockmotif.schema.attributes import select_graphs, subjects_of
from blockmotif.schema.errors import InputError
from blockmotif.schema.limits import Limits
from blockmotif.schema.selection import Selection


@dataclass(frozen=True)
class Selected:
    """Methods take a graph's row in `graphs`, which are sorted by name."""

    dataset: Dataset
    selection: Selection
    graphs: Sequence[Graph]
    subjects: Sequence[str]
    blocks: Blocks
    labellings: Mapping[str, Labelling]
    """By the digest of the node table, which graphs often share."""

    @cached_property
    def _memberships(self) -> dict[str, Array]:
        narrow = np.min_scalar_type(-len(self.blocks) - 1)
        return {
            digest: np.array([*map(self.blocks.index.get, each.paths), -1], narrow)[each.codes]
            for digest, each in self.labellings.items()
        }

    def membership(self, row: int) -> Array:
        """The block of each row of the node table, or -1 for a node that is left out."""
        return self._memberships[self.graphs[row].nodes_digest]

    @cached_property
    def sizes(self) -> Ints:
        """The nodes of each graph in each block."""
        sizes = {
            digest: np.bincount(membership[membership >= 0], minlength=len(self.blocks))
            for digest, membership in self._memberships.items()
        }
        return np.stack([sizes[graph.nodes_digest] for graph in self.graphs])

    @cached_property
    def pairs(self) -> Ints:
        """The node pairs of each graph in each cell: a broadcast row if all graphs agree."""
        if (self.sizes == self.sizes[0]).all():
            shape = (len(self.graphs), self.blocks.cell_count)
            return np.broadcast_to(self.blocks.pairs(self.sizes[0]), shape)
        return self.blocks.pairs(self.sizes)

    @property
    def partners(self) -> Array | None:
        """Where only some pairs count: the first graph's, by row of its node table and block."""
        return None

    @property
    def signed(self) -> bool:
        """Whether edges of both signs can pass the filter."""
        wanted = self.selection.edges
        one_sign = wanted.negative or (wanted.min_weight is not None and wanted.min_weight >= 0)
        return not one_sign and any(graph.signed for graph in self.graphs)

    def node_attribute(self, row: int, name: str) -> pl.Series:
        return node_attributes(self.graphs[row], self.selection.derive, [name])[name]

    def edges(self, row: int) -> Edges:
        """The edges that pass the filter. Some may still end at nodes that are left out."""
        edges, wanted = self.graphs[row].load_edges(), self.selection.edges
        if wanted.min_weight is not None:
            edges = edges.keep(edges.weight >= wanted.min_weight)
        if wanted.max_weight is not None:
            edges = edges.keep(edges.weight <= wanted.max_weight)
        if wanted.top_fraction is not None:
            source_kept, target_kept = edges.at_ends(self.membership(row) >= 0)
            nodes = int(self.sizes[row].sum())
            pairs = nodes * (nodes - 1) // (1 if self.blocks.directed else 2)
            # The nudge keeps 0.29 of 100 pairs from rounding down to 28.
            quota = int(wanted.top_fraction * pairs * (1 + 1e-12))
            edges = _strongest(edges.keep(source_kept & target_kept), quota, wanted.negative)
        return edges


def _strongest(edges: Edges, quota: int, negative: bool) -> Edges:
    """Ties with the weakest edge kept all stay, so that node order cannot matter."""
    if quota == 0 or quota >= len(edges):
        return edges.keep(slice(quota))
    strength = -edges.weight.astype(float) if negative else edges.weight
    return edges.keep(strength >= np.partition(strength, -quota)[-quota])


def select(
    dataset: Dataset, selection: Selection, levels: Sequence[str], limits: Limits | None = None
) -> Selected:
    max_blocks = (limits or Limits()).max_blocks
    graphs = select_graphs(dataset.graphs, selection.graphs)
    graphs.sort(key=lambda graph: natural_order(graph.name))
    labellings: dict[str, Labelling] = {}
    for graph in graphs:
        if graph.nodes_digest not in labellings:
            labellings[graph.nodes_digest] = label_nodes(graph, selection, levels, max_blocks)
    check_filter_values(selection.nodes, list(labellings.values()))
    paths = {path for labelling in labellings.values() for path in labelling.paths}
    if not paths:
        raise InputError("No node meets every condition in `nodes`; loosen one of them.")
    require_few_blocks(len(paths), levels, max_blocks)
    return Selected(
        dataset=dataset,
        selection=selection,
        graphs=graphs,
        subjects=subjects_of(graphs, selection.subject, dataset.graphs),
        blocks=Blocks.in_order(paths, directed=dataset.directed),
        labellings=labellings,
    )


def align(a: Selected, b: Selected) -> tuple[Selected, Selected]:
    """Give two selections of like direction the same blocks: those that either has."""
    blocks = Blocks.in_order([*a.blocks.paths, *b.blocks.paths], directed=a.blocks.directed)
    return replace(a, blocks=blocks), replace(b, blocks=blocks)
