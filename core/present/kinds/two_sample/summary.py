"""What a comparison adds to the summary."""

import math
from collections.abc import Iterator

import polars as pl

from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.tolerance import equivalence
from blockmotif.core.present.words import brief, listed, p_in_text


def remarks(view: LocalTestsView) -> Iterator[str]:
    if view.result.scale != 1:
        a, b = (side.name for side in view.sides)
        factor = brief(view.result.scale, 3)
        yield f"Findings are what remains if {a} is taken to be {factor} times {b}."
    if view.tested and not view.rejected and too_few_edges(view):
        yield (
            "Each connection is a single pair of nodes, and with so few subjects none could stand "
            "out on its own, whatever the edges. Use coarser `blocks`, or more subjects."
        )
    else:
        yield equivalence(
            view, offered=view.result.overall.unit == "subject" and not view.spec["model"]
        )
    yield _density(view)
    yield from _one_sided_blocks(view)


def too_few_edges(view: LocalTestsView) -> bool:
    """Where a subject gives one bit to each cell, few subjects cannot give a small p-value."""
    spec, (a, b) = view.spec, (side.subjects for side in view.result.data)
    if spec["measure"] != "density" or spec["scale"] != "none" or spec["model"]:
        return False
    most = view.rows.lazy().select(pl.col(side).struct["pairs"].max().alias(side) for side in "ab")
    pairs_a, pairs_b = most.collect().row(0)
    outcomes = 2 ** (a - 1) if view.result.layout == "paired" else math.comb(a + b, a)
    family = 1 if view.correction in ("none", "max_statistic") else view.tested
    return bool(pairs_a <= a and pairs_b <= b and family / outcomes > spec["alpha"])


def _density(view: LocalTestsView) -> str:
    density, (a, b) = view.result.density, view.sides
    if view.spec["measure"] != "density" or view.spec["model"] or not (density.a or density.b):
        return ""
    stated = not isinstance(view.spec["scale"], str)
    against = f" against a ratio of {view.result.scale:.3g}" if stated else ""
    test = "" if density.log10_p is None else f" ({p_in_text(density.log10_p)}{against})"
    return (
        f"Over all connections, density is {brief(density.a or 0, 3)} {a.place} and "
        f"{brief(density.b or 0, 3)} {b.place}{test}."
    )


def _one_sided_blocks(view: LocalTestsView) -> Iterator[str]:
    sizes = view.checks.block_sizes if view.checks else []
    for key, side in zip("ba", view.sides, strict=True):
        lacking = [size.block for size in sizes if size.side == key and not size.most_nodes]
        if lacking:
            blocks = listed(map(view.names.block, lacking), 5)
            yield f"Not tested, as they are found only {side.place}: {blocks}."
