"""Fisher's two-sided exact test at any odds ratio, on many 2 x 2 tables at once.

A table is a column (edges a, non-edges a, edges b, non-edges b). With its margins fixed it can
only move along `_STEP`, and its probability is log-concave along that line. So each tail is summed
outwards from its first table until the terms vanish, and the work grows with the square root of
the counts.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from blockmotif.core.arrays import Floats

_STEP = np.array([[1.0], [-1.0], [-1.0], [1.0]])
_SWAP_SIDES = [2, 3, 0, 1]
_TABLES_AT_ONCE = 1024
_TERMS_AT_ONCE = 65_536  # stay in the processor's cache


def log_exact_p(
    edges_a: ArrayLike,
    pairs_a: ArrayLike,
    edges_b: ArrayLike,
    pairs_b: ArrayLike,
    odds_ratio: ArrayLike = 1.0,
) -> Floats:
    """The log probability of the tables no likelier than the observed one. Arguments broadcast.

    `odds_ratio` is the null's odds of an edge on side a over those on side b: positive and finite.
    """
    given = np.broadcast_arrays(edges_a, pairs_a, edges_b, pairs_b, odds_ratio)
    x, n, y, m, odds = np.array(given, float).reshape(5, -1)
    tables = np.stack([x, n - x, y, m - y])
    log_p = np.empty(len(odds))
    for start in range(0, len(odds), _TABLES_AT_ONCE):
        some = slice(start, start + _TABLES_AT_ONCE)
        log_p[some] = _log_p(tables[:, some], odds[some])
    return log_p.reshape(given[0].shape)


def _log_p(observed: Floats, odds: Floats) -> Floats:
    distance = _mode(observed, odds) - observed[0]
    # Name the sides so that the observed table lies below the mode.
    observed = np.where(distance < 0, observed[_SWAP_SIDES], observed)
    odds, distance = np.where(distance < 0, 1 / odds, odds), np.abs(distance)
    mode = observed + _STEP * distance
    height = _log_height(mode, odds, -distance)
    ceiling = height + 1e-12 + 1e-14 * distance  # equal probabilities may round apart

    log_p = np.zeros(len(odds))
    off_mode = ceiling < 0
    observed, mode = observed[:, off_mode], mode[:, off_mode]
    odds, distance, height, ceiling = np.stack([odds, distance, height, ceiling])[:, off_mode]
    far, far_height = _far_tail_start(mode, odds, ceiling, distance)
    starts = [observed[_SWAP_SIDES], mode + _STEP * far, mode[_SWAP_SIDES], mode]
    sums = _sum_upwards(np.hstack(starts), np.concatenate([1 / odds, odds] * 2))
    near_tail, far_tail, below, above = sums.reshape(4, -1)
    tails = near_tail + far_tail * np.exp(far_height - height)
    log_p[off_mode] = np.minimum(height + np.log(tails / (below + above - 1)), 0)
    return log_p


def _mode(table: Floats, odds: Floats) -> Floats:
    """The likeliest count on side a: the root of a quadratic (Liao and Rosen 2001)."""
    x, not_x, y, not_y = table
    pairs, edges, slack = x + not_x + 1, x + y + 1, not_y - x
    linear, constant = odds * (pairs + edges) + slack, odds * pairs * edges
    root = np.sqrt(np.maximum(linear**2 - 4 * (odds - 1) * constant, 0))
    with np.errstate(divide="ignore", invalid="ignore"):  # each form where it does not cancel
        mode = np.where(
            linear > 0, 2 * constant / (linear + root), (linear - root) / (2 * odds - 2)
        )
    return np.asarray(np.clip(np.floor(mode), np.maximum(-slack, 0), np.minimum(pairs, edges) - 1))


def _log_height(table: Floats, odds: Floats, steps: Floats) -> Floats:
    """The log probability `steps` above `table`, less that of `table`.

    Stirling's series lets the large terms cancel on paper. Differences of log-gamma values would
    lose six digits at counts of 1e9.
    """
    start, shift = table + 1, _STEP * steps
    end = start + shift
    growth = np.copysign(np.log1p(np.abs(shift) / np.minimum(start, end)), shift)
    curvature = (end - 0.5) * growth + _stirling_error(end) - _stirling_error(start)
    slope = np.log(odds * (start[1] * start[2]) / (start[0] * start[3]))
    return np.asarray(steps * slope - curvature.sum(axis=0))


_SMALL = np.arange(1.0, 64)
_SMALL_ERRORS = (
    special.gammaln(_SMALL) - (_SMALL - 0.5) * np.log(_SMALL) + _SMALL - np.log(2 * np.pi) / 2
)


def _stirling_error(z: Floats) -> Floats:
    inverse_square = 1 / z**2
    series = (1 / 12 - (1 / 360 - inverse_square / 1260) * inverse_square) / z
    return np.where(z > _SMALL[-1], series, _SMALL_ERRORS.take(z.astype(int) - 1, mode="clip"))


def _far_tail_start(
    mode: Floats, odds: Floats, ceiling: Floats, guess: Floats
) -> tuple[Floats, Floats]:
    """The steps to the first table above the mode whose height is under `ceiling`, and that height.

    Newton's method on a concave function overshoots at most once, and then only comes back.
    """
    last = np.minimum(mode[1], mode[2])
    steps = np.minimum(guess, last)
    height = np.empty(len(odds))
    moving, limit = np.arange(len(odds)), last
    while len(moving):
        here = steps[moving]
        height[moving] = _log_height(mode[:, moving], odds[moving], here)
        x, not_x, y, not_y = mode[:, moving] + _STEP * here
        with np.errstate(divide="ignore"):
            fall = np.log(x * not_y / (odds[moving] * (not_x + 1) * (y + 1)))
        move = np.ceil((height[moving] - ceiling[moving]) / np.maximum(fall, 1e-30))
        steps[moving] = np.minimum(np.maximum(here + move, 1), limit[moving])
        moving, limit = moving[steps[moving] != here], steps.copy()
    # Where even the last table is too likely, there is no far tail.
    return steps, np.where((height > ceiling + 1e-9) & (steps == last), -np.inf, height)


def _sum_upwards(tables: Floats, odds: Floats) -> Floats:
    """The probability of each table and all above it, in units of its own."""
    total, term = np.ones(len(odds)), np.ones(len(odds))
    active, done = np.arange(len(odds)), 0
    while len(active):
        width = min(max(done, 8, 2048 // len(active)), _TERMS_AT_ONCE // len(active))
        steps = np.arange(done, done + width, dtype=float)[:, None]
        x, not_x, y, not_y = tables[:, active]
        ratios = (not_x - steps) * (y - steps) / ((x + 1 + steps) * (not_y + 1 + steps))
        ratios *= odds[active]
        ratios[0] *= term[active]
        terms = np.cumprod(ratios, axis=0, out=ratios)  # zero from the last table on
        total[active] += terms.sum(axis=0)
        term[active] = terms[-1]
        active, done = active[terms[-1] > 1e-15], done + width
    return total
