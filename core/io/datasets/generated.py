"""Storing graphs that were generated, not uploaded."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from blockmotif.core.context import Context
from blockmotif.core.dataset import Edges
from blockmotif.core.io.datasets.describe import dataset_digest, publish
from blockmotif.core.io.datasets.packs import Pack, writing_pack
from blockmotif.core.io.datasets.storage import Manifest, StoredGraph
from blockmotif.core.io.readers.simplify import narrowest
from blockmotif.schema.datasets import DatasetDescription

_PART_EDGES = 10_000_000


@dataclass(frozen=True)
class GeneratedGraph:
    name: str
    nodes: pl.DataFrame
    """The id, then attributes, all text."""
    edges: Edges
    attributes: Mapping[str, str] = field(default_factory=dict)


def store_graphs(
    make: Callable[[int], GeneratedGraph],
    count: int,
    context: Context,
    *,
    directed: bool,
    edges_each: float,
) -> DatasetDescription:
    """Store `make(0)` to `make(count - 1)` as the job's dataset, in parts of like size."""
    per_part = math.ceil(_PART_EDGES / max(edges_each, 1))
    as_json = TypeAdapter(list[StoredGraph])

    def store_part(part: int) -> bytes:
        stored = []
        with writing_pack(context.output_files) as pack:
            for index in range(count)[part * per_part : (part + 1) * per_part]:
                context.progress("generating graphs", index / count)
                stored.append(_store(make(index), pack))
        return as_json.dump_json(stored)

    parts = context.run_parts("generating graphs", store_part, math.ceil(count / per_part))
    graphs = [graph for part in parts for graph in as_json.validate_json(part)]
    manifest = Manifest(
        digest=dataset_digest(graphs, directed),
        directed=directed,
        directed_reason=f"The graphs were generated as {'' if directed else 'un'}directed.",
        graphs=graphs,
    )
    return publish(manifest, context.output_files)


def _store(graph: GeneratedGraph, pack: Pack) -> StoredGraph:
    narrow, nodes = np.min_scalar_type(len(graph.nodes)), pack.add_table(graph.nodes)
    return StoredGraph(
        name=graph.name,
        read_as="generated",
        attributes=dict(graph.attributes),
        source=pack.add_array(graph.edges.source.astype(narrow, copy=False)),
        target=pack.add_array(graph.edges.target.astype(narrow, copy=False)),
        weight=pack.add_array(narrowest(graph.edges.weight)),
        weight_range=graph.edges.weight_range(),
        own_nodes=nodes,
        nodes=nodes,
        node_count=len(graph.nodes),
    )
