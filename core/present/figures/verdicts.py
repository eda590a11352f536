"""What the tests decided, cell by cell."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure

from blockmotif.core.arrays import Bools
from blockmotif.core.present.figures.canvas import BLUE, GREY, INK, RED, WHITE
from blockmotif.core.present.figures.matrix import Category, panels
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import opening

_SAND = "#f8efd4"
_NO_HYPOTHESIS = {
    "one_cell": "no tie",
    "not_tied": "no tie",
    "no_pairs": "no pairs",
    "second_of_pair": "shown at its partner",
}


def rejections(view: LocalTestsView) -> Figure:
    column, more, less = view.lean()
    cells = view.cell_columns("status", lean=column.fill_null(0))
    rejected, tested = cells["rejected"].to_numpy(), cells["log10_p"].is_not_null().to_numpy()
    lean = cells["lean"].to_numpy()
    categories = [
        Category(opening(more), rejected & (lean > 0), RED, "+", finding=True),
        Category(opening(less), rejected & (lean < 0), BLUE, "_", finding=True),
        Category(view.verdicts[0], rejected & (lean == 0), INK, finding=True),
        Category(view.verdicts[1], tested & ~rejected, GREY),
    ]
    return _one_matrix(view, categories, ~tested, cells["status"])


def equivalence(view: LocalTestsView) -> Figure:
    cells = view.cell_columns("status")
    differs, equivalent, undecided, untested = (
        (cells["verdict"].fill_null("") == verdict).to_numpy()
        for verdict in ("differs", "equivalent", "undecided", "")
    )
    categories = [
        Category("Differs beyond the tolerance", differs, RED, "+", finding=True),
        Category("Equivalent within it", equivalent, BLUE, "o", finding=True),
        Category("Undecided", undecided, GREY),
    ]
    return _one_matrix(view, categories, untested, cells["status"])


def methods(view: LocalTestsView) -> Figure:
    """The methods side by side. A method that runs in each graph shows its share of rejections."""
    names, group = view.result.methods, view.cell_columns()["index"].to_numpy()
    figure, made = panels(view.grid, len(names), across=2 if len(names) in (2, 4) else 3)
    shades = LinearSegmentedColormap.from_list("", [GREY, RED])
    for panel, name in zip(made, names, strict=True):
        tests = view.rows.lazy().select(view.rows.entry("tests", name).struct.unnest()).collect()
        share = pl.when(pl.col("log10_p").is_not_null()).then(
            pl.coalesce("rejection_rate", pl.col("rejected").cast(float))
        )
        shares = tests.select(share).to_series().to_numpy()
        panel.paint(view.grid.spread(shares[group], np.nan), cmap=shades, vmin=0, vmax=1)
        panel.title(f"{name}: {tests['rejected'].sum():,} of {tests['log10_p'].count():,}")
    entries = [("A finding", RED), ("No finding", GREY), ("Not tested", WHITE)]
    if "wilks_individual" in names:
        entries.insert(1, ("Found in half the graphs", to_hex(shades(0.5))))
    made[0].legend(entries, columns=4)
    return figure


def _one_matrix(
    view: LocalTestsView, decided: list[Category], untested: Bools, status: pl.Series
) -> Figure:
    """Untested cells are blank if there is nothing to ask, and tinted if the data cannot answer."""
    blank = status.is_in(_NO_HYPOTHESIS).to_numpy()
    tinted = Category(
        _not_tested(status.filter(untested & ~blank).unique()), untested & ~blank, _SAND, "x"
    )
    shown = [each for each in [*decided, tinted] if each.cells.any()]
    figure, (panel,) = panels(view.grid)
    panel.paint_categories(shown)
    # A motif test lists no cell that lacks pairs.
    unlisted = ["no_pairs"] * (len(status) < view.grid.blocks.cell_count)
    blanks = [*status.filter(blank).unique(), *unlisted]
    entries = [(each.label, each.colour) for each in shown]
    panel.legend(entries + [(_not_tested(blanks), WHITE)] * bool(blanks))
    return figure


def _not_tested(statuses: Iterable[str]) -> str:
    reasons = sorted(_NO_HYPOTHESIS.get(each, each.replace("_", " ")) for each in statuses)
    brief = len(reasons) < 3 and "tested" not in reasons
    return f"Not tested: {', or '.join(reasons)}" if brief else "Not tested"
