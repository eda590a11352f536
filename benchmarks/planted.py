"""Graphs with planted blocks, metablocks and motifs, for tests and benchmarks of discovery."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.linalg import block_diag

from blockmotif.core import read_dataset
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.dataset import Dataset
from blockmotif.schema.discovery import DiscoveryResult

THREE_MOTIFS = ((10, 3), (7, 2), (13, 2))
"""Each motif's blocks and copies."""


@dataclass(frozen=True)
class Planted:
    source: Ints
    target: Ints
    block: Ints
    """Of each node."""
    directed: bool

    def dataset(self) -> Dataset:
        edges = pl.DataFrame({"source": self.source, "target": self.target})
        nodes = pl.DataFrame({"id": np.arange(len(self.block))})
        return read_dataset(edges, nodes, directed=self.directed)


def random_matrix(size: int, mean: float, directed: bool, rng: np.random.Generator) -> Floats:
    matrix = rng.exponential(mean, (size, size))
    return matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T


def motif_model(
    motifs: Sequence[tuple[int, int]], mean: float, rng: np.random.Generator, directed: bool = False
) -> tuple[Floats, Ints, list[set[int]]]:
    """Rates by cell, each block's metablock, and the metablocks that are copies.

    Rates inside a motif are exponential. Those between two metablocks are 2% to 12% of their mean.
    """
    insides, copies = [], []
    for size, count in motifs:
        copies.append(set(range(len(insides), len(insides) + count)))
        insides += [random_matrix(size, mean, directed, rng)] * count
    metablock = np.repeat(np.arange(len(insides)), [len(inside) for inside in insides])
    between = np.triu(rng.uniform(0.02, 0.12, (len(insides),) * 2), 1) * mean
    rates = block_diag(*insides) + (between + between.T)[np.ix_(metablock, metablock)]
    return rates, metablock, [each for each in copies if len(each) > 1]


def three_levels(mean: float, rng: np.random.Generator) -> tuple[Floats, Ints, Ints]:
    """Three groups of three metablocks of five blocks: rates, and each block's two ancestors."""
    metablock = np.arange(45) // 5
    top = metablock // 3
    middle = np.triu(rng.uniform(0.1, 0.3, (9, 9)), 1)
    rates = mean * np.where(top[:, None] == top, (middle + middle.T)[metablock][:, metablock], 0.02)
    inside = metablock[:, None] == metablock
    return np.where(inside, random_matrix(45, mean, False, rng), rates), top, metablock


def sample(
    rates: Floats, size: int, spread: float, rng: np.random.Generator, directed: bool = False
) -> Planted:
    """A degree-corrected SBM: `size` nodes a block, with log-normal propensities, shuffled."""
    propensity = rng.lognormal(-(spread**2) / 2, spread, (len(rates), size))
    totals = propensity.sum(axis=1)
    counts = rng.poisson(rates * np.outer(totals, totals) / (1 if directed else 2))
    ladder = np.cumsum(propensity / totals[:, None])
    count = propensity.size
    source, target = (
        np.searchsorted(ladder, end.repeat(counts.ravel()) + rng.random(counts.sum())) % count
        for end in np.divmod(np.arange(counts.size), len(rates))
    )
    place = rng.permutation(count)
    source, target = place[source[source != target]], place[target[source != target]]
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    source, target = np.divmod(np.unique(source * count + target), count)
    return Planted(source, target, np.argsort(place) // size, directed)


def adjusted_rand_index(a: Ints, b: Ints) -> float:
    """Hubert and Arabie (1985)."""

    def together(*labels: Ints) -> float:
        sizes = np.unique(np.stack(labels), axis=1, return_counts=True)[1]
        return float(sizes @ (sizes - 1.0))

    chance = together(a) * together(b) / (len(a) * (len(a) - 1))
    most = (together(a) + together(b)) / 2
    return (together(a, b) - chance) / (most - chance) if most > chance else 1.0


def found_parts(result: DiscoveryResult) -> Ints:
    """A number for each node's part at each level, coarse to fine. Nodes are in order of id."""
    nodes = result.table("nodes").sort(pl.col("node").cast(int))
    paths = (nodes.select(result.levels[: depth + 1]) for depth in range(len(result.levels)))
    return np.array([each.to_struct().rank("dense").to_numpy() for each in paths], np.int64)


def found_copies(result: DiscoveryResult, metablock: Ints) -> list[set[int]]:
    """Each motif's copies, as the planted metablocks that most of their nodes are in."""
    nodes = result.table("nodes").sort(pl.col("node").cast(int)).select(result.levels).to_numpy()

    def planted(copy: list[str]) -> int:
        return int(np.bincount(metablock[(nodes[:, : len(copy)] == copy).all(axis=1)]).argmax())

    return sorted((set(map(planted, each)) for each in result.model.motifs.values()), key=min)
