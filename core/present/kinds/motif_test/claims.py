"""What the test of one group of tied cells shows."""

from dataclasses import replace

from blockmotif.core.present.findings import Claim, Scale, against
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import brief, percent
from blockmotif.schema.motif import Group, GroupCell


def claim(view: LocalTestsView, group: Group) -> Claim:
    test = group.tests.get(view.result.methods[0])
    more = {"Graphs that reject": percent(test.rejection_rate if test else None)}
    made = _of_pair(view, group) if len(group.cells) == 2 else _of_many(view, group)
    return replace(made, effect=group.effect, more=more)


def _of_pair(view: LocalTestsView, group: Group) -> Claim:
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


def _of_many(view: LocalTestsView, group: Group) -> Claim:
    cells, relative = group.cells, bool(group.effect and group.effect.kind.startswith("relative"))
    scale = Scale(
        "Spread",
        "",
        f"the standard deviation of {view.measure.name} among three or more tied connections"
        + ", over their mean" * relative,
        as_percent=relative,
    )
    name = f"{view.names.cell(cells[0])} and {len(cells) - 1:,} tied to it"
    known = [(mean, cell) for cell in cells if (mean := _mean(view, cell)) is not None]
    ends = [pick(known, key=lambda each: each[0]) for pick in (min, max)] if known else []
    values = ", up to ".join(f"{brief(mean)} in {view.names.cell(cell)}" for mean, cell in ends)
    subject = f"{len(cells):,} connections that the model takes to be alike"
    return Claim(name, "unequal", values and f"from {values}", None, scale, "are", subject)


def _mean(view: LocalTestsView, cell: GroupCell) -> float | None:
    dense = view.spec["measure"] == "density" and cell.mean is None
    return cell.edges / cell.pairs if dense else cell.mean
