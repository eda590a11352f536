"""One graph against another, with the node as the unit."""

from dataclasses import replace

import numpy as np

from blockmotif.core.analyses.node_permutation import Shuffling, permute_sides
from blockmotif.core.analyses.two_sample.comparison import TESTED, Comparison, Options
from blockmotif.core.analyses.two_sample.edge_level import intervals
from blockmotif.core.analyses.two_sample.tables import Tables
from blockmotif.core.context import Context
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.selection import Selected


def compare_nodes(
    exact: Comparison,
    a: Selected,
    b: Selected,
    counts: tuple[Counts, Counts],
    pair_by: str | None,
    options: Options,
    context: Context,
) -> Comparison:
    """`exact` is the exact test of the same null, which gives the scale and guards sparse cells."""
    how = Shuffling(
        permutations=options.permutations,
        seed=options.seed,
        alpha=options.alpha,
        correction=options.correction,
        pair_by=pair_by,
    )
    found = permute_sides(a, b, exact.log_p, how, context, scale=exact.scale)
    status = exact.status.copy()
    status[list(found.reasons)] = list(found.reasons.values())
    # Intervals come from the fewer independent edges that would vary as much as these nodes do.
    effective = Tables(*(each[0] / found.dispersion for x in counts for each in (x.edges, x.pairs)))
    ratio, difference = exact.ratio.copy(), exact.difference.copy()
    ratio[1:] = difference[1:] = np.nan
    tested = status == TESTED
    ratio[:, tested], difference[:, tested] = intervals(
        effective.take(tested), exact.scale, options.alpha
    )
    return replace(
        exact,
        status=status,
        log_p=found.log_p,
        log_p_max=found.log_p_max,
        statistic=found.statistic,
        reference=np.full(len(status), found.reference, object),
        ratio=ratio,
        difference=difference,
        notes=found.notes,
    )
