"""Score a test against the truth, and average the scores with Monte Carlo intervals."""

from typing import NamedTuple

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.stats import Decision, is_rejected
from blockmotif.schema.analysis import Interval


class Scores(NamedTuple):
    """One method on one cohort. Their means are the rates; NaN where a replicate has no say."""

    rejection_rate: float
    level: float
    power: float
    false_discovery_rate: float


def score(decision: Decision, different: Bools, alpha: float) -> Scores:
    """`different` is the truth."""
    log_p, rejected = decision.tests.log_p, decision.rejected
    equal = log_p[~different & ~np.isnan(log_p)]
    return Scores(
        rejection_rate=float(decision.rejected_overall),
        level=is_rejected(equal, alpha).mean() if len(equal) else np.nan,
        power=rejected[different].mean() if different.any() else np.nan,
        false_discovery_rate=rejected[~different].sum() / max(rejected.sum(), 1),
    )


def moments(scores: Floats) -> Floats:
    """The number, sum and sum of squares of scores along the first axis, on a new last axis."""
    return np.stack([np.nansum(each, axis=0) for each in (scores >= 0, scores, scores**2)], -1)


def rate(summed: Floats, alpha: float = 0.05) -> Interval | None:
    """The mean of scores in [0, 1], from their moments, with Wilson's interval.

    A score that averages over many groups varies less than a coin would, so it counts as more
    than one trial. Tests within a replicate need not be independent.
    """
    count, total, squares = summed.tolist()
    if count == 0:
        return None
    mean = total / count
    variance = squares / count - mean**2
    trials = count * mean * (1 - mean) / variance if variance > 1e-12 else count
    low, high = proportion_confint(mean * trials, trials, alpha, method="wilson")
    low, high = min(max(low, 0), mean), max(min(high, 1), mean)
    return Interval(estimate=mean, low=low, high=high)
