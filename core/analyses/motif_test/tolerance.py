"""Near-ties (Eq. 3): is a group's spread beyond a bound, within it, or can the data not tell?"""

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Batch
from blockmotif.core.analyses.motif_test.methods import Methods
from blockmotif.core.arrays import Bools, Floats, ratio
from blockmotif.core.graphs.measures import NEARLY_COMPLETE
from blockmotif.core.stats import equivalence_test
from blockmotif.core.stats.contingency.tables import take_cells


def near_ties(
    methods: Methods, *, tolerance: float | None = None, epsilon: float | None = None
) -> Floats:
    """Rows of uncorrected log p-values for `differs` and for `equivalent`; NaN if untested.

    The unit is the subject if there are several, and else the sample's nodes, or the edge.
    """
    sample = methods.sample
    scale, power = (tolerance, 1.0) if tolerance else (np.sqrt(epsilon or 0), 0.5)
    power *= sample.groups.measure != "log_mean_weight"
    tie = methods[
        "paired" if sample.subject.any() else "node" if sample.nodes else "wilks_aggregated"
    ]
    log_p = np.full((2, len(tie.tests.log_p)), np.nan)
    for batch in sample:
        if batch.spreads:
            tails = [equivalence_test(spread, scale, power=power) for spread in batch.spreads]
            differs, equivalent = np.nan_to_num(np.max(tails, axis=0))
            log_p[:, batch.groups] = differs, equivalent * ~_uninformative(batch, scale, power)
    # To exceed a bound is to exceed zero, which has the sharper test on sparse cells.
    log_p[0] = np.maximum(log_p[0], tie.tests.log_p)
    return np.where(tie.tests.tested, log_p, np.nan)


def _uninformative(batch: Batch, scale: float, power: float) -> Bools:
    """Where cells would look alike whatever they were: a stand-in has replaced the log of zero,
    the measure is the same everywhere, or it is presence and too few edges are missing."""
    scans, summed, counts = batch.scans, batch.summed, batch.sample.counts
    presence = np.ones(len(batch.groups), bool)
    if counts.weights is not None and batch.measure != "density":
        presence = (take_cells(counts.weights, batch.cells) == scans.edges).all(axis=(0, 1))
    # The spread if every missing edge were in the smallest cell.
    least = ratio(np.where(summed.pairs > 0, summed.pairs, np.inf).min(axis=0), summed.total_pairs)
    most = (1 - summed.density) * np.sqrt(ratio(1 - least, least))
    full = presence & (summed.density >= NEARLY_COMPLETE) & (most <= scale * summed.density**power)
    read = batch.sample.groups.read(batch.cells)[0].means.reshape(-1, *batch.cells.shape[::-1])
    low, high = np.fmin.reduce(read, axis=(0, 2)), np.fmax.reduce(read, axis=(0, 2))
    constant = (low == high) & batch.sample.subject.any()
    return np.asarray(full | constant | ((low == 0) & (batch.measure == "log_mean_weight")))
