"""An effect size with its interval for each group."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from blockmotif.core.analyses.motif_test.batches import Batch, Cohort
from blockmotif.core.analyses.motif_test.spread import Spread, spread_of_edges, spread_of_subjects
from blockmotif.core.arrays import Array, Floats, ratio
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.models.ties import Model
from blockmotif.core.stats import ratio_interval, wilson_interval
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.schema.analysis import Measure, Unit

_SIDES = np.array([[-1], [1]])
_ROUNDS = 6  # of the fixed-point search for an interval's ends


@dataclass(frozen=True)
class Effects:
    kind: Array
    estimate: Floats
    low: Floats
    high: Floats


def effects(
    counts: Counts,
    model: Model,
    unit: Unit,
    *,
    alpha: float = 0.05,
    measure: Measure = "density",
    dispersion: Floats | None = None,
) -> Effects:
    kind, found = np.full(model.group_count, None), np.full((3, model.group_count), np.nan)
    relative = measure != "log_mean_weight"
    for batch in Cohort(counts, model, measure, dispersion):
        name, find = ("difference", _difference) if len(batch.cells) == 2 else ("spread", _spread)
        kind[batch.groups] = f"relative_{name}" if relative else name
        found[:, batch.groups] = find(batch, unit, 1 - alpha / 2, relative)
    return Effects(kind, *found)


def _difference(batch: Batch, unit: Unit, quantile: float, relative: bool) -> Floats:
    if unit != "subject":
        return _edge_difference(batch.pooled, quantile)
    own = _subject_difference(batch, quantile, relative)
    if not relative:
        return own
    # Chance is measured within each graph, as the tests' guard has it.
    shrink = np.sqrt((batch.scans.variance.sum(axis=0) + 2) / (batch.summed.variance + 2))
    by_edges = _edge_difference(batch.pooled, quantile)
    by_chance = np.clip(own[0] + (by_edges - by_edges[0]) * np.minimum(shrink, 1), -2, 2)
    # Weights speak for themselves, unless one cell never has any.
    return np.where(batch.weighted & batch.summed.edges.all(axis=0), own, _wider(own, by_chance))


def _subject_difference(batch: Batch, quantile: float, relative: bool) -> Floats:
    """Fieller's interval: the values that a paired t-test would not reject."""
    informative, subjects = batch.informative, np.maximum(batch.informative.sum(axis=0), 2)
    first, second = batch.values[:, 0] * informative, batch.values[:, 1] * informative
    scale = (first + second) / 2 if relative else informative * 1.0
    scale *= np.where(scale.sum(axis=0) < 0, -1, 1)
    total = scale.sum(axis=0)
    estimate = ratio((first - second).sum(axis=0), total)
    residuals = first - second - estimate * scale
    # A value x from the estimate is kept where a x^2 - 2 b x + c <= 0.
    factor = special.stdtrit(subjects - 1, quantile) ** 2 * subjects / (subjects - 1)
    a = total**2 - factor * ((scale**2).sum(axis=0) - total**2 / subjects)
    b, c = -factor * (residuals * scale).sum(axis=0), -factor * (residuals**2).sum(axis=0)
    ends = estimate + ratio(b + _SIDES * np.sqrt(np.maximum(b**2 - a * c, 0)), a)
    enough = batch.informative.sum(axis=0) > 1
    bounded = relative & (batch.values >= 0).all(axis=(0, 1))  # by -2 and 2
    x = 2 * _SIDES - estimate
    within = np.where((a * x**2 - 2 * b * x + c <= 1e-12 * total**2) | ~enough, 2 * _SIDES, ends)
    return np.array(
        [estimate, *np.where(bounded, within, np.where(enough & (a > 0), ends, np.nan))]
    )


def _edge_difference(tables: Tables, quantile: float) -> Floats:
    """From the ratio of the two densities: Wilson's limits, joined by Donner and Zou (2012)."""
    a, b = wilson_interval(
        tables.edges, np.maximum(tables.pairs, 1e-9), alpha=2 * (1 - quantile)
    ).swapaxes(0, 1)
    return np.asarray(np.nan_to_num(2 - 4 / (ratio_interval(a, b) + 1)))


def _spread(batch: Batch, unit: Unit, quantile: float, relative: bool) -> Floats:
    if batch.weighted:
        return _spread_interval(spread_of_subjects(batch), quantile, relative)
    by_edges = _spread_interval(spread_of_edges(batch.pooled), quantile, relative)
    if unit != "subject":
        return by_edges
    return _wider(_spread_interval(spread_of_subjects(batch), quantile, relative), by_edges)


def _spread_interval(spread: Spread, quantile: float, relative: bool) -> Floats:
    """The estimate, net of noise, and the spreads at which each near-tie test just rejects."""
    critical, observed = special.stdtrit(spread.df, quantile), np.sqrt(spread.square)
    estimate = np.sqrt(np.maximum(spread.square - spread.noise, 0))
    ends = []
    for side in (-1, 1):
        end = estimate
        for _ in range(_ROUNDS):
            deviation = spread.expect(end, ratio(end * relative, spread.level))[1]
            mean = np.maximum(observed + side * (critical * deviation + spread.half_step), 0)
            end = np.sqrt(np.maximum(mean**2 + deviation**2 - spread.noise, 0)) * (mean > 0)
        ends.append(end)
    scale = np.where(spread.level == 0, np.nan, np.abs(spread.level)) if relative else 1
    return _wider(np.array([estimate] * 3), np.array([estimate, *ends])) / scale


def _wider(own: Floats, other: Floats) -> Floats:
    """Rows of estimate, low and high: the first's estimate, in an interval that holds both."""
    return np.array([own[0], np.minimum(own[1], other[1]), np.maximum(own[2], other[2])])
