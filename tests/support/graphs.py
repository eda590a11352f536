"""Datasets made in memory, for tests of the statistics."""

import hashlib

import numpy as np
import polars as pl

from blockmotif.core.dataset import Dataset, Edges, Graph


def make_graph(name, labels, source, target, weight=None, attributes=None):
    """`labels` maps each node attribute to its values; edges are distinct, loopless row numbers."""
    size = len(next(iter(labels.values())))
    nodes = pl.DataFrame({"id": [str(i) for i in range(size)], **labels}).cast(pl.String)
    source, target = np.asarray(source, np.uint32), np.asarray(target, np.uint32)
    edges = Edges(source, target, np.ones(len(source)) if weight is None else np.asarray(weight))
    edge_bytes = source.tobytes() + target.tobytes() + edges.weight.tobytes()
    return Graph(
        name=name,
        attributes=attributes or {},
        edge_count=len(edges),
        nodes_digest=hashlib.sha256(nodes.write_csv().encode()).hexdigest(),
        edges_digest=hashlib.sha256(edge_bytes).hexdigest(),
        scan_nodes=nodes.lazy,
        load_edges=lambda: edges,
    )


def graph_from_matrix(name, labels, matrix, *, directed=False, attributes=None):
    """Undirected graphs take the upper triangle."""
    matrix = np.asarray(matrix, float)
    kept = matrix * (1 - np.eye(len(matrix))) if directed else np.triu(matrix, 1)
    source, target = np.nonzero(kept)
    return make_graph(name, labels, source, target, kept[source, target], attributes)


def make_dataset(graphs, *, directed=False, files=None):
    digests = "".join(g.name + g.nodes_digest + g.edges_digest for g in graphs)
    return Dataset(graphs, directed, hashlib.sha256(digests.encode()).hexdigest(), files)


def random_cohort(nodes, blocks=4):
    """A weighted graph of each size, two for each subject."""
    random = np.random.default_rng(0)
    return make_dataset(
        [
            graph_from_matrix(
                f"g{i}",
                {"block": np.arange(size) % blocks},
                random.random((size, size)).round(1),
                attributes={"participant_id": f"s{i // 2}"},
            )
            for i, size in enumerate(nodes)
        ]
    )
