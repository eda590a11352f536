"""Graphs unlike the rest of their cohort, in their pattern of connections or in their density.

A graph's isolation is the distance within which it finds a sixth of the other graphs. So a strain
or a site larger than that vouches for its own members, while a few graphs with one fault do not.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.special import stdtrit

from blockmotif.core.arrays import Array, Floats, Ints
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.sliced import cell_slices
from blockmotif.schema.checks import UnusualGraph

FEWEST_GRAPHS = 6
_NEIGHBOURS = 1 / 6
_FALSE_ALARMS = 0.005  # for a whole cohort and one score, where that score is normal
_LEAST_SPREAD = 0.02  # on the log scale: a very uniform cohort does not make a tiny step remarkable
_ORDINARY_PAIRS = 0.99
_MOST_CELLS, _MOST_PEERS = 4096, 256
_MAD_TO_SD, _MAD_EFFICIENCY = 1.4826, 0.37


def unusual_graphs(counts: Counts) -> list[UnusualGraph]:
    """The most unusual first."""
    if len(counts.names) < FEWEST_GRAPHS:
        return []
    peers = _sample(len(counts.names), _MOST_PEERS)
    edges = counts.edges.sum(axis=1)
    density = (edges + 0.5) / (counts.pairs.sum(axis=1) + 1)
    log_density = np.log(density)[:, None]
    by_density = _distances([log_density - log_density.mean()], peers)
    by_pattern = _distances(_patterns(counts, density), peers)
    isolation = _isolation(by_pattern)
    # Edges come and go singly. Where k of them differ, a distance is their step times the root of
    # k, which varies by a half (Poisson) however alike the graphs are otherwise.
    step = 1 / max(np.median(edges) / counts.edges.shape[1], 1)
    by_chance = np.abs(isolation - np.median(isolation)) / (step / 2)
    views: dict[str, tuple[Floats, Floats, Floats | float]] = {
        "density_ratio": (density, by_density, np.inf),
        "pattern_ratio": (isolation, by_pattern, by_chance),
    }
    found: dict[int, dict[str, float]] = {}
    for field, (values, distances, most) in views.items():
        ratio = values / np.median(values)
        for row, score in _outliers(np.log(ratio), distances, peers, most).items():
            why = found.setdefault(row, {"score": score})
            why |= {"score": max(score, why["score"]), field: ratio[row]}
    unusual = [
        UnusualGraph.model_validate({"name": counts.names[row], **why})
        for row, why in sorted(found.items())
    ]
    return sorted(unusual, key=lambda graph: -graph.score)


def _outliers(
    excess: Floats, distances: Floats, peers: Ints, most: Floats | float
) -> dict[int, float]:
    """Robust scores, by row, of the graphs that both score high and stand apart."""
    score = np.abs(excess) / max(_MAD_TO_SD * np.median(np.abs(excess)), _LEAST_SPREAD)
    score = np.minimum(score, most)
    # Student's t allows for the error in a spread that comes from few graphs.
    suspect = score > stdtrit(_MAD_EFFICIENCY * len(score), 1 - _FALSE_ALARMS / len(score))
    if not suspect.any():
        return {}
    # Where graphs vary along few directions, those at the edge of the cloud score high too.
    ordinary = distances[np.ix_(~suspect, ~suspect[peers])]
    apart = _isolation(distances) > np.quantile(ordinary[np.isfinite(ordinary)], _ORDINARY_PAIRS)
    return {row: score[row] for row in np.flatnonzero(suspect & apart).tolist()}


def _isolation(distances: Floats) -> Floats:
    neighbour = int(np.ceil(_NEIGHBOURS * (distances.shape[1] - 1))) - 1
    return np.partition(distances, neighbour, axis=1)[:, neighbour]


def _sample(size: int, most: int) -> Ints:
    """Random, because a fixed stride could fall in step with blocks or sessions."""
    return np.sort(np.random.default_rng(0).choice(size, min(size, most), replace=False))


def _patterns(counts: Counts, density: Floats) -> Iterator[Floats]:
    size = counts.edges.shape[1]
    cells = _sample(size, _MOST_CELLS) if size > _MOST_CELLS else np.arange(size)
    for some in cell_slices((len(density), len(cells))):
        yield _pattern(counts, density, cells[some])


def _pattern(counts: Counts, density: Floats, cells: Ints) -> Floats:
    """Each cell's density over its graph's, on the root scale where counting noise is even."""
    pairs = counts.pairs[:, cells]
    present = pairs > 0
    patterns: Floats = np.multiply(pairs, density[:, None], order="C")
    np.divide(counts.edges[:, cells], patterns, out=patterns, where=present)
    np.sqrt(patterns, out=patterns)
    patterns -= patterns.sum(axis=0) / present.sum(axis=0).clip(min=1)
    patterns *= present  # a cell that a graph lacks counts as average
    return patterns


def _distances(coordinates: Iterable[Array], peers: Ints) -> Floats:
    """From every graph to each peer: never 0, and infinite from a graph to itself."""
    squares: Any = 0
    products: Any = 0
    for points in coordinates:
        squares += np.einsum("ij,ij->i", points, points)
        products += points @ points[peers].T
    squared = squares[:, None] + squares[peers] - 2 * products
    distances: Floats = np.sqrt(squared.clip(min=1e-9))
    distances[peers, np.arange(len(peers))] = np.inf
    return distances
