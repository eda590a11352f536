"""Tests of single graphs whose unit is the node, so that they hold when degrees differ.

`edge_log_p` is the log p-value of an edge-level test of the same null, NaN for what is not to be
tested. No p-value here falls below it, which guards cells too sparse to estimate a variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blockmotif.core.analyses.node_permutation.nodes import Nodes, gather_nodes
from blockmotif.core.analyses.node_permutation.shuffling import Shuffled, Shuffling, shuffle
from blockmotif.core.analyses.node_permutation.statistic import Tests
from blockmotif.core.arrays import Bools, Floats, Ints
from blockmotif.core.context import Context
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.models.ties import Model
from blockmotif.schema.errors import InputError

__all__ = ["NodeTest", "Shuffling", "permute_copies", "permute_sides"]


@dataclass(frozen=True)
class NodeTest:
    """Arrays like `edge_log_p`, with NaN for what is not tested."""

    statistic: Floats
    dispersion: Floats
    """The variance of the cells' difference, over that of independent edges. At least 1."""
    log_p: Floats
    log_p_max: Floats | None
    """Adjusted by the maximum statistic, if that is the correction."""
    reasons: dict[int, str]
    """Why nodes cannot test what edges could: `too_few_nodes` or `not_between_copies`."""
    notes: list[str]
    reference: str = "node_permutation"


def permute_sides(
    a: Selected,
    b: Selected,
    edge_log_p: Floats,
    how: Shuffling,
    context: Context,
    scale: float = 1.0,
) -> NodeTest:
    """Test each cell of two aligned selections, under the null B_a = scale B_b."""
    blocks = len(a.blocks)
    kind, scales = np.tile(np.arange(blocks), 2), np.repeat([scale, 1.0], blocks)
    nodes = gather_nodes([a, b], kind, scales, how.pair_by, context)
    source, target = (np.stack([end, end + blocks]) for end in a.blocks.ends)
    return _run(
        [Tests(nodes, np.arange(len(edge_log_p)), source, target)], edge_log_p, how, context
    )


def permute_copies(
    selected: Selected, model: Model, edge_log_p: Floats, how: Shuffling, context: Context
) -> NodeTest:
    """Test each group whose cells stand at one place in different copies."""
    kind = _kinds(model)
    nodes = gather_nodes([selected], kind, np.ones(len(kind)), how.pair_by, context)
    source, target = model.blocks.ends
    if not model.blocks.directed:
        turned = kind[source] > kind[target]
        source, target = np.where(turned, target, source), np.where(turned, source, target)
    cells, starts = model.cells_by_group()
    lengths = np.diff(starts, append=len(cells))
    batches = []
    for length in np.unique(lengths[lengths > 1]):
        groups = np.flatnonzero(lengths == length)
        members = cells[starts[groups] + np.arange(length)[:, None]]
        members = np.take_along_axis(members, np.argsort(source[members], axis=0), axis=0)
        batches.append(Tests(nodes, groups, source[members], target[members]))
    return _run(batches, edge_log_p, how, context)


def _kinds(model: Model) -> Ints:
    """For each block, the first of those that match it through any chain of motifs."""
    kind = np.arange(len(model.blocks))
    for motif in model.motifs:
        for place in range(len(motif.places)):
            joined = kind[motif.blocks[motif.place == place]]
            kind[np.isin(kind, joined)] = joined.min()
    return kind


def _run(batches: list[Tests], edge_log_p: Floats, how: Shuffling, context: Context) -> NodeTest:
    guard = np.full(len(edge_log_p), np.nan)
    reasons: dict[int, str] = {}
    testable = []
    for tests in (each.keep(~np.isnan(edge_log_p[each.index])) for each in batches):
        copied = _between_copies(tests)
        large = (tests.nodes.sizes[np.vstack([tests.source, tests.target])] > 1).all(axis=0)
        reasons |= dict.fromkeys(tests.index[~large].tolist(), "too_few_nodes")
        reasons |= dict.fromkeys(tests.index[~copied].tolist(), "not_between_copies")
        if (copied & large).any():
            testable.append(tests.keep(copied & large))
            guard[testable[-1].index] = edge_log_p[testable[-1].index]
    if not testable:
        if reasons:
            raise InputError(
                "node_permutation has nothing to shuffle: it needs matching blocks of two or more "
                "nodes in each copy or side. Use coarser blocks and name the copies, or choose "
                "another test."
            )
        log_p_max = guard if how.correction == "max_statistic" else None
        return NodeTest(guard, np.ones(len(guard)), guard, log_p_max, {}, [])
    found = shuffle(testable, guard, how, context)
    notes = _notes(testable[0].nodes, testable, found, len(reasons), how)
    return NodeTest(found.statistic, found.dispersion, found.log_p, found.log_p_max, reasons, notes)


def _between_copies(tests: Tests) -> Bools:
    """Whether a test's cells join matching blocks, and no two of them share a node."""
    kinds = tests.nodes.kind[np.stack([tests.source, tests.target])]
    inside = tests.source == tests.target
    blocks = np.sort(np.vstack([tests.source, tests.target]), axis=0)
    repeats = (np.diff(blocks, axis=0) == 0).sum(axis=0)
    alike = (kinds == kinds[:, :1]).all(axis=(0, 1)) & (inside == inside[0]).all(axis=0)
    return np.asarray(alike & (repeats == inside.sum(axis=0)))


def _notes(
    nodes: Nodes, batches: Sequence[Tests], found: Shuffled, untested: int, how: Shuffling
) -> list[str]:
    least = np.concatenate([tests.log_least_p() for tests in batches])
    family = 1 if how.correction == "none" else len(least)
    counted = {
        "Nodes left out of the node test for lack of a partner: {:,}.": nodes.left_out,
        "Tests that shuffling nodes cannot make, as their `status` says: {:,}.": untested,
        "Tests whose blocks have too few nodes to pass the correction on their own: {:,}.": int(
            (least > np.log(how.alpha / family)).sum()
        ),
        "P-values at their floor, which more `permutations` might lower: {:,}.": found.unresolved,
    }
    return [note.format(number) for note, number in counted.items() if number]
