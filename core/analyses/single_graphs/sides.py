"""One graph against another, by any test of single graphs."""

from dataclasses import replace

import numpy as np
from scipy import special
from scipy.sparse import coo_array

from blockmotif.core import stats
from blockmotif.core.analyses.single_graphs.counts import (
    Comparison,
    allow_for_fit,
    compare_counts,
    compare_intervals,
    fit_scale,
    stated,
)
from blockmotif.core.analyses.single_graphs.nodes import Shuffling, judge_nodes, network_of_sides
from blockmotif.core.arrays import Floats
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.measures import measure_of
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.stats import LocalTests, Network, NodeTest, Reference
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
    by_nodes, weights = test.startswith("node"), measure != "density"
    scale = "none" if weights else spec.scale
    found = compare_counts(
        counts_a,
        counts_b,
        test="fisher" if by_nodes else test,
        scale=scale,
        skip_empty="either" if measure == "mean_edge_weight" else spec.skip_empty,
        alpha=spec.alpha,
    )
    cells = np.flatnonzero(found.status == "tested")
    if not by_nodes:
        return found
    if weights:
        means = np.concatenate([measure_of(each, measure) for each in (counts_a, counts_b)])
        blank = np.full_like(found.ratio, np.nan)
        counted = "edges" if measure == "mean_edge_weight" else "pairs"
        table = np.array(
            [getattr(x, of)[0] for x in (counts_a, counts_b) for of in ("weights", counted)]
        )
        found = replace(
            found,
            scale=fit_scale(table, spec.scale),
            means=means,
            ratio=blank,
            difference=blank.copy(),
        )
    if not len(cells):
        return replace(found, density=LocalTests.untested(1))
    unscaled = network_of_sides([a, b], cells, spec.pair_by, context, measure=measure)
    network = _scaled(unscaled, found.scale)
    closed = stats.node_test(network)
    shuffling = Shuffling(spec.permutations, spec.seed or 0, context) if test != "node" else None
    judged = judge_nodes(network, closed, None if weights else found.tests[cells], shuffling)

    means, pairs = network.means.reshape(2, -1), network.pairs.reshape(2, -1)
    variance = closed.noise * pairs.sum(axis=0) ** 2 / pairs.prod(axis=0)  # of the gap
    tests = replace(
        judged.tests, statistic=np.sign(means[0] - means[1]) * np.sqrt(judged.tests.statistic)
    )
    if spec.scale == "fit":
        level = np.average(means, axis=0, weights=pairs)
        tests = allow_for_fit(tests, np.repeat(pairs, 2, axis=0), level, variance)
    found.tests[cells], found.status[cells] = tests, judged.reasons
    intervals = _intervals(unscaled, closed, variance, found.scale, tests.log_p, spec.alpha)
    if measure == "log_mean_weight":
        with np.errstate(divide="ignore"):
            intervals[1] = np.log(intervals[0] / found.scale)
    found.ratio[:, cells], found.difference[:, cells] = intervals
    resampled = np.full(len(found.status), np.nan)
    resampled[cells] = np.maximum(
        tests.log_p, np.nan if judged.resampled is None else judged.resampled
    )
    density = _density_test(unscaled, stated(scale), found.density)
    return replace(
        found, density=density, notes=judged.notes, resampled=resampled if shuffling else None
    )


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
        adjacency=coo_array((np.ones(matrix.nnz), matrix.coords), shape=matrix.shape),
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
    means, t = network.means.reshape(2, -1), -special.stdtrit(closed.df_nodes, alpha / 2)
    if network.signed:
        gap = (
            means[0] - scale * means[1] + np.array([[0], [-1], [1]]) * t * scale * np.sqrt(variance)
        )
        return np.array([gap * np.nan, stats.consistent_interval(gap, log_p, alpha=alpha)])
    sides = stats.node_intervals(network, closed, alpha=alpha).reshape(3, 2, -1).swapaxes(0, 1)
    intervals = compare_intervals(sides, scale, log_p, alpha)
    if means.min() < 0:
        intervals[1] = -intervals[1, [0, 2, 1]]
    return intervals
