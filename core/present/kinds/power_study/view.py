"""The views of a power study."""

from collections.abc import Iterator

from blockmotif.core.present import procedures
from blockmotif.core.present.kinds.power_study import summary
from blockmotif.core.present.kinds.simulation import population
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.view import View
from blockmotif.core.present.words import (
    MISSING,
    change_in_words,
    counted,
    listed,
    number,
    percent,
)
from blockmotif.schema.analysis import Interval
from blockmotif.schema.power_study import PowerStudy, PowerStudyResult


class PowerStudyView(View[PowerStudyResult]):
    title = "Power study"

    def headline(self) -> str:
        result = self.result
        goal = f"{percent(result.target_power)} power"
        headline = "Power and false alarms by number of subjects"
        if len(result.sample_sizes) == 1 and (size := result.sample_sizes[0]).holds_level:
            side = " a side" if result.design == "two_sample" else ""
            if size.subjects is None:
                headline = f"None of the sample sizes tried gives {goal}"
            elif size.interpolated:
                headline = f"About {counted(size.interpolated, 'subject')}{side} would give {goal}"
            else:
                headline = (
                    f"The smallest sample tried, {counted(size.subjects, 'subject')}{side}, gives "
                    f"{goal}"
                )
        return headline

    def sentences(self) -> Iterator[str]:
        yield summary.summarise(PowerStudy.model_validate(self.spec), self.result)

    def facts(self) -> dict[str, str]:
        result = self.result
        return {
            "Design": result.design,
            "Replicates": number(result.replicates),
            "Target power": percent(result.target_power),
            "Level": number(result.alpha),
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
                "Change": change_in_words(size.corrupted, size.effect),
                "Fewest tried that suffice": number(size.subjects) if size.subjects else "none",
                "Interpolated": number(size.interpolated),
                "Holds its level": "yes" if size.holds_level else "no",
            }
            for size in result.sample_sizes
        ]
        title = f"Subjects needed for {percent(result.target_power)} power"
        yield Table(title, rows, {"Method", "Change", "Holds its level"})
        rows = [
            {
                "Method": point.method,
                "Change": change_in_words(point.corrupted, point.effect),
                "Subjects": number(point.subjects),
                "Power": _rate(point.power),
                "Overall verdict rejects": _rate(point.rejection_rate),
                "False discovery rate": _rate(point.false_discovery_rate),
            }
            for point in result.points[:MOST_ROWS]
        ]
        yield Table("Rates", rows, {"Method", "Change"}, first_of(len(result.points), "points"))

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
        yield f"Each replicate was analysed by {listed(result.methods)}, as real data would be."
        yield procedures.control(spec["correction"], result.alpha, "the local tests of a replicate")
        yield (
            "Power is the share of the true differences that was found. Intervals are 95% Wilson "
            "intervals for the Monte Carlo error."
        )


def _rate(rate: Interval | None) -> str:
    if rate is None or rate.estimate is None:
        return MISSING
    return f"{rate.estimate:.0%} ({rate.low:.0%} to {rate.high:.0%})"


VIEW = PowerStudyView
