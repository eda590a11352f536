"""The methods of a motif test."""

from collections.abc import Iterator, Mapping
from typing import Any

from blockmotif.core.present import methods as shared
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import counted, percent
from blockmotif.schema.motif import UNITS, MotifResult

_GUARD = "the larger of its p-value and that of a test against the chance placement of edges"
_RATIO = "referred to its exact conditional distribution or to a three-moment approximation of it"
_METHODS = {
    "paired": (
        "a paired t-test (for more than two cells, repeated-measures ANOVA confirmed by a rotation "
        f"test), taking {_GUARD}"
    ),
    "anova": (
        f"one-way ANOVA with subjects as replicates, taking {_GUARD}; two cells took Welch's "
        "degrees of freedom, and for more cells or unequal ones the paired test had to agree"
    ),
    "friedman": (
        "Friedman's test with subjects as blocks (for two cells, the exact sign test; for more, "
        "with a three-moment reference), which for cells of unequal size had to be confirmed by "
        "the paired test"
    ),
    "wilks_aggregated": (
        "the likelihood ratio of counts pooled over graphs, with each cell set against what it "
        f"should expect in each graph, {_RATIO}"
    ),
    "wilks_individual": f"the likelihood ratio in each graph and its sum over graphs, {_RATIO}",
    "permutation": (
        "a test that flips the signs of each subject's contrasts ({permutations:,} random "
        "flips, more where the correction needed them, or all flips if those were fewer), with a "
        "guard against the chance placement of edges unless the group was two cells of equal size"
    ),
}


def sentences(view: LocalTestsView) -> Iterator[str]:
    result: MotifResult = view.result
    spec, (used,) = view.spec, result.data
    yield (
        "We fitted a hierarchical stochastic block model (SBM) to "
        f"{shared.sample(spec['data'], used)}."
    )
    yield shared.blocks(used.blocks, spec["model"]["levels"])
    yield (
        f"Under the model, {shared.model(spec['model'])}. This puts the SBM's "
        f"{counted(result.parameters.sbm, 'cell')} into "
        f"{counted(result.parameters.model, 'group')}."
    )
    first, *others = result.methods
    if used.subjects < used.graphs and UNITS[first] == "subject":
        yield "The scans of each subject were summed."
    elif used.subjects == 1 < used.graphs:
        yield "The subject's scans counted as one graph."
    elif used.subjects < used.graphs:
        yield "The scans of one subject counted for less than independent graphs."
    yield (
        f"Within each group we tested for equal {shared.MEASURES[spec['measure']]}, with the "
        f"{UNITS[first]} as the independent unit, by {_method(first, view)}."
    )
    if spec["measure"] == "log_mean_weight":
        yield "Cells of unequal size also had to differ in their shares of the weight."
    complete = ", every edge" if spec["measure"] == "density" else ""
    yield f"Groups with one cell, no edges{complete} or too little data were not tested."
    yield shared.control(
        view.correction, spec["alpha"], f"the {counted(view.tested, 'tested group')}"
    )
    overall = "Simes's combination" if view.correction == "none" else "the smallest adjusted one"
    yield f"The overall p-value is {overall}."
    for index, method in enumerate(others):
        yield f"{'We also' if index else 'For comparison we'} used {_method(method, view)}."
    yield from _near_ties(view)
    if result.overall.unit == "edge":
        yield "All ties were also tested at once, by the likelihood ratio of the edge counts."
    yield from shared.closing(view)


def _method(name: str, view: LocalTestsView) -> str:
    if name == "node_permutation":
        return shared.node_permutation(view.spec, "copies")
    return _METHODS[name].format(permutations=view.spec["permutations"])


def _near_ties(view: LocalTestsView) -> Iterator[str]:
    spec = view.spec
    if view.result.tolerance:
        result = view.result
        alone = "node" if result.overall.unit == "node" else "edge"
        unit = "subject" if result.data[0].subjects > 1 else alone
        yield (
            f"Each group was also tested on both sides of a bound, {_bound(spec)}, with the {unit} "
            "as the unit, and so classed as differing, equivalent or undecided."
        )
    if spec["deviations"]:
        strength = f"{spec['penalty']:g}" if spec["penalty"] else "chosen from the data"
        yield (
            "Each cell's deviation from its group was estimated by likelihood with an "
            f"{spec['deviations'].upper()} penalty (strength {strength})."
        )


def _bound(spec: Mapping[str, Any]) -> str:
    if not (tolerance := spec["tolerance"]):
        return f"a squared spread of {spec['epsilon']:g} times the group's mean"
    if spec["measure"] == "log_mean_weight":
        spread, difference = f"spread of {tolerance:g} in log weight", f"{2 * tolerance:g}"
    else:
        spread, difference = f"relative spread of {percent(tolerance)}", percent(2 * tolerance)
    return f"a {spread} (for two cells of equal size, a difference of {difference})"
