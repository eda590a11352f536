"""Edges and pairs in each cell, in time and memory linear in edges plus cells."""

import contextlib
import hashlib
from zipfile import BadZipFile

import numpy as np

from blockmotif.core.arrays import Array, Floats, Ints, pack, unpack
from blockmotif.core.context import Context, require_memory
from blockmotif.core.dataset import Edges
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.analysis import DataUsed

_CHUNK = 65_536  # edges whose temporary arrays stay in the processor's cache
_WORKING_COPIES = 4  # of the count arrays, while a test runs


def count(selected: Selected, context: Context, *, weights: bool = False) -> Counts:
    shape = (len(selected.graphs), selected.blocks.cell_count)
    require_memory(
        context,
        8 * _WORKING_COPIES * shape[0] * shape[1],
        "Use fewer blocks, or select fewer graphs.",
    )
    edges = np.empty(shape, np.int64)
    totals = np.empty(shape) if weights else None
    for row in range(shape[0]):
        context.progress("counting edges", row / shape[0])
        edges[row], total = _count_graph(selected, row, weights)
        if totals is not None:
            totals[row] = total
    return Counts(
        blocks=selected.blocks,
        names=[graph.name for graph in selected.graphs],
        subjects=selected.subjects,
        attributes=[graph.attributes for graph in selected.graphs],
        edges=edges,
        pairs=selected.pairs,
        weights=totals,
    )


def count_edges(
    edges: Edges, membership: Array, blocks: Blocks, *, weights: bool = False
) -> tuple[Ints, Floats | None]:
    """The number of edges in each cell, and if asked the sum of their weights."""
    side = len(blocks) + 1  # a last row and column collect the nodes that are left out
    block_of = np.where(membership < 0, len(blocks), membership.astype(np.int64))
    if edges.node_rows is not None:
        block_of = block_of.take(edges.node_rows)
    block_of = block_of.astype(np.min_scalar_type(side * side))
    row_start = block_of * side
    number = np.zeros(side * side, np.int64)
    total = np.zeros(side * side) if weights else None
    step = max(_CHUNK, side * side)
    for start in range(0, len(edges), step):
        chunk = edges.keep(slice(start, start + step))
        place = row_start.take(chunk.source) + block_of.take(chunk.target)
        number += np.bincount(place, minlength=side * side)
        if total is not None:
            total += np.bincount(place, chunk.weight, minlength=side * side)
    return _cells(number, blocks), None if total is None else _cells(total, blocks)


def _cells(flat: Array, blocks: Blocks) -> Array:
    source, target = blocks.ends
    side = len(blocks) + 1
    cells: Array = flat.take(source * side + target)
    if not blocks.directed:
        cells += flat.take(target * side + source) * (source != target)
    return cells


def _count_graph(selected: Selected, row: int, weights: bool) -> tuple[Ints, Floats | None]:
    graph, blocks, files = selected.graphs[row], selected.blocks, selected.dataset.files
    membership = selected.membership(row)
    # Reading a cached row only beats counting where edges far outnumber cells.
    if files is None or graph.edge_count < max(_CHUNK, 20 * blocks.cell_count):
        return count_edges(selected.edges(row), membership, blocks, weights=weights)
    inputs = (graph.edges_digest, len(blocks), blocks.directed, selected.selection.edges, weights)
    key = f"counts/{hashlib.sha256(repr(inputs).encode() + membership.tobytes()).hexdigest()}"
    # The cache is not durable, so a crash may have cut a file short; its checksum tells.
    with contextlib.suppress(OSError, ValueError, EOFError, BadZipFile):
        cached = unpack(files.path(key).read_bytes())
        return cached["number"], cached.get("total")
    number, total = count_edges(selected.edges(row), membership, blocks, weights=weights)
    packed = pack(number=number) if total is None else pack(number=number, total=total)
    with contextlib.suppress(OSError):  # a full disk need not fail the job
        files.put(key, packed, durable=False)
    return number, total


def data_used(selected: Selected, counts: Counts) -> DataUsed:
    nodes, edges = int(selected.sizes.sum()), int(counts.edges.sum())
    rows = range(len(selected.graphs))
    return DataUsed(
        dataset=selected.selection.dataset,
        directed=selected.blocks.directed,
        graphs=len(selected.graphs),
        graphs_left_out=len(selected.dataset.graphs) - len(selected.graphs),
        subjects=len(set(selected.subjects)),
        blocks=int(selected.sizes.any(axis=0).sum()),
        nodes=nodes,
        nodes_left_out=sum(len(selected.membership(row)) for row in rows) - nodes,
        edges=edges,
        edges_left_out=sum(graph.edge_count for graph in selected.graphs) - edges,
    )
