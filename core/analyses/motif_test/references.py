"""P-values together with the name of the distribution that they come from."""

from dataclasses import dataclass

import numpy as np

from blockmotif.core.arrays import Array, Floats
from blockmotif.core.stats import Reference

EXACT, MOMENTS, F, ROTATION = Reference.EXACT, Reference.MOMENTS, Reference.F, Reference.ROTATION
BINOMIAL, MONTE_CARLO, NODES = Reference.COUNTS, Reference.PERMUTATION, Reference.NODE_PERMUTATION
REFERENCES = np.array([each.label for each in Reference], object)
REFERENCES[[BINOMIAL, MONTE_CARLO]] = "binomial", "monte_carlo"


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
