"""How far a group's cells lie apart, with tests and an interval.

The spread is the root of sum w (B_cell - B)^2, with w each cell's share of the pairs. Its observed
square is a noncentral quadratic form, whose root is close to normal (Patnaik 1949).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Array, Floats, ratio
from blockmotif.core.stats.families import is_rejected
from blockmotif.core.stats.local import LocalTests, decide
from blockmotif.core.stats.tails import critical_t, log_t_sf

_ROUNDS = 6  # of the fixed-point search for an interval's ends


@dataclass(frozen=True)
class Spread:
    """An entry for each group."""

    level: Floats
    """The group's mean, B."""
    square: Floats
    """The observed squared spread."""
    noise: Floats
    """What chance adds to `square`, on average."""
    variances: Callable[[Floats, Floats], tuple[Floats, Floats]]
    """From a true spread and its slope in B: the trace of the square of the noise's covariance,
    and the variance along the direction in which the cells differ."""
    df: Floats
    half_step: Floats | float = 0
    """Half of what moving one edge does to the observed spread."""
    skews: Callable[[Floats], Floats] = lambda slope: np.zeros((1, len(slope)))
    """From that slope: rows of estimates of the skewness along that direction."""

    def moments(self, true: Floats, slope: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the root of `square`, at a `true` spread."""
        squared_trace, along = self.variances(true, slope)
        mean_square = true**2 + self.noise
        variance = ratio(squared_trace / 2 + true**2 * along, mean_square)
        return np.sqrt(np.maximum(mean_square - variance, 0)), np.sqrt(variance)


def equivalence_test(spread: Spread, tolerance: float, *, power: float = 1) -> Floats:
    """Two rows of one-sided log p-values (Schuirmann 1987): against the null that the spread is at
    most tolerance x |B|^power, and against the null that it is at least that."""
    bound = tolerance * np.abs(spread.level) ** power
    slope = ratio(power * bound, spread.level)
    mean, deviation = spread.moments(bound, slope)
    if power < 1:
        # Subjects' levels are skewed and move the spread more than the bound: take no credit.
        deviation = np.maximum(deviation, spread.moments(bound, 0 * bound)[1])
    sides = np.array([[1], [-1]])
    beyond = sides * (np.sqrt(spread.square) - mean) - spread.half_step
    t, skew = ratio(beyond, deviation), sides * spread.skews(slope)[:, None]
    # A sample that misses a long tail is both off and steady: Hall's (1992) transformation.
    t = np.minimum(t, (t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6).min(axis=0))
    # Units that do not vary at all show no more than that they are on one side.
    agreeing = -np.log(2) * np.where(np.isfinite(spread.df), spread.df + 1, 1) * (beyond > 0)
    return np.where(deviation > 1e-12 * bound, log_t_sf(t, np.minimum(spread.df, 1e9)), agreeing)


def spread_interval(spread: Spread, *, alpha: float = 0.05, relative: bool = True) -> Floats:
    """The estimate, net of noise, and the spreads at which a near-tie test just rejects."""
    critical, observed = critical_t(spread.df, alpha), np.sqrt(spread.square)
    rows = [estimate := np.sqrt(np.maximum(spread.square - spread.noise, 0))]
    for side, outer in ((-1, np.minimum), (1, np.maximum)):
        # The long tail's arm grows by Johnson's (1978) term.
        skew = (side * spread.skews(ratio(estimate * relative, spread.level))).max(axis=0)
        end, arm = estimate, critical + np.maximum(skew, 0) * (2 * critical**2 + 1) / 6
        for _ in range(_ROUNDS):
            deviation = spread.moments(end, ratio(end * relative, spread.level))[1]
            mean = np.maximum(observed + side * (arm * deviation + spread.half_step), 0)
            end = np.sqrt(np.maximum(mean**2 + deviation**2 - spread.noise, 0)) * (mean > 0)
        rows.append(outer(end, estimate))
    scale = np.where(spread.level == 0, np.nan, np.abs(spread.level)) if relative else 1
    return np.asarray(np.array(rows) / scale)


@dataclass(frozen=True)
class Verdicts:
    verdict: Array
    """Places in `VERDICTS`."""
    log_p_differs: Floats
    """Adjusted, as is the next; NaN where untested."""
    log_p_equivalent: Floats


VERDICTS = ("differs", "equivalent", "undecided")


def decide_equivalence(
    differs: Floats, equivalent: Floats, *, alpha: float = 0.05, correction: str = "holm"
) -> tuple[Verdicts, Verdicts]:
    """From uncorrected log p-values, a verdict for each test, and one for all: that some test
    differs, or that all are equivalent. The last needs no correction, as it fails if any one test
    fails (Berger 1982)."""
    apart, close = (
        decide(LocalTests.of(np.nan, log_p, 0), alpha=alpha, correction=correction)
        for log_p in (differs, equivalent)
    )
    every = np.fmax.reduce(equivalent, initial=np.nan, keepdims=True)

    def verdicts(*log_p: Floats) -> Verdicts:
        return Verdicts(np.select(list(is_rejected(log_p, alpha)), [0, 1], 2), *log_p)

    return (
        verdicts(apart.log_p_adjusted, close.log_p_adjusted),
        verdicts(np.atleast_1d(apart.log_p_overall), every),
    )
