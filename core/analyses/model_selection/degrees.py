"""Each model again with a propensity for every node (Karrer and Newman 2011), and the fit tests."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from scipy.special import xlogy

from blockmotif.core.analyses import columns
from blockmotif.core.analyses.model_selection.fits import Fit, Partition
from blockmotif.core.arrays import Floats, ratio
from blockmotif.core.context import Context
from blockmotif.core.graphs.adjacency import adjacency
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.models.goodness import fit_tests
from blockmotif.core.stats import LocalTests, decide

_MOST_TESTED = 32  # graphs
_STEPS, _SETTLED = 200, 1e-3


def with_degrees(
    fits: Mapping[str, Fit], partitions: Mapping[str, Partition], selected: Selected, counts: Counts
) -> dict[str, Fit]:
    """From the fits to each graph. What the propensities gain is taken from the Poisson model."""
    rows = range(len(selected.graphs))
    nodes = selected.sizes.sum(axis=1)
    extra = np.maximum(nodes - 1, 0) * (1 + counts.blocks.directed)
    in_blocks = np.array([_gain_in_blocks(selected, row) for row in rows])
    corrected = {}
    for name, fit in fits.items():
        gain = in_blocks + [_gain_of_scales(partitions[name], counts, row) for row in rows]
        bic = fit.bic - 2 * gain + extra * np.log(np.maximum(nodes, 1))
        corrected[name] = Fit(fit.log_likelihood + gain, fit.parameters + extra, bic)
    return corrected


def _gain_in_blocks(selected: Selected, row: int) -> float:
    """Of each node's degree over its block's mean."""
    membership, sizes = selected.membership(row), selected.sizes[row]
    ends = adjacency(selected.edges(row), membership).coords
    degrees = [np.bincount(end, minlength=len(membership))[membership >= 0] for end in ends]
    gain = 0.0
    for degree in degrees if selected.blocks.directed else [sum(degrees)]:
        total = np.bincount(membership[membership >= 0], degree, len(sizes))
        gain += xlogy(degree, degree).sum() - xlogy(total, ratio(total, sizes)).sum()
    return gain


def _gain_of_scales(partition: Partition, counts: Counts, row: int) -> float:
    """Of letting whole blocks differ in degree, by iterative proportional fitting."""
    cells = np.flatnonzero(counts.pairs[row])
    group, edges, blocks = partition.group[cells], counts.edges[row, cells], len(counts.blocks)
    source, target = (end[cells] for end in counts.blocks.ends)

    def by_groups(expected: Floats) -> Floats:
        return expected * ratio(np.bincount(group, edges), np.bincount(group, expected))[group]

    def by_blocks(expected: Floats) -> Floats:
        seen, now = (
            np.array([np.bincount(end, each, blocks) for end in (source, target)])
            for each in (edges, expected)
        )
        if not counts.blocks.directed:
            seen, now = seen.sum(axis=0, keepdims=True), now.sum(axis=0, keepdims=True)
        step = np.sqrt(ratio(seen, now))  # both ends move at once
        return np.asarray(expected * step[0, source] * step[-1, target])

    expected = by_groups(counts.pairs[row, cells].astype(float))
    first = last = xlogy(edges, expected).sum()
    for _ in range(_STEPS):
        expected = by_groups(by_blocks(expected))
        before, last = last, xlogy(edges, expected).sum()
        if last - before < _SETTLED:
            break
    return float(last - first)


def goodness_of_fit(
    selected: Selected, alpha: float, context: Context
) -> tuple[list[dict[str, object]], pl.DataFrame]:
    """A verdict on each of the two models, and a row for each model and block.

    Every block of every tested graph is in one family. A block shows its worst graph.
    """
    rows = np.unique(np.linspace(0, len(selected.graphs) - 1, _MOST_TESTED).round().astype(int))
    blocks = selected.blocks
    tests = LocalTests.untested(2, len(rows), len(blocks))
    for place, (plain, corrected) in enumerate(_fit_tests(selected, rows.tolist(), context)):
        tests[0, place], tests[1, place] = plain, corrected
    verdicts, frames = [], []
    for index, model in enumerate(("sbm", "degree_corrected_sbm")):
        graph, block = np.indices(tests.log_p.shape[1:]).reshape(2, -1)
        decision = decide(tests[index, graph, block], alpha=alpha)
        rejected = decision.rejected.reshape(len(rows), -1)
        worst = np.nan_to_num(tests.log_p[index], nan=1).argmin(axis=0)
        shown = columns.frame(**columns.decided(decision))[
            worst * len(blocks) + np.arange(len(blocks))
        ]
        overall = columns.overall(decision, "holm", "node").model_dump(exclude={"method", "unit"})
        verdicts.append(
            {
                "model": model,
                "graphs": len(rows),
                "blocks_tested": int(tests.tested[index].any(axis=0).sum()),
                "blocks_rejected": int(rejected.any(axis=0).sum()),
                **overall,
            }
        )
        frames.append(
            shown.drop("p_asymptotic", "reference").with_columns(
                model=pl.lit(model),
                block=pl.Series([list(path) for path in blocks.paths]),
                graphs_rejected=rejected.sum(axis=0),
            )
        )
    return verdicts, pl.concat(frames)


def _fit_tests(
    selected: Selected, rows: list[int], context: Context
) -> Iterator[tuple[LocalTests, LocalTests]]:
    for done, row in enumerate(rows):
        context.progress("testing the fit", done / len(rows))
        membership, blocks = selected.membership(row), selected.blocks
        matrix = adjacency(selected.edges(row), membership)
        yield fit_tests(matrix, membership, len(blocks), directed=blocks.directed)
