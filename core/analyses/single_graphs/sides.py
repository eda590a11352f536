"""One graph against another, by any test of single graphs."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import coo_array

from blockmotif.core import stats
from blockmotif.core.analyses.columns import first_reason
from blockmotif.core.analyses.comparison import Comparison, skipped_cells
from blockmotif.core.analyses.single_graphs.counts import (
    allow_for_fit,
    compare_counts,
    compare_intervals,
    fit_scale,
    stated,
)
from blockmotif.core.analyses.single_graphs.nodes import (
    Judged,
    Shuffling,
    judge_nodes,
    network_of_sides,
)
from blockmotif.core.arrays import Array, Floats
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import log_of_means, means_of
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.stats import LocalTests, Network, NodeTest, Reference
from blockmotif.core.stats.tails import critical_t
from blockmotif.schema.analysis import Measure
from blockmotif.schema.two_sample import TwoSample


def compare_graphs(
    a: Selected,
    b: Selected,
    counts_a: Counts,
    counts_b: Counts,
    spec: TwoSample,
    context: Context,
    *,
    test: str,
    measure: Measure = "density",
) -> Comparison:
    """The sides are aligned, and the counts have weights if the measure needs them."""
    by_nodes = test.startswith("node")
    skip_empty = "either" if measure == "mean_edge_weight" else spec.skip_empty
    scale = spec.scale if measure == "density" else "none"  # of the densities
    counted = partial(compare_counts, counts_a, counts_b, skip_empty=skip_empty, alpha=spec.alpha)
    found = counted(test="fisher" if by_nodes else test, scale=scale)
    if not by_nodes:
        return found
    edges, pairs = (
        np.vstack([getattr(x, of) for x in (counts_a, counts_b)]) for of in ("edges", "pairs")
    )
    if measure != "density":
        found = _with_weights(found, edges, pairs, [counts_a, counts_b], measure, spec.scale)
    cells = np.flatnonzero(found.tests.tested)
    if not len(cells):
        return replace(found, density=LocalTests.untested(1))

    network = network_of_sides([a, b], cells, spec.pair_by, context, measure=measure)
    shuffling = None if test == "node" else Shuffling(spec.permutations, spec.seed or 0, context)
    judged, intervals = _by_nodes(network, found.tests[cells], found.scale, spec, shuffling)
    if measure == "log_mean_weight":
        with np.errstate(divide="ignore"):
            intervals[1] = np.log(intervals[0] / found.scale)
    found.tests[cells] = judged.tests
    found.ratio[:, cells], found.difference[:, cells] = intervals
    reasons = skipped_cells(edges, pairs, skip_empty)
    reasons |= {
        name: np.isin(np.arange(edges.shape[1]), cells[where])
        for name, where in judged.untestable.items()
    }
    resampled = None
    if judged.resampled is not None:
        resampled = found.tests.log_p.copy()
        resampled[cells] = np.maximum(resampled[cells], judged.resampled)
    density = _density_test(network, stated(scale), found.density)
    return replace(
        found,
        status=first_reason(reasons),
        density=density,
        notes=judged.notes,
        resampled=resampled,
    )


def _with_weights(
    found: Comparison,
    edges: Array,
    pairs: Array,
    sides: list[Counts],
    measure: Measure,
    scale: str | float,
) -> Comparison:
    weights = np.vstack([side.weights for side in sides if side.weights is not None])
    means = means_of(edges, pairs, weights, measure)
    if measure == "log_mean_weight":
        means = np.where(means > 0, log_of_means(means), np.nan)
    counted = edges if measure == "mean_edge_weight" else pairs
    c = fit_scale(np.array([weights[0], counted[0], weights[1], counted[1]]), scale)
    ratio, difference = np.full((2, *found.ratio.shape), np.nan)
    return replace(found, scale=c, means=means, ratio=ratio, difference=difference)


def _by_nodes(
    network: Network, exact: LocalTests, scale: float, spec: TwoSample, shuffling: Shuffling | None
) -> tuple[Judged, Floats]:
    scaled = _scaled(network, scale)
    closed = stats.node_test(scaled)
    judged = judge_nodes(scaled, closed, exact if network.binary else None, shuffling)
    means, pairs = scaled.means.reshape(2, -1), scaled.pairs.reshape(2, -1)
    variance = closed.noise / scaled.shares.reshape(2, -1).prod(axis=0)  # of the gap
    t = np.sign(means[0] - means[1]) * np.sqrt(judged.tests.statistic)
    tests = replace(judged.tests, statistic=t)
    if spec.scale == "fit":
        tests = allow_for_fit(tests, pairs, np.average(means, axis=0, weights=pairs), variance)
    intervals = _intervals(network, closed, variance, scale, tests.log_p, spec.alpha)
    return replace(judged, tests=tests), intervals


def _scaled(network: Network, scale: float) -> Network:
    """Side a on the scale of side b, so that the null is of equal means."""
    if scale == 1:
        return network
    matrix = network.adjacency
    values = (
        matrix.data / np.where(network.block < len(network.kind) // 2, scale, 1)[matrix.coords[0]]
    )
    return replace(network, adjacency=coo_array((values, matrix.coords), shape=matrix.shape))


def _density_test(network: Network, scale: float, exact: LocalTests) -> LocalTests:
    """The same test of presence, with each side as one block."""
    matrix, sides = network.adjacency, np.arange(2)
    whole = replace(
        network,
        adjacency=coo_array((np.ones(matrix.nnz, np.float32), matrix.coords), shape=matrix.shape),
        block=network.block // (len(network.kind) // 2),
        source=sides,
        target=sides,
        group=np.zeros(2, int),
        kind=np.array([0, 0, 2]),
        binary=True,
        partners=None,
    )
    return stats.node_test(_scaled(whole, scale)).tests.at_least(exact.log_p, Reference.EXACT)


def _intervals(
    network: Network, closed: NodeTest, variance: Floats, scale: float, log_p: Floats, alpha: float
) -> Floats:
    """Rows for the ratio, then the difference. Signed weights have no ratio."""
    means, t = network.means.reshape(2, -1), critical_t(closed.df_nodes, alpha)
    if network.signed:
        gap = (
            means[0] - scale * means[1] + np.array([[0], [-1], [1]]) * t * scale * np.sqrt(variance)
        )
        return np.array([gap * np.nan, stats.consistent_interval(gap, log_p, alpha=alpha)])
    sides = stats.node_intervals(network, closed, alpha=alpha).reshape(3, 2, -1)
    intervals = compare_intervals(sides, scale, log_p, alpha)
    if means.min() < 0:
        intervals[1] = -intervals[1, [0, 2, 1]]
    return intervals
