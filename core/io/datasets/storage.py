"""The stored form of a dataset: one manifest, and packs of arrays and tables that it points into.

Later releases must go on reading every version of the manifest.
"""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np

from blockmotif.core.dataset import Dataset, Edges, Graph
from blockmotif.core.files import Files
from blockmotif.core.io.datasets.packs import Blob, Packs
from blockmotif.core.io.readers.raw import NodeIds
from blockmotif.schema.base import Record
from blockmotif.schema.reading import Join, Reading

MANIFEST = "dataset.json"
_SHOWN = 10


class StoredTable(Record):
    """A node or subjects table as it was uploaded, kept for the graphs that may be added."""

    name: str
    content: Blob


class StoredGraph(Record):
    name: str
    file: str = ""
    read_as: str
    attributes: dict[str, str] = {}
    own_attributes: dict[str, str] | None = None
    """Those that its file gave, once a subjects table has added others."""
    layer: int | None = None
    source: Blob
    target: Blob
    weight: Blob
    weight_name: str | None = None
    weight_range: tuple[float, float] | None = None
    mutual: bool = False
    """Whether each edge stands for both directions in a directed dataset."""
    own_nodes: Blob
    """The nodes that the file gave, which `source` and `target` number."""
    ids: NodeIds = "listed"
    spare_nodes: int = 0
    nodes: Blob
    """The nodes with their labels."""
    node_count: int
    node_rows: Blob | None = None
    loops: int = 0
    repeats: int = 0
    zeros: int = 0

    def stated_attributes(self) -> dict[str, str]:
        return self.attributes if self.own_attributes is None else self.own_attributes

    def edge_count(self, directed: bool) -> int:
        stored = self.source.size // np.dtype(self.source.dtype).itemsize
        return stored * (2 if directed and self.mutual else 1)

    def edges_digest(self, directed: bool) -> str:
        blobs = [self.source, self.target, self.weight, self.node_rows]
        return digest_of([blob and blob.digest for blob in blobs], directed and self.mutual)


class Manifest(Record):
    version: Literal[1] = 1
    digest: str
    directed: bool
    directed_reason: str
    name: str | None = None
    graphs: list[StoredGraph]
    options: dict[str, object] = {}
    node_table: StoredTable | None = None
    subjects_table: StoredTable | None = None
    joins: list[Join] = []

    def reading(self) -> Reading:
        files = list(dict.fromkeys(graph.file for graph in self.graphs if graph.file))
        return Reading(
            name=self.name,
            files=files[:_SHOWN],
            file_count=len(files),
            read_as=list(dict.fromkeys(graph.read_as for graph in self.graphs))[:_SHOWN],
            weights=sorted({g.weight_name for g in self.graphs if g.weight_name})[:_SHOWN],
            direction=self.directed_reason,
            joins=self.joins,
        )

    def blobs(self) -> Iterator[Blob]:
        yield from (table.content for table in (self.node_table, self.subjects_table) if table)
        for g in self.graphs:
            yield from filter(
                None, (g.source, g.target, g.weight, g.own_nodes, g.nodes, g.node_rows)
            )


def digest_of(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


def load_manifest(files: Files) -> Manifest:
    return Manifest.model_validate_json(files.path(MANIFEST).read_bytes())


def open_dataset(files: Files) -> Dataset:
    manifest, packs = load_manifest(files), Packs(files)
    graphs = [
        Graph(
            name=stored.name,
            attributes=stored.attributes,
            edge_count=stored.edge_count(manifest.directed),
            nodes_digest=stored.nodes.digest,
            edges_digest=stored.edges_digest(manifest.directed),
            scan_nodes=partial(packs.scan, stored.nodes),
            load_edges=partial(_load_edges, packs, stored, manifest.directed),
            stored_range=stored.weight_range,
        )
        for stored in manifest.graphs
    ]
    return Dataset(graphs, manifest.directed, manifest.digest, files, manifest.reading())


def _load_edges(packs: Packs, stored: StoredGraph, directed: bool) -> Edges:
    blobs = stored.source, stored.target, stored.weight
    source, target, weight = (packs.array(blob) for blob in blobs)
    if directed and stored.mutual:
        source, target = np.concatenate([source, target]), np.concatenate([target, source])
        weight = np.tile(weight, 2)
    node_rows = packs.array(stored.node_rows) if stored.node_rows else None
    return Edges(source, target, weight, node_rows)
