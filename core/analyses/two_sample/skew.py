"""Guard the t-test where one side is skewed and the noisier.

When such a side's mean comes out short of its long tail, so does its variance, which inflates t.
A cell's tilt is side a's share of the squared error less side b's, from -1 to 1.
"""

import numpy as np

from blockmotif.core.analyses.two_sample.linear import Fit
from blockmotif.core.analyses.two_sample.sample import Sample
from blockmotif.core.analyses.two_sample.scaling import mean_of_present
from blockmotif.core.arrays import Floats
from blockmotif.core.stats import log_t_p

_UNEVEN = 0.11  # as from noise of 20% against 7%, below which Welch's test holds its level
_FAR_NOISIER = 5  # a ratio of variances that one cell seldom shows by chance
_LEEWAY = 1.5  # how far a p-value may be out, on the word of one cell's variances


def typical_tilt(sample: Sample) -> float:
    """The median over cells, or 0 if the sides vary too much alike, or too little, to matter.

    One cell's own is no guide, since t misleads just when the noisy side comes out quiet.
    """
    if sample.lone_side or not sample.skewed:
        return 0
    (a, b), sizes = _variances(sample)
    skew = (a - b) / np.sqrt(2 * (a + b)) / _room(sample, mean_of_present(sample.values))
    known = np.isfinite(skew)
    if not known.any() or abs(np.median(skew[known])) < _UNEVEN:
        return 0
    a, b = np.array([a, b]) / sizes
    return float(np.median(((a - b) / (a + b))[known]))


def johnson_guard(sample: Sample, fit: Fit, df: Floats, means: Floats, typical: float) -> Floats:
    """Johnson's (1978) correction of t, and NaN for the cells that need none.

    The skewness is that of log-normal noise (for densities, on the odds), because the samples
    that mislead are those that hide their own.
    """
    variances, sizes = _variances(sample)
    tilt = np.clip(np.subtract(*variances / sizes) / fit.error**2, -1, 1)
    ratio = np.divide(*_room(sample, means))
    shrinkage = np.fmin(np.minimum(ratio**tilt, ratio**typical), 1)
    log_p = log_t_p(shrinkage * fit.estimate / fit.error, df)
    if not typical:
        plain = variances.max(axis=0) > _FAR_NOISIER * variances.min(axis=0)
        log_p = np.where(plain, log_p - np.log(_LEEWAY), np.nan)
    return np.where(np.isfinite(ratio), log_p, np.nan)


def _room(sample: Sample, means: Floats) -> Floats:
    """What the noise is proportional to at these means; NaN at or past a bound."""
    room = means * (1 - means / min(sample.scale, 1)) if sample.binary else means
    return np.where(room > 0, room, np.nan)


def _variances(sample: Sample) -> tuple[Floats, Floats]:
    """Between subjects, and how many have the cell; each with a row for each side."""
    sides = np.split(sample.values, [sample.size_a])
    sizes = np.array([np.isfinite(side).sum(axis=0) for side in sides], float)
    squares = np.array([mean_of_present((side - mean_of_present(side)) ** 2) for side in sides])
    return squares * sizes / (sizes - 1), sizes
