"""What a linear model estimates for each response, and its confidence intervals."""

from dataclasses import dataclass, fields, replace

import numpy as np

from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.stats.local import LocalTests
from blockmotif.core.stats.tails import critical_t


@dataclass(frozen=True)
class Regression:
    """The last axis has an entry for each column; NaN where too few rows have a value."""

    tests: LocalTests
    estimate: Floats
    """The first tested coefficient, which the fields below are about too."""
    error: Floats
    df: Floats
    means: Floats
    """For a factor, a row for its last level and one for its first: the mean at the average
    covariates. The coefficient of a factor of two levels is their difference."""
    sizes: Floats
    """Like `means`: the rows at each level."""
    shares: Floats
    """Like `means`: each level's share of the coefficient's variance. Only with `ratios`."""
    log_ratio_error: Floats
    """The standard error of the log of the means' ratio, where all values have one sign."""

    @classmethod
    def untested(cls, count: int) -> "Regression":
        single, double = np.full((4, count), np.nan), np.full((3, 2, count), np.nan)
        return cls(LocalTests.untested(count), *single[:3], *double, single[3])  # type: ignore[call-arg]

    def __setitem__(self, columns: Ints | slice, other: "Regression") -> None:
        self.tests[columns] = other.tests
        for field in fields(self)[1:]:
            getattr(self, field.name)[..., columns] = getattr(other, field.name)

    def interval(self, alpha: float = 0.05) -> Floats:
        """Rows of the coefficient and its interval's ends."""
        t = critical_t(self.df, alpha)
        margin = t * np.where(self.error > 0, self.error, np.nan)
        with np.errstate(all="ignore"):
            arms = t * self.error * np.sqrt(self.shares) / np.abs(self.means)
            grow = np.expm1(arms * self._skew_gain(arms / t, t)) / arms
            shrink = -np.expm1(-arms) / arms
            up, down = np.where(self.means > 0, [grow, shrink], [shrink, grow])
            gains = np.sqrt(self._mixed(down[0], up[1], up[0], down[1]))
        below, above = margin * np.where(np.isfinite(gains), gains, 1)
        return np.stack([self.estimate, self.estimate - below, self.estimate + above])

    def ratio_interval(self, alpha: float = 0.05) -> Floats:
        """The same for the ratio of the two means."""
        t, error = critical_t(self.df, alpha), self.log_ratio_error
        with np.errstate(all="ignore"):
            relative = self.shares / self.means**2
            own = replace(self, shares=relative / relative.sum(axis=0))
            gain = own._skew_gain(error * np.sqrt(own.shares), t)
            gains = np.nan_to_num(np.sqrt(own._mixed(1, gain[1], gain[0], 1)), nan=1)
            below, above = t * np.where(error > 0, error, np.nan) * gains
            return np.asarray(self.means[0] / self.means[1] * np.exp([0 * t, -below, above]))

    def _skew_gain(self, relative_errors: Floats, t: Floats) -> Floats:
        """A sample of skewed amounts usually misses the largest, and comes out low and quiet. This
        lengthens a mean's upper arm by Johnson's (1978) correction, at the skewness of a log-normal
        with the sample's coefficient of variation, as its own skewness runs far too low."""
        variation = relative_errors * np.sqrt(self.sizes)
        skewness = variation * (3 + variation**2) / np.sqrt(self.sizes)
        return np.asarray(1 + skewness * (2 * t**2 + 1) / (6 * t))

    def _mixed(self, *gains: Floats | float) -> Floats:
        """Arms add in squares (Zou and Donner 2008): the levels' gains below, then those above."""
        squares = np.square(np.broadcast_arrays(*gains)).reshape(2, 2, -1)
        return np.asarray(np.where(self.shares == 0, 0, self.shares * squares).sum(axis=1))
