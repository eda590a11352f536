"""What the test of one group of tied cells shows."""

from dataclasses import replace

import polars as pl

from blockmotif.core.present.findings import Claim, Scale, against
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import brief, percent
from blockmotif.schema.motif import Group, GroupCell
from blockmotif.schema.rows import Rows

_CELLS_SHOWN = 8


class ShownGroup(Group):
    """`cells` holds only the first few of a large group, and those of least and greatest mean."""

    tied: int


def shown_groups(frame: pl.DataFrame) -> Rows[ShownGroup]:
    cell = pl.element().struct
    mean, place = pl.coalesce(cell["mean"], cell["edges"] / cell["pairs"]), pl.int_range(pl.len())
    kept = (place < _CELLS_SHOWN - 2) | (place == mean.arg_min()) | (place == mean.arg_max())
    cells = pl.col("cells")
    few = frame.with_columns(cells.list.eval(pl.element().filter(kept)), tied=cells.list.len())
    return Rows(ShownGroup, few)


def claim(view: LocalTestsView, group: ShownGroup) -> Claim:
    test = group.tests.get(view.result.methods[0])
    more = {"Graphs that reject": percent(test.rejection_rate if test else None)}
    made = _of_pair(view, group) if group.tied == 2 else _of_many(view, group)
    return replace(made, effect=group.effect, more=more)


def _of_pair(view: LocalTestsView, group: ShownGroup) -> Claim:
    first, second = group.cells
    name, sides = view.names.pair(first, second, view.levels)
    means, more = (_mean(view, first), _mean(view, second)), view.measure.more
    lean = (group.effect and group.effect.estimate) or (means[0] or 0) - (means[1] or 0)
    one, other = [side.name for side in sides] or ["first", "second"]
    above, below = [f"{more} {side.place}" for side in sides] or [
        f"the first is {more}",
        f"the second is {more}",
    ]
    relative = bool(group.effect and group.effect.kind.startswith("relative"))
    scale = Scale(
        "Difference",
        f"{one} less {other}",
        f"the difference in {view.measure.name}" + " over the mean of the two" * relative,
        as_percent=relative,
        below=below,
        above=above,
    )
    made = Claim(
        name, above if lean >= 0 else below, against(*means, lean, view.measure.unit), scale=scale
    )
    if sides:
        return made
    high, low = map(view.names.cell, (first, second) if lean >= 0 else (second, first))
    return replace(made, subject=high, rival=f"{more} than {low}")


def _of_many(view: LocalTestsView, group: ShownGroup) -> Claim:
    cells, relative = group.cells, bool(group.effect and group.effect.kind.startswith("relative"))
    scale = Scale(
        "Spread",
        "",
        f"the standard deviation of {view.measure.name} among three or more tied connections"
        + ", over their mean" * relative,
        as_percent=relative,
    )
    name = f"{view.names.cell(cells[0])} and {group.tied - 1:,} tied to it"
    known = [(mean, cell) for cell in cells if (mean := _mean(view, cell)) is not None]
    ends = [pick(known, key=lambda each: each[0]) for pick in (min, max)] if known else []
    values = ", up to ".join(f"{brief(mean)} in {view.names.cell(cell)}" for mean, cell in ends)
    subject = f"{group.tied:,} connections that the model takes to be alike"
    return Claim(name, "unequal", values and f"from {values}", None, scale, "are", subject)


def _mean(view: LocalTestsView, cell: GroupCell) -> float | None:
    dense = view.spec["measure"] == "density" and cell.mean is None
    return cell.edges / cell.pairs if dense else cell.mean
