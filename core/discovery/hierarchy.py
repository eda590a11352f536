"""Group blocks into metablocks, and those again, while that shortens the description of the cells.

The rates between two metablocks, or inside one, are gamma with a mean and shape of their own. A
large shape is the flat connection of the paper's hierarchical SBM. Nothing favours dense insides.
"""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from scipy.special import gammaln, xlogy

from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.discovery.cells import Cells
from blockmotif.core.discovery.length import log_choose, log_factorial

_SHAPES = 4.0 ** np.arange(-1, 6)[:, None]
_LOG_MEANS = 10  # the range of a mean's log, over which its prior is flat
_MOST_METABLOCKS = 64
_DIFFERENT = 9  # a squared z-score past which two cells just differ
_EVIDENCE = np.log(20)


def find_hierarchy(cells: Cells) -> list[Ints]:
    """Each block's metablock, then each metablock's parent, and so on up."""
    cells, parents = cells.between(np.arange(len(cells))), []
    while len(cells) > 2 and cells.edges.any():
        length = _Length(cells)
        parent = min(_candidates(cells), key=length)
        if length(parent) > length(np.zeros_like(parent)) - _EVIDENCE:
            break
        parents.append(parent)
        cells = cells.between(parent)
    return parents


def _candidates(cells: Cells) -> Iterator[Ints]:
    """Cuts of two trees: by how many of their cells two blocks differ in, and by how much."""
    roots = np.sqrt(np.hstack([cells.density, cells.density.T]))
    noise = 1 / (4 * np.maximum(np.hstack([cells.pairs, cells.pairs.T]), 1e-12))
    differing = [
        np.minimum((roots - row) ** 2 / (noise + own), _DIFFERENT).sum(axis=1)
        for row, own in zip(roots, noise, strict=True)
    ]
    logs = np.log(roots**2 + cells.density.mean() / 10)
    counts = range(2, min(len(cells) // 2 + 1, _MOST_METABLOCKS) + 1)
    for tree in linkage(squareform(differing, checks=False), "average"), linkage(logs, "ward"):
        yield from cut_tree(tree, counts).T


class _Length:
    def __init__(self, cells: Cells) -> None:
        known = cells.pairs > 0
        self.directed = cells.directed
        self.ends = np.nonzero(known if cells.directed else np.triu(known))
        self.edges, self.pairs = cells.edges[self.ends], cells.pairs[self.ends]
        self.fixed = gammaln(self.edges + _SHAPES) - gammaln(_SHAPES) + xlogy(_SHAPES, _SHAPES)

    def __call__(self, parent: Ints) -> float:
        ends = np.array([parent[end] for end in self.ends])
        source, target = ends if self.directed else np.sort(ends, axis=0)
        sizes = np.bincount(parent)
        place = source * len(sizes) + target

        def summed(values: Floats) -> Floats:
            return np.array([np.bincount(place, row) for row in np.atleast_2d(values)])

        density = summed(self.edges)[0, place] / summed(self.pairs)[0, place]
        mean = density * self.pairs
        likelihood = xlogy(self.edges, mean) - (self.edges + _SHAPES) * np.log(mean + _SHAPES)
        information = summed(mean * _SHAPES / (mean + _SHAPES))
        rates = np.log(len(_SHAPES) * _LOG_MEANS) + np.log1p(information / (2 * np.pi)) / 2
        each = (rates - summed(likelihood + self.fixed)).min(axis=0)[np.bincount(place) > 0]
        partition = log_factorial(len(parent)) - log_factorial(sizes).sum()
        partition += log_choose(len(parent) - 1, len(sizes) - 1) - log_factorial(len(sizes))
        return float(each.sum() + partition)
