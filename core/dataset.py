"""Graphs and datasets as analyses see them, whatever file they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from blockmotif.core.arrays import Array, Bools
from blockmotif.core.files import Files
from blockmotif.schema.reading import Reading


@dataclass(frozen=True)
class Edges:
    """Distinct, loopless edges. An undirected edge stands once, in either order.

    The arrays keep the narrow types that they are stored in, so widen before arithmetic.
    """

    source: Array
    target: Array
    weight: Array
    node_rows: Array | None = None
    """Where `source` and `target` number the file's own nodes: each one's row in the node table.
    It lets a graph take new labels without rewriting its edges."""

    def __len__(self) -> int:
        return len(self.source)

    def at_ends(self, per_node: Array) -> tuple[Array, Array]:
        """Look up a value for each row of the node table at both ends of every edge."""
        values = per_node if self.node_rows is None else per_node.take(self.node_rows)
        return values.take(self.source), values.take(self.target)

    def weight_range(self) -> tuple[float, float]:
        return (float(self.weight.min()), float(self.weight.max())) if len(self) else (1.0, 1.0)

    def keep(self, which: Bools | slice) -> "Edges":
        return replace(
            self, source=self.source[which], target=self.target[which], weight=self.weight[which]
        )


@dataclass(frozen=True)
class Graph:
    """Nodes and edges load on demand, so that a cohort never sits in memory whole."""

    name: str
    attributes: Mapping[str, str]
    edge_count: int
    nodes_digest: str
    """Equal for graphs whose node tables are equal."""
    edges_digest: str
    """Equal for graphs whose edges are equal, `node_rows` included."""
    scan_nodes: Callable[[], pl.LazyFrame]
    """A row for each node, isolated ones too: its id, then attributes, all text or null."""
    load_edges: Callable[[], Edges]
    stored_range: tuple[float, float] | None = None

    @cached_property
    def weight_range(self) -> tuple[float, float]:
        """Datasets of 0.1.0 did not store it."""
        return self.stored_range or self.load_edges().weight_range()

    @property
    def signed(self) -> bool:
        return self.weight_range[0] < 0

    @property
    def weighted(self) -> bool:
        """Whether any weight is other than 1."""
        return self.weight_range != (1, 1)


@dataclass(frozen=True)
class Dataset:
    graphs: Sequence[Graph]
    directed: bool
    digest: str
    files: Files | None = None
    """Where it is stored, and where its counts are cached."""
    reading: Reading | None = None

    @property
    def signed(self) -> bool:
        return any(graph.signed for graph in self.graphs)

    @property
    def weighted(self) -> bool:
        return any(graph.weighted for graph in self.graphs)
