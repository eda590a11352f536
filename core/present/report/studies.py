"""The tables of findings for model selection, simulations and power studies."""

from collections.abc import Iterator

from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.core.present.figures.material import Material
from blockmotif.core.present.figures.words import change_in_words
from blockmotif.core.present.report.formats import (
    MISSING,
    MOST_ROWS,
    Table,
    first_of,
    listed,
    number,
    p_value,
    percent,
)
from blockmotif.schema.analysis import Interval
from blockmotif.schema.model_selection import ModelSelectionResult


def _model_selection(material: Material) -> Iterator[Table]:
    result: ModelSelectionResult = material.result
    rows = [
        {
            "Model": model.name,
            "Blocks": number(model.blocks),
            "Parameters": number(model.parameters),
            "BIC, pooled": number(model.pooled.bic_difference),
            "BIC, per graph": number(model.per_graph.bic_difference),
            "Graphs that prefer it": number(model.graphs_preferring),
        }
        for model in result.models
    ]
    note = f"Best first by the {result.rank_by.replace('_', '-')} BIC. Each BIC is less the SBM's."
    yield Table("Ranking", rows, {"Model"}, note)
    rows = [
        {
            "Model": test.smaller,
            "Within": test.larger,
            "Likelihood ratio": number(test.statistic),
            "df": number(test.df),
            "p": "not valid" if test.optimistic else p_value(test.p_value, test.log10_p),
        }
        for test in result.nested[:MOST_ROWS]
    ]
    note = "On counts summed over graphs, with edges taken as independent. "
    yield Table(
        "Nested models", rows, {"Model", "Within"}, note + first_of(len(result.nested), "nested")
    )
    if result.search:
        rows = [
            {
                "Between": each.between,
                "Copies": "\n".join(
                    listed(map(PATH_SEPARATOR.join, copies), 20) for copies in each.motifs.values()
                )
                or "none",
                "Parameters": number(each.parameters),
                "BIC": number(each.bic),
            }
            for each in result.search.candidates
        ]
        yield Table("What the search found", rows, {"Between", "Copies"}, result.search.warning)


def _simulation(material: Material) -> Iterator[Table]:
    changed = material.result.changed
    rows = [
        {
            "Cell": material.name_cell(cell),
            "Group": number(cell.group),
            "Before": number(cell.before),
            "After": number(cell.probability),
        }
        for cell in changed[:MOST_ROWS]
    ]
    yield Table("Changed cells", rows, {"Cell"}, first_of(len(changed), "changed"))


def _power_study(material: Material) -> Iterator[Table]:
    result = material.result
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


def _rate(rate: Interval | None) -> str:
    if rate is None or rate.estimate is None:
        return MISSING
    return f"{rate.estimate:.0%} ({rate.low:.0%} to {rate.high:.0%})"


TABLES = {
    "model_selection": _model_selection,
    "simulation": _simulation,
    "power_study": _power_study,
}
