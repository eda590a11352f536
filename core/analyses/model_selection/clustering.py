"""Candidate motifs: metablocks joined two clusters at a time, the most alike inside first."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from blockmotif.core.analyses.model_selection.fits import Observed, log_likelihood
from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.graphs.blocks import BlockPath
from blockmotif.core.models.motifs import Tree

Copies = frozenset[BlockPath]


@dataclass(frozen=True)
class Cluster:
    """The inside of some metablocks, summed over them by the labels below."""

    labels: frozenset[BlockPath]
    cells: Ints
    """Each cell's number, which its two labels decide."""
    counts: Array
    """Edges and pairs, by row and cell."""


def candidate_motifs(observed: Observed, depth: int) -> list[Copies]:
    """Every cluster that forms among the metablocks at a depth, in order of forming."""
    clusters = _metablocks(observed, depth)
    costs: dict[tuple[Copies, Copies], float] = {}

    def consider(a: Copies, b: Copies) -> None:
        # One or two labels in common would tie a few cells by chance, and make no motif.
        if 2 * len(clusters[a].labels & clusters[b].labels) >= len(
            clusters[a].labels | clusters[b].labels
        ):
            costs[a, b] = _cost(clusters[a], clusters[b], observed.penalty)

    for a, b in combinations(clusters, 2):
        consider(a, b)
    formed = []
    while costs:
        a, b = min(costs, key=costs.__getitem__)
        costs = {two: cost for two, cost in costs.items() if a not in two and b not in two}
        clusters[a | b] = _join(clusters.pop(a), clusters.pop(b))
        formed.append(a | b)
        for other in list(clusters)[:-1]:
            consider(other, a | b)
    return formed


def _metablocks(observed: Observed, depth: int) -> dict[Copies, Cluster]:
    blocks, tree = observed.blocks, Tree(observed.blocks)
    number = {label: n for n, label in enumerate(dict.fromkeys(p[depth:] for p in blocks.paths))}
    clusters = {}
    for path in dict.fromkeys(path[:depth] for path in blocks.paths):
        members = tree.members(path)
        labels = [blocks.paths[block][depth:] for block in members]
        place = np.array([number[label] for label in labels])
        source, target = np.nonzero((place[:, None] <= place) | blocks.directed)
        cells = blocks.cell_of[members[source], members[target]]
        counts = np.stack([observed.edges[:, cells], observed.pairs[:, cells]])
        numbers = place[source] * len(number) + place[target]
        clusters[frozenset([path])] = Cluster(frozenset(labels), numbers, counts)
    return clusters


def _cost(a: Cluster, b: Cluster, penalty: Floats) -> float:
    """The change in BIC from tying the cells that two clusters have in common."""
    _, in_a, in_b = np.intersect1d(a.cells, b.cells, assume_unique=True, return_indices=True)
    first, second = a.counts[..., in_a], b.counts[..., in_b]
    lost = log_likelihood(*first) + log_likelihood(*second) - log_likelihood(*(first + second))
    saved = np.count_nonzero((first[1] > 0) & (second[1] > 0), axis=1)
    return float((2 * lost - saved * penalty).sum())


def _join(a: Cluster, b: Cluster) -> Cluster:
    cells = np.union1d(a.cells, b.cells)
    counts = np.zeros((*a.counts.shape[:2], len(cells)))
    for part in (a, b):
        counts[..., np.searchsorted(cells, part.cells)] += part.counts
    return Cluster(a.labels | b.labels, cells, counts)
