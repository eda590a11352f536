"""An effect size with its interval for each group."""

from collections.abc import Callable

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
    alpha, tests = methods.options.alpha, methods[method].tests
    relative = not signed and methods.sample.groups.measure != "log_mean_weight"
    found = np.full((3, len(tests.log_p)), np.nan)
    if not tests.tested.any():
        return found
    if method in _OTHER_NULLS:
        tests = tests.only(~stats.is_rejected(tests.log_p, alpha))
    difference = _differences(methods, method, signed, relative)
    for batch in methods.sample:
        if len(batch.cells) == 2:
            rows, bounds = difference(batch), (-2, 2) if relative else (-np.inf, np.inf)
        else:
            spreads = batch.spreads[-1:] if UNITS[method] == "edge" else batch.spreads
            each = (stats.spread_interval(x, alpha=alpha, relative=relative) for x in spreads)
            rows, bounds = _widest(*each), (0, np.inf)
        rows = stats.consistent_interval(rows, tests.log_p[batch.groups], alpha=alpha)
        found[:, batch.groups] = np.clip(rows, *bounds)
    return found


def _differences(
    methods: Methods, method: str, signed: bool, relative: bool
) -> Callable[[Batch], Floats]:
    alpha, nodes = methods.options.alpha, methods.sample.nodes
    if UNITS[method] == "subject":
        fits = (methods.permutation if method == "permutation" else methods.paired).regression
        rows = _relative(fits.ratio_interval(alpha)) if relative else fits.interval(alpha)
        if not relative:
            return lambda batch: rows[:, batch.groups]
        return lambda batch: _with_chance(batch, rows[:, batch.groups], alpha)
    if UNITS[method] == "edge" or not nodes:
        return lambda batch: _of_edges(batch.pooled, alpha)
    if signed:
        return lambda batch: nodes.difference(batch.groups, batch.cells, alpha)
    cells = nodes.intervals(alpha)

    def of_nodes(batch: Batch) -> Floats:
        ratios = stats.ratio_interval(*cells[:, batch.cells].swapaxes(0, 1))
        with np.errstate(divide="ignore"):
            return _relative(ratios) if relative else np.log(ratios)

    return of_nodes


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
