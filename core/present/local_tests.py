"""What the views of tests share: a test of each cell or group, and one verdict."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from blockmotif.core.present import components, sweep
from blockmotif.core.present.drawings import drawings
from blockmotif.core.present.findings import Finding, findings_table
from blockmotif.core.present.grid import MOST_DOTS
from blockmotif.core.present.measures import Measure, measure_called
from blockmotif.core.present.parts import Drawing, Table
from blockmotif.core.present.ranked import RankedView
from blockmotif.core.present.words import counted, error_rate, listed, number, p_in_text, p_value
from blockmotif.schema.analysis import Highlight
from blockmotif.schema.sweep import SweepResult

_NAMED, _HIGHLIGHTS = 3, 15
_REASONS = {"one_cell": "tied to nothing", "tested": "not by this method"}


class LocalTestsView(RankedView):
    noun: ClassVar[str] = "connection"
    """What one local test is about."""

    @abstractmethod
    def relation(self) -> str:
        """What a finding is, without its direction: "differs between left and right"."""

    @abstractmethod
    def nothing_found(self) -> str:
        """The headline's opening if no test rejects."""

    @abstractmethod
    def design(self) -> str:
        """What was compared and by which test, as a sentence with no full stop."""

    @abstractmethod
    def lean(self) -> tuple[pl.Expr, str, str]:
        """A column of `cells` whose sign gives a finding's direction, and words for + and -."""

    @abstractmethod
    def matrices(self) -> dict[str, pl.Expr]:
        """Columns of `cells` that hold the measure, by title."""

    @abstractmethod
    def subject_values(self, record: Any) -> tuple[pl.DataFrame, str]:
        """For one test, `subject`, `x`, `series` and `value`; and a name for `x`."""

    def remarks(self) -> list[str]:
        """What this kind adds to the summary."""
        return []

    def could_not_reject(self) -> bool:
        return bool(self.noted("too_coarse").get("tests", 0) >= self.tested)

    @property
    def signed(self) -> bool:
        return self.spec["measure"] != "density" and any(used.signed for used in self.result.data)

    @property
    def by_contrast(self) -> bool:
        """Whether a cell's value is its measure less that of the cells tied to it."""
        return bool(self.spec["model"]) and self.listed_in == "cells"

    @property
    def value_name(self) -> str:
        return self.measure.name + " less its counterpart's" * self.by_contrast

    @property
    def more(self) -> str:
        return self.measure.more + ", relative to its counterpart," * self.by_contrast

    @property
    def less(self) -> str:
        return self.measure.less + ", relative to its counterpart," * self.by_contrast

    @property
    def by_components(self) -> bool:
        return self.correction == "components"

    @property
    def verdicts(self) -> tuple[str, str]:
        """What a figure calls the tests that reject, and the others."""
        part = ("In a significant subnetwork", "Not in one")
        return part if self.by_components else ("A finding", "No finding")

    @property
    def correction(self) -> str:
        return str(self.spec["correction"])

    @property
    def sweep(self) -> SweepResult | None:
        return getattr(self.result, "sweep", None)

    @cached_property
    def measure(self) -> Measure:
        return measure_called(self.spec["measure"], signed=self.signed)

    @cached_property
    def leading(self) -> list[Finding]:
        """The findings that the summary names: those with a direction before the others."""
        return sorted(self.strongest(_HIGHLIGHTS), key=lambda each: each.claim.verb == "are")

    def headline(self) -> str:
        tolerance, among = getattr(self.result, "tolerance", None), counted(self.tested, self.noun)
        if not self.tested:
            return f"No {self.noun} could be tested"
        if tolerance and tolerance.verdict == "equivalent":
            small = f", though {counted(self.rejected, 'smaller difference')} can be seen"
            where = f"in all {among}" if self.tested > 1 else f"in the one {self.noun}"
            return f"Equivalent to within the tolerance {where}{small * bool(self.rejected)}"
        if self.rejected and self.by_components:
            return components.headline(self)
        if self.rejected:
            share = (
                f"one of {self.rejected:,} findings" if self.rejected > 1 else "the only finding"
            )
            first = self.leading[0].claim.sentence(doubted=bool(self.doubts()), first=True)
            return f"{first}, {share} in {among}" if self.tested > 1 else first
        if self.result.overall.rejected:
            return f"Taken together the {among} differ, but none stands out alone"
        if self.could_not_reject():
            return "Inconclusive: these data are too few for this test to find anything"
        return f"{self.nothing_found()} in {'any of ' * (self.tested > 1)}{among}"

    def doubts(self) -> list[str]:
        lone = bool(self.rejected and not self.result.overall.rejected)
        return [*super().doubts(), *[f"among so many {self.noun}s that may be chance"] * lone]

    def sentences(self) -> Iterator[str]:
        if not self.tested:
            reasons = (f"{row['Reason']} ({row['Number']})" for row in self._untested().rows)
            yield f"The reasons: {listed(reasons)}."
            yield from self.remarks()
            return
        if self.by_components:
            yield components.sentences(self)
        elif others := self.leading[1:_NAMED]:
            said = (each.claim.sentence(doubted=bool(self.doubts())) for each in others)
            yield f"Next, {'; '.join(said)}."
        yield (
            f"{self.design()}, {error_rate(self.correction, self.spec['alpha'])} "
            f"(overall {p_in_text(self.result.overall.log10_p)})."
        )
        if self.rejected and self.correction == "tfnbs":
            yield f"Each {self.noun}'s evidence includes that of the subnetwork around it."
        yield self.weights_ignored()
        yield from self.remarks()
        yield sweep.sentences(self.sweep, self.noun)

    def highlights(self) -> list[Highlight]:
        if self.by_components:
            return components.highlights(self, _HIGHLIGHTS)
        return [
            Highlight(
                index=each.index,
                connection=each.claim.connection,
                finding=each.claim.finding() if each.claim.verb == "is" else each.claim.direction,
                p_adjusted=each.p_adjusted,
            )
            for each in self.leading
        ]

    def facts(self) -> dict[str, str]:
        overall = self.result.overall
        found = "In significant subnetworks" if self.by_components else "Findings"
        return {
            found: f"{self.rejected:,} of {self.tested:,}",
            "Overall p-value": p_value(overall.p_value, overall.log10_p),
            "Measure": self.measure.name,
            "Subjects": " and ".join(number(each.subjects) for each in self.result.data),
            "Independent unit": overall.unit,
        }

    def findings(self) -> Iterator[Table]:
        if self.by_components:
            yield components.table(self)
        yield findings_table(self)
        if self.sweep:
            yield sweep.table(self.sweep, self.noun)

    def figures(self) -> dict[str, Drawing]:
        offered = {
            "components": self.by_components,
            "rejections": True,
            "equivalence": getattr(self.result, "tolerance", None),
            "effects": True,
            "values": "values" in self.outcome.tables,
            "probabilities": True,
            "profile": True,
            "sweep": self.sweep,
        }
        pooled = max(used.blocks for used in self.result.data) > MOST_DOTS
        return drawings(
            *(name for name, has in offered.items() if has),
            noun=self.noun,
            pooled=pooled,
            parts=self.by_components,
        )

    def left_out(self) -> list[Table]:
        return [self._untested()]

    def _untested(self) -> Table:
        status = self.rows.lazy().select("status").collect().filter(self.tests["log10_p"].is_null())
        rows = [
            {"Reason": _REASONS.get(reason, reason.replace("_", " ")), "Number": number(count)}
            for reason, count in status["status"].value_counts().sort("status").rows()
        ]
        return Table("Not tested", rows, {"Reason"}, "These do not count in the correction.")
