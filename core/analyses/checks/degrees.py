"""How far degrees within blocks vary beyond what an SBM allows."""

from collections.abc import Iterator, Sequence

import numpy as np

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.dataset import Edges
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.checks import DegreeCheck

_EXCESSIVE = 1.2  # a test at 0.05 whose variance is short by this factor rejects 7% of true nulls
_STANDARD_ERRORS = 4
_MOST_GRAPHS, _MOST_EDGES = 5, 500_000  # a side; one graph is read whatever its size
_CHUNK = 65_536


def check_degrees(sides: Sequence[tuple[Selected, Counts]]) -> DegreeCheck | None:
    """None where no degree could vary, as with one node a block."""
    sampled = [(selected, counts, row) for selected, counts in sides for row in _sample(selected)]
    observed, expected, variance = sum(
        (sums for graph in sampled for sums in _sums_of_squares(*graph)), np.zeros(3)
    )
    if expected == 0:
        return None
    beyond_chance = observed > expected + _STANDARD_ERRORS * np.sqrt(variance)
    return DegreeCheck(
        dispersion=observed / expected,
        excessive=beyond_chance and observed > _EXCESSIVE * expected,
        graphs=len(sampled),
    )


def _sample(selected: Selected) -> list[int]:
    """Graphs spread evenly over the order of their names."""
    rows = np.flatnonzero(selected.sizes.max(axis=1) > 1)
    largest = max(1, *(graph.edge_count for graph in selected.graphs))
    taken = min(len(rows), _MOST_GRAPHS, max(_MOST_EDGES // largest, 1))
    return [int(rows[(2 * each + 1) * len(rows) // (2 * taken)]) for each in range(taken)]


def _sums_of_squares(selected: Selected, counts: Counts, row: int) -> Iterator[Floats]:
    """Of degrees about their block's mean: as observed, and an SBM's mean and variance of that."""
    blocks, sizes, membership = selected.blocks, selected.sizes[row], selected.membership(row)
    edges, pairs = counts.edges[row], counts.pairs[row]
    bernoulli = (edges * (1 - edges / pairs.clip(min=1)) / (pairs - 1).clip(min=1))[blocks.cell_of]
    # An undirected edge inside a block raises two degrees alike, so it adds less to their spread.
    partners = sizes - np.eye(len(blocks)) * (1 if blocks.directed else 2)
    sent, received = _degrees(selected.edges(row), membership)
    ways = [(sent, bernoulli), (received, bernoulli.T)]
    block, freedom = membership[membership >= 0], (sizes - 1).clip(min=0)
    for degrees, noise in ways if blocks.directed else [(sent + received, bernoulli)]:
        kept = degrees[membership >= 0]
        mean = np.bincount(block, kept, len(blocks)) / sizes.clip(min=1)
        allowed = (noise * partners).sum(axis=1)
        # A degree is close to Poisson, whose squared deviation has variance 2v² + v.
        variance = freedom @ (2 * allowed**2 + allowed)
        yield np.array([((kept - mean[block]) ** 2).sum(), freedom @ allowed, variance])


def _degrees(edges: Edges, membership: Array) -> Ints:
    """Edges sent and received by each row of the node table, among the selected nodes."""
    size = len(membership)
    rows = np.arange(size) if edges.node_rows is None else edges.node_rows
    selected = membership[rows] >= 0
    degrees = np.zeros((2, len(rows)), np.int64)
    step = max(_CHUNK, len(rows))
    for start in range(0, len(edges), step):
        chunk = edges.keep(slice(start, start + step))
        # Weighting by the far end is quicker than filtering the edges.
        for total, near, far in zip(
            degrees, (chunk.source, chunk.target), (chunk.target, chunk.source), strict=True
        ):
            weights = None if selected.all() else selected.take(far)
            total += np.bincount(near, weights, len(rows)).astype(np.int64)
    by_row = np.zeros((2, size), np.int64)
    by_row[:, rows[selected]] = degrees[:, selected]
    return by_row
