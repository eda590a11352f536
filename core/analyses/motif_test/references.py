"""P-values together with the name of the distribution that they come from."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.motif_test.tables import ratio
from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats import log_chi2_sf

REFERENCES = np.array(
    ["exact", "moments", "f", "rotation", "binomial", "monte_carlo", "node_permutation"], object
)
EXACT, MOMENTS, F, ROTATION, BINOMIAL, MONTE_CARLO, NODES = range(len(REFERENCES))


@dataclass(frozen=True)
class Tail:
    log_p: Floats
    reference: Array
    """Places in `REFERENCES`."""

    def at_least(self, other: "Tail", where: Array | bool = True) -> "Tail":
        """The larger p-value holds its level wherever either does. NaN stays where it is."""
        larger = (other.log_p > self.log_p) & where
        reference = np.where(larger, other.reference, self.reference)
        return Tail(np.where(larger, other.log_p, self.log_p), reference)


@dataclass(frozen=True)
class Tested:
    statistic: Floats
    log_p_asymptotic: Floats
    tail: Tail

    def guarded(self, by: Tail, where: Array | bool = True) -> "Tested":
        return Tested(self.statistic, self.log_p_asymptotic, self.tail.at_least(by, where))


def reference_names(codes: Array, defined: Array) -> Array:
    names: Array = REFERENCES[codes]
    names[~defined] = None
    return names


def log_moment_tail(excess: Floats, variance: Floats, third: Floats) -> Floats:
    """The upper tail of the shifted and scaled chi-square with these cumulants (Pearson 1959)."""
    scale = ratio(third, 4 * variance)
    df = np.round(ratio(variance, 2 * scale**2), 12)  # a whole number has a quicker tail
    return np.where(df > 0, log_chi2_sf(df + ratio(excess, scale), np.where(df > 0, df, 1)), 0)
