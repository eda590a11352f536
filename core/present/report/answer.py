"""The head of the report: the answer in a line, and the few numbers behind it."""

from dataclasses import dataclass

from blockmotif.core.present.figures.material import Material
from blockmotif.core.present.figures.words import counted
from blockmotif.core.present.report.formats import number, p_value, percent


@dataclass(frozen=True)
class Answer:
    kind: str
    headline: str
    facts: dict[str, str]


def answer(material: Material) -> Answer:
    return _ANSWERS[material.result.kind](material)


def _motif_test(material: Material) -> Answer:
    rejected, tolerance = int(material.tests["rejected"].sum()), material.result.tolerance
    if material.tests.is_empty():
        headline = "No tie could be tested"
    elif tolerance and tolerance.verdict == "equivalent":
        headline = "Every tested tie holds to within the tolerance"
        if rejected:
            verb = "is" if rejected == 1 else "are"
            headline += f", though {rejected:,} of {len(material.tests):,} {verb} not exact"
    elif rejected:
        headline = f"Tied cells differ in {rejected:,} of {counted(len(material.tests), 'group')}"
    else:
        headline = _inconclusive(material) or "No difference between tied cells was detected"
    return Answer("Repeated-motif test", headline, _test_facts(material))


def _two_sample(material: Material) -> Answer:
    rejected = int(material.tests["rejected"].sum())
    what = "The sides' departures from the model" if material.spec["model"] else "The two sides"
    scaled = "" if material.result.scale == 1 else ", after scaling"
    if material.tests.is_empty():
        headline = "No cell could be tested"
    elif rejected:
        headline = (
            f"{what} differ in {rejected:,} of {counted(len(material.tests), 'cell')}{scaled}"
        )
    elif material.result.overall.rejected:
        headline = f"{what} differ overall{scaled}, but no single cell stands out"
    else:
        headline = (
            _inconclusive(material) or f"No difference between {what.lower()} was detected{scaled}"
        )
    return Answer("Two-sample test", headline, _test_facts(material))


def _inconclusive(material: Material) -> str:
    """Where the summary says that the test's p-values could not get small enough."""
    limits = {
        "could not have found a difference": "detected a difference",
        "none could stand out on its own": "rejected any one cell alone",
        "too coarse to reject any one cell alone": "rejected any one cell alone",
        "no pair of cells could pass the correction": "rejected any one pair of cells alone",
        f"pass the correction on their own: {len(material.tests):,}.": (
            f"rejected any one {material.noun} alone"
        ),
    }
    for phrase, limit in limits.items():
        if phrase in material.result.summary:
            return f"Inconclusive: this test could not have {limit}"
    return ""


def _test_facts(material: Material) -> dict[str, str]:
    result, tests = material.result, material.tests
    return {
        "Overall p-value": p_value(result.overall.p_value, result.overall.log10_p),
        f"{material.noun.capitalize()}s rejected": f"{tests['rejected'].sum():,} of {len(tests):,}",
        "Test": result.methods[0] if material.is_motif else result.test,
        "Independent unit": result.overall.unit,
        "Subjects": " and ".join(number(each.subjects) for each in result.data),
    }


def _model_selection(material: Material) -> Answer:
    result = material.result
    best = result.models[0]
    facts = {
        "Models compared": number(len(result.models)),
        "Parameters of the best": number(best.parameters),
        "Its BIC less the SBM's": number(getattr(best, result.rank_by).bic_difference),
        "Graphs that prefer it": f"{best.graphs_preferring:,} of {len(result.graphs):,}",
    }
    return Answer("Model selection", f"The model “{result.best}” has the lowest BIC", facts)


def _simulation(material: Material) -> Answer:
    result = material.result
    facts = {
        "Nodes in each graph": number(result.nodes),
        "Blocks": number(result.blocks),
        "Edges in all": number(result.edges),
        "Changed cells": number(len(result.changed)),
    }
    return Answer("Simulation", f"A new dataset of {counted(result.graphs, 'graph')}", facts)


def _power_study(material: Material) -> Answer:
    result = material.result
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
    facts = {
        "Design": result.design,
        "Replicates": number(result.replicates),
        "Target power": percent(result.target_power),
        "Level": number(result.alpha),
    }
    return Answer("Power study", headline, facts)


_ANSWERS = {
    "motif_test": _motif_test,
    "two_sample": _two_sample,
    "model_selection": _model_selection,
    "simulation": _simulation,
    "power_study": _power_study,
}
