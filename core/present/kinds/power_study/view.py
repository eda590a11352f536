"""The views of a power study."""

from collections.abc import Iterator

from blockmotif.core.present import procedures
from blockmotif.core.present.kinds.power_study import summary
from blockmotif.core.present.kinds.simulation import population
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.view import View
from blockmotif.core.present.words import (
    MISSING,
    listed,
    number,
    percent,
)
from blockmotif.schema.analysis import Interval
from blockmotif.schema.cohort import DEFAULT_THRESHOLD
from blockmotif.schema.power_study import PowerStudyResult


class PowerStudyView(View[PowerStudyResult]):
    title = "Power study"

    def headline(self) -> str:
        return summary.headline(self)

    def sentences(self) -> Iterator[str]:
        return summary.sentences(self)

    def cautions(self) -> list[str]:
        return [*summary.unsound(self), *super().cautions()]

    def facts(self) -> dict[str, str]:
        result = self.result
        return {
            "Design": result.design.replace("_", " "),
            "Measure": summary.measure(self),
            "Replicates": number(result.replicates),
            "Target power": percent(result.target_power),
            "Level": f"{result.alpha:g}",
        }

    def figures(self) -> dict[str, Drawing]:
        return {
            "power": Drawing(
                "power.power",
                "Power",
                "The share of changes that a study finds after correction, with 95% Monte "
                "Carlo intervals. Up to twelve settings are drawn.",
            ),
            "errors": Drawing(
                "power.errors",
                "False alarms",
                "How often each method rejects a true null when nothing was changed, with 95%"
                " Monte Carlo intervals. A valid method stays near or under the line.",
            ),
        }

    def findings(self) -> Iterator[Table]:
        result = self.result
        rows = [
            {
                "Method": size.method,
                "To show": summary.change(self, size.corrupted, size.effect),
                "Fewest tried that suffice": number(size.subjects) if size.subjects else "none",
                "Interpolated": number(size.interpolated),
                "Holds its level": "yes" if size.holds_level else "no",
            }
            for size in result.sample_sizes
        ]
        title = f"Subjects needed for {percent(result.target_power)} power"
        yield Table(title, rows, {"Method", "To show", "Holds its level"})
        rows = [
            {
                "Method": point.method,
                "To show": summary.change(self, point.corrupted, point.effect)
                if point.power
                else "nothing",
                "Subjects": number(point.subjects),
                "Power": _rate(point.power),
                "Overall verdict rejects": _rate(point.rejection_rate),
                "False discovery rate": _rate(point.false_discovery_rate),
            }
            for point in result.points[:MOST_ROWS]
        ]
        yield Table("Rates", rows, {"Method", "To show"}, first_of(len(result.points), "points"))

    def methods(self) -> Iterator[str]:
        result, spec = self.result, self.spec
        design = "two cohorts, each" if result.design == "two_sample" else "a cohort"
        sizes = listed((f"{size:,}" for size in spec["subjects"]), 12, "or")
        how = (
            "resampling the pilot's subjects for"
            if result.resampled
            else "simulating the block counts of"
        )
        yield (
            f"We estimated power by {how} {design} of {sizes} subjects, "
            f"{result.replicates:,} times in each setting, of which one had no change."
        )
        if result.resampled:
            yield "The pilot's own effect was removed before a change was planted."
        else:
            yield from population(self)
        yield from procedures.adjustments(self)
        yield (
            f"Each replicate's {summary.measure(self)} was tested as real data would be "
            f"(method: {listed(result.methods)})."
        )
        if correction := spec["correction"]:  # methods may each have had their own
            threshold = spec.get("threshold") or DEFAULT_THRESHOLD
            yield procedures.control(
                correction, result.alpha, "the tests of a replicate", threshold
            )
        if spec.get("predictor"):
            yield "An effect is that of one standard deviation, or of a factor's last level."
        yield (
            "Power is the share of the true differences that was found. Intervals are 95% Wilson "
            "intervals for the Monte Carlo error."
        )


def _rate(rate: Interval | None) -> str:
    return MISSING if rate is None or rate.estimate is None else summary.rate(rate)


VIEW = PowerStudyView
