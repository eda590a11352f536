"""Permute subjects, or flip their signs, after taking out the covariates (Freedman and Lane 1983).

A draw moves the design's rows instead of the data's, so a batch of draws is a few matrix products.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from blockmotif.core.analyses.two_sample.comparison import Options
from blockmotif.core.analyses.two_sample.linear import Design
from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats import draws_needed
from blockmotif.core.stats.old_resampling import Draws, Resampled, resample, sign_flips


def permutation_test(
    responses: Floats, design: Design, options: Options
) -> tuple[Resampled, Draws]:
    """`responses` are subjects by cells, none missing. The statistic is the t-test's."""
    rng, (subjects, cells) = np.random.default_rng(options.seed), responses.shape
    permutations = draws_needed(options.permutations, cells, options.alpha, options.correction)
    paired = options.paired
    draws = (
        sign_flips(subjects, permutations, rng) if paired else _orders(design, permutations, rng)
    )
    # Single precision is twice as fast, and its error is far below that of drawing at random.
    statistics = _statistics(
        responses, design, paired, np.float64 if draws.complete else np.float32
    )
    done = 0

    def reporting(batch: Array) -> Array:
        nonlocal done
        options.progress(done / draws.count)
        done += len(batch)
        return statistics(batch)

    unchanged = np.ones(subjects) if paired else np.arange(subjects)
    observed = statistics(unchanged[None])[0]
    observed -= 30 * np.finfo(observed.dtype).eps * np.sqrt(observed + 1e-6)  # ties stay ties
    return resample(observed, reporting, draws, width=subjects), draws


def _statistics(
    responses: Floats, design: Design, paired: bool, precision: type
) -> Callable[[Array], Array]:
    """Gives t^2 / (t^2 + df), which orders as |t| does and stays finite with no spread."""
    nuisance = design.basis[:, :-1]
    residuals = responses - nuisance @ (nuisance.T @ responses)
    residuals = (residuals / np.linalg.norm(residuals, axis=0)).astype(precision)
    squares = residuals**2
    weights: Array = (design.variance_weights * design.df).astype(precision)
    sizes, directions = _principal_directions(design, centred=not paired)
    constant = np.ptp(design.variance_weights) < 1e-12 * design.variance_weights.max()

    def statistics(batch: Array) -> Array:
        def squared_product(vector: Floats) -> Array:
            product: Array = (vector * batch if paired else vector[batch]).astype(
                precision
            ) @ residuals
            return np.square(product, out=product)

        explained = squared_product(design.contrast)
        total = np.full_like(explained, weights[0]) if constant else weights[batch] @ squares
        for size, direction in zip(sizes, directions.T, strict=True):
            term = squared_product(direction * np.sqrt(abs(size)))
            (np.add if size > 0 else np.subtract)(total, term, out=total)
        np.maximum(total, 1e-6 * weights.max(), out=total)
        return np.divide(explained, total, out=explained)

    return statistics


def _principal_directions(design: Design, *, centred: bool) -> tuple[Floats, Floats]:
    """The low-rank part of estimate^2 + df x variance, as the fewest signed squares."""
    left, right = design.variance_form
    left = np.column_stack([design.contrast, design.df * left])
    right = np.column_stack([design.contrast, right])
    if centred:  # residuals sum to zero in any order
        left, right = left - left.mean(axis=0), right - right.mean(axis=0)
    span = np.linalg.qr(left).Q
    sizes, vectors = np.linalg.eigh(span.T @ left @ (right.T @ span))
    kept = np.abs(sizes) > 1e-11 * design.df * design.variance_weights.max()
    return sizes[kept], span @ vectors[:, kept]


def _orders(design: Design, permutations: int, rng: np.random.Generator) -> Draws:
    """Rows that give each subject a row of the design; side a's come first."""
    subjects, size_a = len(design.matrix), int(design.matrix[:, -1].sum())
    everyone = range(subjects)
    orders: Iterator[tuple[int, ...]]
    if design.matrix.shape[1] > 2:
        others, orders = math.factorial(subjects) - 1, itertools.permutations(everyone)
    else:  # without covariates, only who is on which side matters
        # With equal sides, the splits of the second half mirror those of the first.
        others = math.comb(subjects, size_a) // (2 if 2 * size_a == subjects else 1) - 1
        orders = (
            (*chosen, *sorted(set(everyone).difference(chosen)))
            for chosen in itertools.combinations(everyone, size_a)
        )
    count = min(others, permutations)

    def batches(size: int) -> Iterator[Array]:
        next(orders)  # the observed one
        for start in range(0, count, size):
            rows = min(size, count - start)
            if count == others:
                yield np.argsort(list(itertools.islice(orders, rows)), axis=1)
            else:
                yield np.argsort(rng.random((rows, subjects)), axis=1)

    return Draws(count, count == others, batches)
