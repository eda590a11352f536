"""Finishing a dataset: its manifest, and the description of what it holds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from blockmotif.core.files import Files
from blockmotif.core.io.datasets.packs import Packs
from blockmotif.core.io.datasets.storage import MANIFEST, Manifest, StoredGraph, digest_of
from blockmotif.core.ordering import natural_order
from blockmotif.schema.datasets import AttributeValues, DatasetDescription, GraphDescription

_VALUES_SHOWN = 100


def dataset_digest(graphs: Sequence[StoredGraph], directed: bool) -> str:
    contents = [
        (
            graph.name,
            sorted(graph.attributes.items()),
            graph.nodes.digest,
            graph.edges_digest(directed),
        )
        for graph in graphs
    ]
    return digest_of(directed, sorted(contents))


def publish(manifest: Manifest, files: Files, notes: Sequence[str] = ()) -> DatasetDescription:
    """The manifest is written last, so a dataset that opens is whole."""
    packs = Packs(files)
    tables = {graph.nodes.digest: graph.nodes for graph in manifest.graphs}
    attributes = defaultdict(list)
    for graph in manifest.graphs:
        for name, value in graph.attributes.items():
            attributes[name].append(value)
    description = DatasetDescription(
        digest=manifest.digest,
        directed=manifest.directed,
        directed_reason=manifest.directed_reason,
        graphs=[_describe(graph, manifest.directed) for graph in manifest.graphs],
        node_attributes=_values(c for blob in tables.values() for c in packs.table(blob)),
        graph_attributes=_values(pl.Series(name, values) for name, values in attributes.items()),
        notes=list(notes),
        reading=manifest.reading(),
    )
    files.put(MANIFEST, manifest.model_dump_json(exclude_none=True).encode())
    return description


def _describe(graph: StoredGraph, directed: bool) -> GraphDescription:
    return GraphDescription(
        name=graph.name,
        nodes=graph.node_count,
        edges=graph.edge_count(directed),
        directed=directed,
        attributes=graph.attributes,
        file=graph.file,
        read_as=graph.read_as,
        loops_dropped=graph.loops,
        repeats_merged=graph.repeats,
        zeros_dropped=graph.zeros,
    )


def _values(columns: Iterable[pl.Series]) -> dict[str, AttributeValues]:
    gathered: dict[str, list[pl.Series]] = defaultdict(list)
    for column in columns:
        pieces = gathered[column.name]
        pieces.append(column)
        if len(pieces) > 64:  # so that memory follows the distinct values
            pieces[:] = [pl.concat(pieces).unique(maintain_order=True)]
    described = {}
    for name, pieces in gathered.items():
        distinct = pl.concat(pieces).unique(maintain_order=True).drop_nulls()
        shown = sorted(distinct.head(_VALUES_SHOWN), key=natural_order)
        described[name] = AttributeValues(distinct=len(distinct), values=shown)
    return described
