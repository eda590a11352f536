"""One table for a whole cohort that is fit to test, where plain sums over graphs are not.

Plain sums go wrong in two ways. If the denser graphs have the larger left blocks, the left looks
denser though every graph is symmetric (Simpson's paradox). And scans of one subject repeat the
same edges. With equal block sizes and one scan each, the table here is the plain sum.
"""

import numpy as np

from blockmotif.core.arrays import Floats, Ints, ratio
from blockmotif.core.stats.contingency.tables import Tables


def pool(scans: Tables, subject: Ints) -> Tables:
    """Size the cells so that each expects the sum of what it expects in each graph."""
    if scans.same_pairs and subject.max() == len(subject) - 1:
        return scans.pooled()
    full = scans.total_edges.sum(axis=0) > scans.total_pairs.sum(axis=0) / 2
    if full.any():
        scans = Tables(np.where(full, scans.pairs - scans.edges, scans.edges), scans.pairs)
    summed = scans.pooled()
    edges, pairs = summed.edges, ratio(scans.expected.sum(axis=0), summed.density)
    copies = _design_effect(scans, subject)
    # Rounding twice keeps the order of a sum from deciding which way a half goes.
    edges, pairs = np.rint(np.round([edges / copies, pairs / copies], 6))
    pairs = np.maximum(pairs, edges)
    return Tables(np.where(full, pairs - edges, edges), pairs)


def _design_effect(scans: Tables, subject: Ints) -> Floats | float:
    """How many times over the scans tell the same thing (Kish): 1 if they are independent.

    Scans are alike to the extent that they differ by less than chance would make them. That is
    hard to judge on few subjects, so the estimate leans toward identical scans, and fully for one.
    """
    repeats = np.bincount(subject)
    if repeats.max() == 1:
        return 1
    residuals = scans.edges - scans.expected
    sums = np.add.reduceat(residuals[np.argsort(subject)], np.cumsum(repeats) - repeats)
    others = repeats[subject, None] - 1
    # The squared differences between every two scans of a subject.
    differing = ((others + 1) * (residuals**2).sum(axis=1)).sum(axis=0) - (sums**2).sum(axis=(0, 1))
    variance = scans.variance
    by_chance = (others * variance).sum(axis=0)
    unshared = np.minimum(differing, by_chance) * (1 - 1 / len(repeats))
    return 1 + ratio(by_chance - unshared, variance.sum(axis=0))
