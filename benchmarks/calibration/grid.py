"""The settings' common axes, and the counts that they stand for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from math import isqrt
from typing import Any

import numpy as np

from blockmotif.core.analyses.simulation.population import cohort_counts
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.models.ties import Model

SIZES = [
    (1, 0.1),
    (1, 0.5),
    (6, 1.5),
    (100, 0.1),
    (100, 5),
    (100, 50),
    (40_000, 0.1),
    (40_000, 1.5),
    (40_000, 15),
    (40_000, 1000),
]
"""The pairs and the expected edges of the smallest cell."""

BALANCES = ["equal", "1:10", "ragged"]
"""Cells have the same pairs; every other one has ten times more; or subjects' own sizes vary."""

NOISES = ["none", "subject", "cell", "uneven"]
"""Log-normal, 30% for each subject; that and 10% for each cell; normal, 20% on one cell alone."""

_NO_BLOCKS = Blocks((), directed=False)


def share_of(full: bool, one_in: int, *axes: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """The full grid, or every nth point of it. An n prime to the axes' lengths spreads evenly."""
    return islice(product(*axes), 0, None, 1 if full else one_in)


def draw_pairs(
    pairs: int, balance: str, shape: tuple[int, int, int], rng: np.random.Generator
) -> Ints:
    """Shapes here are (subjects, replicates, cells)."""
    if balance == "ragged":
        drawn = rng.integers(pairs // 2, 2 * pairs, shape, endpoint=True)
        drawn[0] = drawn[0].clip(min=1)  # a model leaves out a cell that no subject has
        return drawn
    return np.where((np.arange(shape[2]) % 2 == 1) & (balance == "1:10"), 10 * pairs, pairs)


def draw_noise(noise: str, shape: tuple[int, int, int], rng: np.random.Generator) -> Floats:
    """Factors of mean 1 for the probabilities."""
    if noise == "none":
        return np.ones(shape)
    if noise == "uneven":
        factors = np.ones(shape)
        factors[..., 0] = rng.normal(1, 0.2, shape[:2])
        return factors
    factors = log_normal(0.3, (*shape[:2], 1), rng)
    return factors * (log_normal(0.1, shape, rng) if noise == "cell" else np.ones(shape))


def log_normal(spread: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    return rng.lognormal(-(spread**2) / 2, spread, shape)


def draw_counts(pairs: Ints, probabilities: Floats, rng: np.random.Generator) -> Counts:
    """A row for each subject, with the replicates side by side."""
    edges = rng.binomial(pairs, probabilities.clip(0, 1))
    if pairs.ndim == 1:
        pairs = np.broadcast_to(pairs, (1, *edges.shape[1:]))
    return cohort_counts(_NO_BLOCKS, edges.reshape(len(edges), -1), pairs.reshape(len(pairs), -1))


def with_weights(counts: Counts, rng: np.random.Generator) -> Counts:
    """Skewed weights: each edge's is gamma, with mean 10 and standard deviation 14."""
    return replace(counts, weights=rng.gamma(counts.edges / 2, 20))


def groups_of(cells: int, groups: int) -> Model:
    blocks = Blocks(((),) * (isqrt(cells * groups) + 1), directed=True)  # at least so many cells
    return Model(blocks, np.repeat(np.arange(groups), cells), np.ones(groups, bool), [])


def visible_effect(variance: float, cells: int, tests_df: int) -> float:
    """The relative rise in half the cells that an ideal test finds about four times in five.

    `variance` is that of one cell's mean density, relative to its square.
    """
    noncentrality = 4.3 + 2.5 * np.sqrt(2 * tests_df)
    return float(np.sqrt(4 * variance * noncentrality / cells))
