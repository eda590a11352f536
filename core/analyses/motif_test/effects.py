"""An effect size with its interval for each group."""

import numpy as np

from blockmotif.core import stats
from blockmotif.core.analyses.motif_test.batches import Batch
from blockmotif.core.analyses.motif_test.methods import Methods
from blockmotif.core.arrays import Floats
from blockmotif.core.stats.contingency.tables import Tables
from blockmotif.schema.motif import UNITS

# These do not test the effect itself, so where they reject its interval may still hold zero.
_OTHER_NULLS = ("wilks_individual", "friedman")


def effects(methods: Methods, method: str, *, signed: bool = False) -> Floats:
    """Rows of estimate, low and high, at the unit of `method` and in agreement with its test.

    Two cells get their difference, and more their spread. Both are relative to the group's mean,
    unless the values are logs or `signed`.
    """
    sample, unit, alpha = methods.sample, UNITS[method], methods.options.alpha
    logs, log_p = sample.groups.measure == "log_mean_weight", methods[method].tests.log_p
    if method in _OTHER_NULLS:
        log_p = np.where(stats.is_rejected(log_p, alpha), np.nan, log_p)
    found = np.full((3, len(log_p)), np.nan)
    if not methods[method].tests.tested.any():
        return found
    if unit == "subject":
        fits = (methods.permutation if method == "permutation" else methods.paired).regression
        two_cells = (
            fits.interval(alpha) if signed or logs else _relative(fits.ratio_interval(alpha))
        )
    elif unit == "node" and sample.nodes:
        cells = sample.nodes.intervals(alpha)
    for batch in sample:
        bounds = (-np.inf, np.inf) if signed or logs else (-2, 2)
        if len(batch.cells) > 2:
            spreads = batch.spreads[-1:] if unit == "edge" else batch.spreads
            relative = not (signed or logs)
            rows = _widest(
                *(stats.spread_interval(x, alpha=alpha, relative=relative) for x in spreads)
            )
            bounds = (0, np.inf)
        elif unit == "edge":
            rows = _of_edges(batch.pooled, alpha)
        elif unit == "subject":
            rows = two_cells[:, batch.groups]
            rows = rows if signed or logs else _with_chance(batch, rows, alpha)
        elif sample.nodes and signed:
            rows = sample.nodes.difference(batch.groups, batch.cells, alpha)
        else:
            ratios = stats.ratio_interval(*cells[:, batch.cells].swapaxes(0, 1))
            with np.errstate(divide="ignore"):
                rows = np.log(ratios) if logs else _relative(ratios)
        rows = stats.consistent_interval(rows, log_p[batch.groups], alpha=alpha)
        found[:, batch.groups] = np.clip(rows, *bounds)
    return found


def _relative(ratios: Floats) -> Floats:
    """From a / b to a - b over their mean."""
    return 2 - 4 / (ratios + 1)


def _of_edges(tables: Tables, alpha: float) -> Floats:
    cells = stats.wilson_interval(tables.edges, np.maximum(tables.pairs, 1e-9), alpha=alpha)
    return np.nan_to_num(_relative(stats.ratio_interval(*cells.swapaxes(0, 1))))


def _with_chance(batch: Batch, own: Floats, alpha: float) -> Floats:
    """Few edges cannot show their own spread, so the interval is no narrower than the chance
    placing of edges within each graph makes it. Weights speak for themselves, if they can."""
    shrink = np.sqrt((batch.scans.variance.sum(axis=0) + 2) / (batch.summed.variance + 2))
    by_edges = _of_edges(batch.pooled, alpha)
    by_chance = own[0] + (by_edges - by_edges[0]) * np.minimum(shrink, 1)
    needed = np.isnan(own[1]) | (batch.measure == "density")
    return np.where(needed, _widest(own, by_chance), own)


def _widest(*intervals: Floats) -> Floats:
    """The first's estimate, in an interval that holds them all."""
    rows = np.array(intervals)
    return np.array([rows[0, 0], np.fmin.reduce(rows[:, 1]), np.fmax.reduce(rows[:, 2])])
