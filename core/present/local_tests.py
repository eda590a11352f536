"""What the views of tests share: a test of each cell or group, and one verdict."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from blockmotif.core.present.grid import Grid
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table
from blockmotif.core.present.view import View
from blockmotif.core.present.words import (
    EFFECTS,
    MISSING,
    counted,
    listed,
    number,
    p_value,
    percent,
)
from blockmotif.schema.model import Cell
from blockmotif.schema.sweep import SweepResult

_FEWEST_ROWS = 5


class LocalTestsView(View[Any]):
    noun: ClassVar[str] = "cell"
    """What one local test is about."""
    name_lines: ClassVar[int] = 1

    @abstractmethod
    def local_tests(self) -> pl.DataFrame: ...

    @abstractmethod
    def cells_of(self, index: int) -> list[Cell]: ...

    @abstractmethod
    def describe(self, row: dict[str, Any]) -> dict[str, str]: ...

    @abstractmethod
    def lean(self) -> tuple[Any, str, str]: ...

    @abstractmethod
    def matrices(self) -> dict[str, pl.Series]: ...

    @property
    @abstractmethod
    def correction(self) -> str: ...

    @property
    @abstractmethod
    def grid(self) -> Grid: ...

    @property
    def directed(self) -> bool:
        return bool(self.result.data[0].directed)

    @cached_property
    def tests(self) -> pl.DataFrame:
        """The local tests that ran, strongest evidence first."""
        table = self.local_tests()
        size = (
            pl.when(pl.col("effect_kind") == "ratio")
            .then(pl.col("effect").log())
            .otherwise("effect")
        )
        tested = table.filter(pl.col("log10_p").is_not_null())
        return tested.sort("log10_p", -size.abs(), nulls_last=True, maintain_order=True)

    def name_cell(self, cell: Cell, show: Callable[[str], str] = str) -> str:
        source, target = (" ".join(map(show, path)) for path in (cell.from_, cell.to))
        return f"{source} {'→' if self.directed else '↔'} {target}"

    def name_test(self, index: int, show: Callable[[str], str] = str) -> str:
        """A line for the first cell, and another for what it is tied to."""
        first, *others = self.cells_of(index)
        if len(others) > 1:
            return f"{self.name_cell(first, show)}\nand {len(others):,} tied cells"
        return "\nvs ".join(self.name_cell(cell, show) for cell in (first, *others))

    def figures(self) -> dict[str, Drawing]:
        figures = {
            "rejections": Drawing(
                "verdicts.rejections",
                "Where the test rejects",
                f"Each square is a cell: the pairs of nodes between two blocks. A {self.noun} "
                "that is not rejected may still hold a difference too small for these data to"
                " show.",
            ),
            "effects": Drawing(
                "local_tests.effects",
                "Effect sizes",
                f"The {self.noun}s with the smallest p-values, strongest evidence first. The "
                "vertical line is the null. Intervals are not corrected for multiple testing "
                "or for this choice.",
            ),
            "profile": Drawing(
                "local_tests.profile",
                "The p-value profile",
                "Uncorrected p-values in increasing order, on linear axes (left) and with the"
                " smallest spread out (right). With no true difference they lie along the "
                "dotted line, or above it where counts are few.",
            ),
            "probabilities": Drawing(
                "fits.probabilities",
                "Edge probabilities",
                "Edges over pairs, summed over graphs. White cells have no edges.",
            ),
        }
        if self.result.sweep:
            figures["sweep"] = Drawing(
                "sweep.sweep",
                "How the findings depend on the threshold",
                "The whole analysis, repeated and corrected at each threshold. Below the "
                f"counts are the {self.noun}s that are rejected most often.",
            )
        return figures

    def facts(self) -> dict[str, str]:
        result, tests = self.result, self.tests
        return {
            "Overall p-value": p_value(result.overall.p_value, result.overall.log10_p),
            f"{self.noun.capitalize()}s rejected": f"{tests['rejected'].sum():,} of {len(tests):,}",
            "Independent unit": result.overall.unit,
            "Subjects": " and ".join(number(each.subjects) for each in result.data),
        }

    def strongest(self) -> Table:
        tests, noun = self.tests, self.noun
        rejected = int(tests["rejected"].sum())
        shown = tests.sort("rejected", descending=True, maintain_order=True).head(
            min(max(rejected, _FEWEST_ROWS), MOST_ROWS)
        )
        rows = [
            {
                "Cells": self.name_test(row["index"]),
                **self.describe(row),
                "p": p_value(row["p_value"], row["log10_p"]),
                "Adjusted p": p_value(row["p_adjusted"]),
                "Rejected": "yes" if row["rejected"] else "no",
                "Near-tie": row.get("tolerance_verdict") or MISSING,
            }
            for row in shown.to_dicts()
        ]
        note = f"{len(shown):,} of {len(tests):,} tested, by p-value; the table “{noun}s” has all."
        if kinds := shown["effect_kind"].drop_nulls().unique().sort().to_list():
            note += (
                f" The effect is the {listed((EFFECTS[kind].lower() for kind in kinds), word='or')}"
            )
            level = percent(1 - self.spec["alpha"])
            note += (
                f", with its {level} interval." if shown["effect_low"].is_not_null().any() else "."
            )
        title = f"{noun.capitalize()}s with the strongest evidence"
        return Table(title, rows, {"Cells", "Cell", "Rejected", "Near-tie"}, note)

    def thresholds(self) -> Table:
        sweep = self.result.sweep
        if not sweep:
            return Table("", [], [])
        rows = [
            {
                sweep.parameter: f"{step.threshold:,g}",
                "Edges": number(step.edges),
                "Tested": number(step.tested),
                "Rejected": number(step.rejected),
                "Overall p": p_value(step.overall.p_value, step.overall.log10_p),
            }
            for step in sweep.steps
        ]
        lasting = sum(each.rejected_across for each in sweep.findings)
        note = (
            f"Corrected for {counted(len(rows), 'threshold')} as well, the overall p-value is "
            f"{p_value(sweep.overall.p_value, sweep.overall.log10_p)}, with "
            f"{counted(lasting, self.noun)} rejected."
        )
        return Table("At each threshold", rows, {sweep.parameter}, note)

    def untested(self) -> Table:
        counts = self.table(f"{self.noun}s")["status"].value_counts().sort("status")
        column = f"{self.noun.capitalize()}s"
        rows = [
            {"Reason": status.replace("_", " "), column: number(count)}
            for status, count in counts.rows()
            if status != "tested"
        ]
        return Table("Not tested", rows, {"Reason"}, "These do not count in the correction.")


def sweep_in_words(sweep: SweepResult | None, noun: str) -> str:
    if not sweep:
        return ""
    steps, findings = sweep.steps, sweep.findings
    sentences = [
        f"The results so far use the selection's own edge filter. Over {len(steps)} values of "
        f"`{sweep.parameter}`, the overall test rejects at "
        f"{sum(step.overall.rejected for step in steps)}; corrected for trying them all, it "
        f"{'rejects' if sweep.overall.rejected else 'does not reject'}."
    ]
    if findings:
        signs = [
            {e > 0 for e, r in zip(each.effect, each.rejected, strict=True) if r and e}
            for each in findings
        ]
        sentences.append(
            f"{noun.capitalize()}s rejected at some threshold: "
            f"{len(findings):,}; at every one: {sum(all(each.rejected) for each in findings):,}; "
            "after correcting for the number of thresholds: "
            f"{sum(each.rejected_across for each in findings):,}."
        )
        if reversing := sum(len(each) > 1 for each in signs):
            sentences.append(f"Rejected in one direction, then in the other: {reversing:,}.")
    sentences.append(
        "A threshold picked after seeing these results overstates the evidence; report them all."
    )
    return " ".join(sentences)
