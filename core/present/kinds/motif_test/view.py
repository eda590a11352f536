"""The views of a motif test."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.core.present.grid import Grid
from blockmotif.core.present.kinds.motif_test import methods, summary
from blockmotif.core.present.local_tests import LocalTestsView, sweep_in_words
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.words import (
    MISSING,
    counted,
    interval,
    listed,
    number,
    p_value,
    percent,
)
from blockmotif.schema.model import Cell
from blockmotif.schema.motif import MotifTest


class MotifView(LocalTestsView):
    title = "Repeated-motif test"
    noun = "group"
    name_lines = 2

    @cached_property
    def typed_spec(self) -> MotifTest:
        return MotifTest.model_validate(self.spec)

    def local_tests(self) -> pl.DataFrame:
        return self.table("groups").rename({"group": "index"})

    def cells_of(self, index: int) -> list[Cell]:
        return list(self.result.groups[index].cells)

    @cached_property
    def grid(self) -> Grid:
        cells = [cell for group in self.result.groups for cell in group.cells]
        return Grid.of([cell.from_ for cell in cells], [cell.to for cell in cells], self.directed)

    @property
    def correction(self) -> str:
        """The one behind the verdict: a method that does not permute has Holm's for the maximum."""
        asked: str = self.spec["correction"]
        holm = asked == "max_statistic" and "permutation" not in self.result.methods[0]
        return "holm" if holm else asked

    def headline(self) -> str:
        rejected, tolerance = int(self.tests["rejected"].sum()), self.result.tolerance
        if self.tests.is_empty():
            headline = "No tie could be tested"
        elif tolerance and tolerance.verdict == "equivalent":
            headline = "Every tested tie holds to within the tolerance"
            if rejected:
                verb = "is" if rejected == 1 else "are"
                headline += f", though {rejected:,} of {len(self.tests):,} {verb} not exact"
        elif rejected:
            headline = f"Tied cells differ in {rejected:,} of {counted(len(self.tests), 'group')}"
        else:
            headline = (
                summary.inconclusive(self.result, self.typed_spec)
                or "No difference between tied cells was detected"
            )
        return headline

    def sentences(self) -> Iterator[str]:
        yield summary.summarise(self.result, self.typed_spec)
        yield sweep_in_words(self.result.sweep, self.noun)

    def findings(self) -> list[Table]:
        return [self.strongest(), self._likelihood_ratio(), self.thresholds()]

    def left_out(self) -> list[Table]:
        return [self.untested(), self._unmatched()]

    def methods(self) -> Iterator[str]:
        return methods.sentences(self)

    def figures(self) -> dict[str, Drawing]:
        figures = super().figures()
        if self.result.tolerance:
            figures["equivalence"] = Drawing(
                "verdicts.equivalence",
                "Which ties hold to within the tolerance",
                "Each group is tested both ways. It is undecided if the data can show neither"
                " that its cells differ by more than the tolerance, nor that they differ by "
                "less.",
            )
        if len(self.result.methods) > 1:
            figures["methods"] = Drawing(
                "verdicts.methods",
                "The methods side by side",
                "Groups rejected by each method, of those it tested. Methods whose unit is "
                "the edge tend to reject more, since they ignore how subjects vary.",
            )
        figures["model"] = Drawing(
            "fits.model",
            "The model's ties",
            "Cells of one group share a probability, and here a shade; in a small model "
            "they also carry their group's number. Blue groups lie within the copies or "
            "the lowest metablocks, and orange groups between them.",
        )
        return figures

    def matrices(self) -> dict[str, pl.Series]:
        cells = self.table("cells")
        return {"Observed": cells["density"], "Fitted under the model": cells["estimate"]}

    def lean(self) -> tuple[Any, str, str]:
        cells, weighted = self.table("cells"), self.spec["measure"] != "density"
        if not weighted:
            lean = cells["density"] - cells["estimate"]
            return lean.fill_null(0).to_numpy(), "denser than its group", "sparser than its group"
        # Counts say nothing of weights, so only the signed effect of a pair gives a direction.
        groups = self.table("groups")[cells["group"]]
        first = np.where(cells["group"].is_first_distinct(), 1, -1)
        signed = (groups["effect"] * (groups["cells"] == 2)).fill_null(0).to_numpy()
        return first * signed, "the stronger of a pair", "the weaker of a pair"

    def describe(self, row: dict[str, Any]) -> dict[str, str]:
        densities = [cell.edges / cell.pairs for cell in self.result.groups[row["index"]].cells]
        shown = densities if len(densities) == 2 else [min(densities), max(densities)]
        between = "\n" if len(densities) == 2 else " to\n"
        relative = (row["effect_kind"] or "").startswith("relative")
        effect = interval(row["effect"], row["effect_low"], row["effect_high"], as_percent=relative)
        return {
            "Density": between.join(map(number, shown))
            if self.spec["measure"] == "density"
            else MISSING,
            "Effect": ("spread " if len(densities) > 2 else "") + effect,
            "Graphs rejecting": percent(row["rejection_rate"]),
        }

    def _likelihood_ratio(self) -> Table:
        whole = self.result.likelihood_ratio
        parts = {
            "All": whole,
            "Within copies or metablocks": whole.within,
            "Between them": whole.between,
        }
        rows = [
            {
                "Ties": name,
                "Likelihood ratio": number(fit.statistic),
                "df": number(fit.df),
                "p": p_value(fit.p_value, fit.log10_p),
                "BIC less the SBM's": number(fit.bic_difference),
            }
            for name, fit in parts.items()
            if fit.df
        ]
        note = (
            "On counts summed over graphs, with edges taken as independent. It rejects under "
            "any variation between subjects, so it is not the verdict. A negative BIC favours "
            "the model."
        )
        return Table("The model as a whole", rows, {"Ties"}, note)

    def _unmatched(self) -> Table:
        unmatched = self.result.unmatched
        rows = [
            {
                "Block": PATH_SEPARATOR.join(each.block),
                "Motif": each.motif,
                "Missing from": listed(map(PATH_SEPARATOR.join, each.missing_from)),
            }
            for each in unmatched[:MOST_ROWS]
        ]
        return Table(
            "Blocks that some copies lack",
            rows,
            {"Block", "Motif", "Missing from"},
            first_of(len(unmatched), "unmatched"),
        )


VIEW = MotifView
