"""One subject against a cohort: the cohort's own members show how heavy the tails are.

No averaging makes one subject's value normal. So each member is tested against the others in the
same way, and a p-value is raised to the share of those tests, over all cells, that reach it.
"""

from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.two_sample.sample import Sample
from blockmotif.core.analyses.two_sample.t_test import guarded_log_p
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.graphs.blocks import Counts

_TAIL = 30  # the smallest p-values, to which a tail is fitted
_TESTS_A_CELL = 20  # enough to reach 0.05 over the number of cells
_CELLS_A_MEMBER = 200


def leave_one_out_guard(sample: Sample, log_p: Floats) -> Floats:
    """NaN if the cohort is too small to leave a member out."""
    seen = np.sort(_members_log_p(sample))
    if len(seen) < 2:
        return np.full(len(log_p), np.nan)
    tail = min(_TAIL, len(seen) // 10 + 1)
    # Hill's estimate: below the edge, the share falls as a power of p, and no faster than p does.
    # It rests on few values, so two standard errors are added.
    edge = seen[tail]
    slowness = max((edge - seen[:tail].mean()) * (1 + 2 / np.sqrt(tail)), 1)
    share = (np.maximum(np.searchsorted(seen, log_p, side="right"), tail) + 1) / (len(seen) + 1)
    return np.asarray(np.log(share) + np.minimum(log_p - edge, 0) / slowness)


def _members_log_p(sample: Sample) -> Floats:
    """The members of a large cohort share the cells out, so that time stays linear in them."""
    side, first = (sample.b, 1) if sample.size_a == 1 else (sample.a, 0)
    members, cells = np.argsort(side.subjects), sample.values.shape[1]
    step = max(min(len(members) // _TESTS_A_CELL, cells // _CELLS_A_MEMBER), 1)
    found = [np.empty(0)]
    for turn in range(len(members)):
        some = sample.take(slice(turn % step, None, step))
        alone = _first_against_rest(some, np.roll(members, -turn), first)
        if alone.design.estimable:
            found.append(guarded_log_p(alone))
    log_p = np.concatenate(found)
    return np.asarray(log_p[np.isfinite(log_p)])


def _first_against_rest(sample: Sample, members: Ints, first: int) -> Sample:
    """`first` is the row at which the cohort starts."""
    side, rows = sample.b if first else sample.a, members + first
    matrix = sample.design.matrix[rows]
    matrix[:, -1] = rows == rows[0]
    return replace(
        sample,
        values=sample.values[rows] / (sample.scale if first and sample.binary else 1),
        a=_rows(side, members[:1]),
        b=_rows(side, members[1:]),
        repeats=sample.repeats[rows],
        design=replace(sample.design, matrix=matrix).take(np.ones(len(rows), bool)),
        scale=1.0,
    )


def _rows(side: Counts, rows: Ints) -> Counts:
    subjects = [side.subjects[row] for row in rows]
    return replace(side, subjects=subjects, edges=side.edges[rows], pairs=side.pairs[rows])
