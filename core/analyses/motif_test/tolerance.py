"""Near-ties (Eq. 3): is a group's spread beyond a bound, within it, or can the data not tell?"""

import numpy as np

from blockmotif.core.analyses.motif_test.batches import Batch, Cohort
from blockmotif.core.analyses.motif_test.local import local_tests
from blockmotif.core.analyses.motif_test.spread import Spread, spread_of_edges, spread_of_subjects
from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import log_t_p
from blockmotif.schema.analysis import Measure


def near_ties(
    counts: Counts,
    model: Model,
    *,
    tolerance: float | None = None,
    epsilon: float | None = None,
    measure: Measure = "density",
    dispersion: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Each group's uncorrected log p-values for `differs` and for `equivalent`; NaN if untested.

    The unit is the subject if there are several, and else the edge, or with `dispersion` the node.
    """
    # The bound on the spread is scale x level^power.
    scale, power = (tolerance, 1.0) if tolerance else (np.sqrt(epsilon or 0), 0.5)
    log_p = np.full((2, model.group_count), np.nan)
    cohort = Cohort(counts, model, measure, dispersion)
    for batch in cohort:
        log_p[:, batch.groups] = _test(batch, scale, 0 if measure == "log_mean_weight" else power)
    # To exceed a bound is to exceed zero, which has the sharper test on sparse cells.
    method = "paired" if cohort.subject.any() else "wilks_aggregated"
    tie = local_tests(counts, model, [method], measure=measure)[method].log_p
    return np.maximum(log_p[0], tie), np.where(np.isnan(tie), np.nan, log_p[1])


def _test(batch: Batch, scale: float, power: float) -> Floats:
    """A claim has to hold against every kind of noise that applies."""
    tails = []
    if batch.cohort.subject.any():
        # Subjects that do not vary at all show no more than that they are on one side.
        spread, subjects = spread_of_subjects(batch), batch.informative.sum(axis=0)
        tails.append(_tails(spread, scale, power, constant=-np.maximum(subjects, 1) * np.log(2)))
    if not batch.weighted:
        tails.append(_tails(spread_of_edges(batch.pooled), scale, power, constant=np.log([0.5])))
    return np.asarray(np.max(tails, axis=0))


def _tails(spread: Spread, scale: float, power: float, constant: Floats) -> Floats:
    bound = scale * np.abs(spread.level) ** power
    mean, deviation = spread.expect(bound, ratio(power * bound, spread.level))
    if power < 1:
        # Subjects' levels are skewed and move the spread more than the bound: take no credit.
        deviation = np.maximum(deviation, spread.expect(bound, 0 * bound)[1])
    excess = np.sqrt(spread.square) - mean
    beyond = np.array([excess, -excess]) - spread.half_step
    near = log_t_p(ratio(beyond, deviation), spread.df) - np.log(2)
    near = np.where(deviation > 1e-12 * bound, near, constant)
    return np.where(beyond > 0, near, np.log1p(-np.exp(near)))
