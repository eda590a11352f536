"""What a motif test adds to the summary."""

import math
from collections.abc import Iterator

import polars as pl

from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.tolerance import equivalence
from blockmotif.core.present.words import counted, listed


def between(view: LocalTestsView) -> str:
    """Such as "between left and right"."""
    model, level = view.spec["model"], view.levels[0]
    copies = [[path[0] for path in m] for m in model["motifs"].values() if len(m[0]) == 1]
    if model["repeat"] == [level] and view.checks:
        copies.append(list(dict.fromkeys(size.block[0] for size in view.checks.block_sizes)))
    motifs = len(model["motifs"]) + len(model["repeat"] or [])
    if motifs == len(copies) == 1 and 2 <= len(copies[0]) <= 4 and not model["ties"]:
        return f"between {listed(side.name for side in view.names.sides(level, copies[0]))}"
    return "between copies" if motifs and not model["ties"] else "between tied connections"


def remarks(view: LocalTestsView) -> Iterator[str]:
    result, (used,) = view.result, view.result.data
    if result.parameters.model == result.parameters.sbm:
        yield "The model ties no cells; name `motifs`, `repeat` or `ties`."
    elif view.tested and not view.rejected and too_few_edges(view):
        yield (
            "Whatever the edges, it could not have found a difference: each connection is a "
            "single pair of nodes, and there are too few subjects to compare single edges. Use "
            "coarser blocks in `levels`, such as lobes, or more subjects."
        )
    else:
        yield equivalence(view)
    if result.overall.unit == "edge" and used.subjects > 1:
        yield "This test speaks of these graphs alone; `paired` speaks of their population."
    if used.subjects == 1 < used.graphs:
        yield "Scans of one subject count as one graph."
    if unmatched := result.unmatched:
        blocks = listed((view.names.block(each.block) for each in unmatched), 3)
        yield f"No counterpart was found for {counted(len(unmatched), 'block')}: {blocks}."


def too_few_edges(view: LocalTestsView) -> bool:
    """Whether even the most lopsided edges would leave every p-value above alpha."""
    (used,) = view.result.data
    if view.spec["measure"] != "density":
        return False
    tied = view.cells().filter(pl.col("tied") > 1).select(pl.max("pairs", "tied"))
    pairs, cells = tied.collect().row(0)
    alone = view.result.methods[0] == "wilks_individual"
    least = (1 - used.subjects) * math.log(cells)
    return bool(pairs <= used.graphs and (alone or least > math.log(view.spec["alpha"])))
