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
    ways = Counter(each.claim.direction for each in shown).most_common(2)
    among = "the" if len(shown) == view.rejected else "the strongest"
    leaning = listed(f"{count:,} {'is' if count == 1 else 'are'} {way}" for way, count in ways)
    return (
        f"It centres on {_hubs(view, found(view)['cells'][0])}. In this sample, of {among} "
        f"{len(shown):,} {view.noun}s found, {leaning}. The p-value is about the subnetwork as a "
        f"whole, not about any one {view.noun} in it."
    )


def highlights(view: "LocalTestsView", most: int) -> list[Highlight]:
    return [
        Highlight(
            index=row["index"],
            connection=f"around {_hubs(view, pl.Series(row['cells']))}",
            finding=f"a subnetwork of {counted(row['size'], view.noun)}",
            p_adjusted=row["p_value"],
        )
        for row in found(view).head(most).iter_rows(named=True)
    ]


def table(view: "LocalTestsView") -> Table:
    components = _components(view)
    rows = [
        {
            "Subnetwork": str(row["index"] + 1),
            "Most connected blocks": _hubs(view, pl.Series(row["cells"])),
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
    frame: pl.DataFrame = view.result.components.frame.with_row_index()
    return frame


def _hubs(view: "LocalTestsView", cells: pl.Series) -> str:
    ends = pl.concat([cells.struct["from"], cells.struct["to"]]).alias("block").to_frame()
    degrees = ends.group_by("block", maintain_order=True).len()
    hubs = degrees.sort("len", descending=True, maintain_order=True)["block"].head(_HUBS)
    return listed(map(view.names.block, hubs.to_list()))
