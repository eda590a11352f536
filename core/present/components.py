"""Subnetworks in words. A p-value here is about a component, and never about one of its cells."""

from collections import Counter
from math import log10
from typing import TYPE_CHECKING

import polars as pl

from blockmotif.core.present.parts import MOST_FINDINGS, MOST_ROWS, Table, first_of
from blockmotif.core.present.words import counted, listed, number, p_in_text, p_value
from blockmotif.schema.analysis import Highlight

if TYPE_CHECKING:
    from blockmotif.core.present.local_tests import LocalTestsView

_HUBS = 4


def found(view: "LocalTestsView") -> pl.DataFrame:
    """The significant components, largest first."""
    return _components(view).filter("rejected")


def headline(view: "LocalTestsView") -> str:
    first, *others = found(view).iter_rows(named=True)
    relation = view.relation()
    if view.doubts():
        relation = f"apparently {relation}"
    more = f", and so {'does 1' if len(others) == 1 else f'do {len(others)}'} more" * bool(others)
    return (
        f"A subnetwork of {counted(first['size'], view.noun)} {relation} "
        f"({p_in_text(log10(first['p_value']))}){more}"
    )


def sentences(view: "LocalTestsView") -> str:
    if not view.rejected:
        sizes = _components(view)["size"]
        return f"The largest subnetwork has {counted(sizes[0], view.noun)}." if len(sizes) else ""
    shown = view.strongest(MOST_FINDINGS)
    ways = Counter(each.claim.direction for each in shown if not each.claim.subject).most_common(2)
    among = "the" if len(shown) == view.rejected else "the strongest"
    counts = listed(f"{count:,} {'is' if count == 1 else 'are'} {way}" for way, count in ways)
    leaning = f"In this sample, of {among} {len(shown):,} {view.noun}s found, {counts}. "
    return (
        f"It centres on {_hubs(view, 1)[0]}. {leaning * bool(ways)}The p-value is about the "
        f"subnetwork as a whole, not about any one {view.noun} in it."
    )


def highlights(view: "LocalTestsView", most: int) -> list[Highlight]:
    hubs = _hubs(view, most)
    return [
        Highlight(
            index=row["index"],
            connection=f"around {hubs[row['index']]}",
            finding=f"a subnetwork of {counted(row['size'], view.noun)}",
            p_adjusted=row["p_value"],
        )
        for row in found(view).head(most).iter_rows(named=True)
    ]


def table(view: "LocalTestsView") -> Table:
    components, hubs = _components(view), _hubs(view, MOST_ROWS)
    rows = [
        {
            "Subnetwork": str(row["index"] + 1),
            "Most connected blocks": hubs[row["index"]],
            "Size": number(row["size"]),
            "p": p_value(row["p_value"]),
            "A finding": "yes" if row["rejected"] else "no",
        }
        for row in components.head(MOST_ROWS).iter_rows(named=True)
    ]
    note = (
        f"{view.noun.capitalize()}s whose statistic passed the threshold (p < "
        f"{view.spec['threshold']:g}), joined through the blocks that they share. Each p-value is "
        f"corrected, and is about the whole subnetwork. {first_of(len(components), 'components')}"
    )
    return Table("Subnetworks", rows, {"Subnetwork", "Most connected blocks", "A finding"}, note)


def _components(view: "LocalTestsView") -> pl.DataFrame:
    rows: pl.LazyFrame = view.result.components.lazy()
    return rows.drop("cells").with_row_index().collect()


def _hubs(view: "LocalTestsView", components: int) -> dict[int, str]:
    """The most connected blocks of each of the first components."""
    cells = view.cells().filter(pl.col("component") < components)
    ends = pl.concat(cells.select("component", block=end) for end in ("from", "to"))
    degrees = ends.group_by("component", "block", maintain_order=True).len()
    ranked = degrees.sort("len", descending=True, maintain_order=True)
    hubs = ranked.group_by("component").agg(pl.col("block").head(_HUBS)).collect()
    return {index: listed(map(view.names.block, blocks)) for index, blocks in hubs.rows()}
