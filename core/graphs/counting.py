"""Edges and pairs in each cell, in time and memory linear in edges plus cells."""

import contextlib
import hashlib
from collections.abc import Callable
from zipfile import BadZipFile

import numpy as np

from blockmotif.core.arrays import Array, Floats, Ints, pack, unpack
from blockmotif.core.context import Context, require_memory
from blockmotif.core.dataset import Edges
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.graphs.sliced import Spill, cell_slices
from blockmotif.schema.analysis import DataUsed

MOST_VALUES_HELD = 2**25
_CHUNK = 65_536  # edges whose temporary arrays stay in the processor's cache
_WORKING_COPIES = 4  # of the count arrays, while a test runs

Counted = tuple[Ints, Floats | None]
"""The number of edges in each cell, and if asked the sum of their weights."""


def count(
    selected: Selected, context: Context, *, weights: bool = False, sliced: bool = False
) -> Counts:
    """`sliced` promises that the arrays are only used as a `Sliced` allows. Large ones are then
    kept in a file, and take no memory."""
    blocks = selected.blocks
    shape = (len(selected.graphs), blocks.cell_count)
    counter = _Counter(blocks, weights)

    def count_rows(rows: range) -> Counted:
        size = (len(rows), shape[1])
        edges, totals = np.empty(size, np.int64), np.empty(size) if weights else None
        first, alike = None, 0  # dense matrices all have one row of edges
        for place, row in enumerate(rows):
            context.progress("counting edges", row / shape[0])
            number, total = _count_graph(selected, row, counter)
            first = number if first is None else first
            if number is first and alike == place:
                alike += 1
            else:
                edges[place] = number
            if totals is not None:
                totals[place] = total
        assert first is not None
        if alike == len(rows) > 1:
            return np.broadcast_to(first, size), totals
        edges[:alike] = first
        return edges, totals

    if sliced and shape[0] * shape[1] > MOST_VALUES_HELD:
        edges, pairs, totals = _spill(selected, count_rows)
    else:
        needed = 8 * (2 if sliced else _WORKING_COPIES) * shape[0] * shape[1]
        require_memory(context, needed, "Use fewer blocks, or select fewer graphs.")
        (edges, totals), pairs = count_rows(range(shape[0])), selected.pairs
    return Counts(
        blocks=blocks,
        names=[graph.name for graph in selected.graphs],
        subjects=selected.subjects,
        attributes=[graph.attributes for graph in selected.graphs],
        edges=edges,
        pairs=pairs,
        weights=totals if weights else None,
    )


def _spill(
    selected: Selected, count_rows: Callable[[range], Counted]
) -> tuple[Ints, Ints, Floats | None]:
    shape = (len(selected.graphs), selected.blocks.cell_count)
    edges, pairs, totals = Spill(shape, np.int64), Spill(shape, np.int64), Spill(shape, float)
    same_pairs = (selected.sizes == selected.sizes[0]).all()
    for rows in cell_slices(shape[::-1]):
        edges[rows], total = count_rows(range(shape[0])[rows])
        if total is not None:
            totals[rows] = total
        if not same_pairs:
            pairs[rows] = selected.blocks.pairs(selected.sizes[rows])
    return edges.matrix(), selected.pairs if same_pairs else pairs.matrix(), totals.matrix()


def count_edges(
    edges: Edges, membership: Array, blocks: Blocks, *, weights: bool = False
) -> Counted:
    return _Counter(blocks, weights).count(edges, membership)


class _Counter:
    def __init__(self, blocks: Blocks, weights: bool) -> None:
        self.weights, self._cells = weights, blocks.cell_count
        # A last row and column, and a last cell, collect the nodes that are left out.
        self._side = len(blocks) + 1
        self._cell_at = np.pad(blocks.cell_of, (0, 1), constant_values=self._cells).ravel()
        self._last: tuple[tuple[Array, ...], Ints, Ints] | None = None

    def count(self, edges: Edges, membership: Array) -> Counted:
        block_of = np.where(membership < 0, self._side - 1, membership.astype(np.int64))
        if edges.node_rows is not None:
            block_of = block_of.take(edges.node_rows)
        block_of = block_of.astype(np.min_scalar_type(len(self._cell_at)))
        if len(edges) > 2 * len(self._cell_at):
            return self._by_pairs_of_blocks(edges, block_of)
        # The dense matrices of a cohort all have the same edges, and differ in their weights.
        ends = (block_of, edges.source, edges.target)
        if self._last is None or not all(map(np.array_equal, ends, self._last[0])):
            cell = self._cell_at.take(self._places(edges, block_of))
            self._last = ends, cell, self._sum(cell)
        _, cell, number = self._last
        return number, self._sum(cell, edges.weight) if self.weights else None

    def _by_pairs_of_blocks(self, edges: Edges, block_of: Array) -> Counted:
        size = len(self._cell_at)
        number, total = np.zeros(size, np.int64), np.zeros(size)
        step = max(_CHUNK, size)
        for start in range(0, len(edges), step):
            chunk = edges.keep(slice(start, start + step))
            place = self._places(chunk, block_of)
            number += np.bincount(place, minlength=size)
            if self.weights:
                total += np.bincount(place, chunk.weight, minlength=size)
        in_cells = self._sum(self._cell_at, number).astype(np.int64)
        return in_cells, self._sum(self._cell_at, total) if self.weights else None

    def _places(self, edges: Edges, block_of: Array) -> Array:
        return np.asarray((block_of * self._side).take(edges.source) + block_of.take(edges.target))

    def _sum(self, cell: Ints, values: Array | None = None) -> Array:
        return np.bincount(cell, values, minlength=self._cells + 1)[:-1]


def _count_graph(selected: Selected, row: int, counter: _Counter) -> Counted:
    graph, blocks, files = selected.graphs[row], selected.blocks, selected.dataset.files
    membership, weights = selected.membership(row), counter.weights
    # Reading a cached row only beats counting where edges far outnumber cells.
    if files is None or graph.edge_count < max(_CHUNK, 20 * blocks.cell_count):
        return counter.count(selected.edges(row), membership)
    inputs = (graph.edges_digest, len(blocks), blocks.directed, selected.selection.edges, weights)
    key = f"counts/{hashlib.sha256(repr(inputs).encode() + membership.tobytes()).hexdigest()}"
    # The cache is not durable, so a crash may have cut a file short; its checksum tells.
    with contextlib.suppress(OSError, ValueError, EOFError, BadZipFile):
        cached = unpack(files.path(key).read_bytes())
        return cached["number"], cached.get("total")
    number, total = counter.count(selected.edges(row), membership)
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
        graph_names=[graph.name for graph in selected.graphs[:10]],
        weighted=any(graph.weighted for graph in selected.graphs),
        signed=any(graph.signed for graph in selected.graphs),
        reading=selected.dataset.reading,
    )
