"""From counts to decisions, on arrays. Jobs and power studies both come through here."""

from dataclasses import dataclass, replace

import numpy as np

from blockmotif.core.analyses.two_sample.comparison import Comparison, Options
from blockmotif.core.analyses.two_sample.edge_level import compare_graphs
from blockmotif.core.analyses.two_sample.subject_level import compare_cohorts
from blockmotif.core.arrays import Bools, Floats
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.stats import adjust, combine, is_rejected


@dataclass(frozen=True)
class Decision:
    log_p_adjusted: Floats
    rejected: Bools
    method: str
    log_p: float
    """Of the null that no cell differs; NaN if none was tested."""


def compare(a: Counts, b: Counts, options: Options) -> Comparison:
    """The sides have the same cells, and a row for each graph."""
    if options.test in ("t", "permutation"):
        return compare_cohorts(a, b, options)
    (edges_a,), (pairs_a,), (edges_b,), (pairs_b,) = a.edges, a.pairs, b.edges, b.pairs
    return compare_graphs(edges_a, pairs_a, edges_b, pairs_b, options)


def decide(comparison: Comparison, options: Options) -> Decision:
    by_maximum = comparison.log_p_max
    if by_maximum is not None and options.correction == "max_statistic":
        adjusted = by_maximum
    else:
        adjusted = adjust(comparison.log_p, options.correction)
    if by_maximum is not None and options.combine == "tippett":
        # The same idea, judged by the permutations instead of as if cells were independent.
        method, overall = "max_statistic", np.fmin.reduce(by_maximum, initial=np.nan)
    else:
        method, overall = options.combine, combine(comparison.log_p, options.combine)
    return Decision(adjusted, is_rejected(adjusted, options.alpha), method, float(overall))


def compare_densities(a: Counts, b: Counts, options: Options) -> Comparison:
    """The same test with all nodes in one block. An estimated scale would leave nothing to test."""
    stated = not isinstance(options.scale, str) and options.measure == "density"
    options = replace(
        options,
        scale=options.scale if stated else "none",
        measure="density",
        model=None,
        skip_empty="both",
        correction="none",
    )
    return compare(_as_one_block(a), _as_one_block(b), options)


def _as_one_block(counts: Counts) -> Counts:
    return replace(
        counts,
        blocks=Blocks(((),), counts.blocks.directed),
        edges=counts.edges.sum(axis=1, keepdims=True),
        pairs=counts.pairs.sum(axis=1, keepdims=True),
        weights=None,
    )
