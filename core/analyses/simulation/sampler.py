"""Sample a stochastic block model in time linear in edges plus cells.

A cell's pairs are laid out in a line, and the gaps between its edges are geometric, so pairs
without an edge cost nothing.
"""

from collections.abc import Iterator

import numpy as np

from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.dataset import Edges
from blockmotif.core.graphs.blocks import Blocks

_CHUNK = 16_384  # gaps whose temporary arrays stay in the processor's cache


def sample_edges(
    blocks: Blocks, sizes: Ints, probabilities: Floats, rng: np.random.Generator
) -> Edges:
    """One graph, from a probability for each cell. Nodes are numbered block by block."""
    node_type = np.min_scalar_type(sizes.sum())
    first = (np.cumsum(sizes) - sizes).astype(node_type)
    from_block, to_block = blocks.ends
    width = sizes[to_block].astype(float)
    sources, targets = [np.empty(0, node_type)], [np.empty(0, node_type)]
    for cells, counts, place in _successes(sizes[from_block] * width, probabilities, rng):
        widths = width[cells].repeat(counts)
        row = np.floor(place / widths)
        source = row.astype(node_type) + first[from_block[cells]].repeat(counts)
        target = (place - row * widths).astype(node_type) + first[to_block[cells]].repeat(counts)
        # A block's own cell was sampled as a full square.
        kept = source != target if blocks.directed else source < target
        sources.append(source[kept])
        targets.append(target[kept])
    source, target = np.concatenate(sources), np.concatenate(targets)
    return Edges(source, target, np.ones(len(source), np.uint8))


def _successes(
    trials: Floats, probabilities: Floats, rng: np.random.Generator
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Batches of cells, how many successes each adds, and their places among its trials.

    Places are whole numbers kept as floats, which are exact below 2**53 and quicker to divide.
    """
    with np.errstate(divide="ignore", over="ignore"):
        scale = np.minimum(-1 / np.log1p(-probabilities), 1e300)
    last = np.full(len(trials), -1.0)
    pending = np.flatnonzero(trials * probabilities > 0)
    while len(pending):
        left = trials[pending] - 1 - last[pending]
        expected = left * probabilities[pending]
        enough = np.minimum(left, expected + 2 * np.sqrt(expected) + 1)
        draws = enough.clip(max=_CHUNK).astype(np.int64)
        cuts = np.flatnonzero(np.diff(np.cumsum(draws) // _CHUNK)) + 1
        for cells, count in zip(np.split(pending, cuts), np.split(draws, cuts), strict=True):
            end, starts = trials[cells].repeat(count), np.cumsum(count) - count
            gaps = rng.standard_exponential(len(end)) * scale[cells].repeat(count)
            gaps = np.floor(np.minimum(gaps, end)) + 1
            travelled = np.add.reduceat(gaps, starts)
            # Each cell's first gap also takes the running sum back to where that cell had got.
            gaps[starts] += last[cells] - np.r_[0, (last[cells] + travelled)[:-1]]
            last[cells] += travelled
            place = np.cumsum(gaps)
            inside = place < end
            yield cells, np.add.reduceat(inside, starts), place[inside]
        pending = pending[last[pending] < trials[pending] - 1]
