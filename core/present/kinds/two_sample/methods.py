"""The methods of a two-sample test."""

from collections.abc import Iterator

from blockmotif.core.present import methods, procedures
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import number
from blockmotif.schema.two_sample import TwoSampleResult

_EDGE_TESTS = {
    "fisher": "Fisher's exact test",
    "score": "the Miettinen-Nurminen score test for a ratio of proportions",
    "chi2": "Pearson's chi-square test with Yates's correction",
}


def sentences(view: LocalTestsView) -> Iterator[str]:
    result: TwoSampleResult = view.result
    spec, unit = view.spec, result.overall.unit
    a, b = (
        f"{side.name}, {methods.sample(spec[key], used)}"
        for key, side, used in zip("ab", view.sides, result.data, strict=True)
    )
    yield f"We compared {a}, with {b}."
    yield methods.blocks(len(view.grid.blocks), view.levels)
    if spec["model"]:
        yield f"Connections were tied by a model in which {methods.model(spec['model'])}."
    yield from procedures.measure(view)
    if any(used.subjects < used.graphs for used in result.data):
        yield "The scans of one subject were not taken to be independent."
    yield f"With the {unit} as the independent unit, we tested each connection by {_test(view)}."
    if unit == "subject":
        within, permuted = result.layout == "paired", result.test == "permutation"
        yield from procedures.linear_model(view, within=within, by_permutation=permuted)
    yield _scale(view)
    if spec["skip_empty"] == "either":
        yield "Connections that were empty on either side were not tested."
    yield from procedures.closing(view)


def _test(view: LocalTestsView) -> str:
    result: TwoSampleResult = view.result
    if result.test in _EDGE_TESTS:
        noncentral = result.test == "fisher" and result.scale != 1
        return _EDGE_TESTS[result.test] + " in its noncentral form" * noncentral
    if result.overall.unit == "node":
        return procedures.node_test(view, result.test, "the sides")
    if result.layout == "one_against_many":
        return "a t-test of the single subject against the cohort's spread"
    if view.noted("partly_paired"):
        return "a t-test that used both the paired and the unpaired subjects"
    if result.layout == "paired":
        return "a paired t-test"
    plain = not (view.spec["covariates"] or view.spec.get("cluster"))
    if view.spec["variances"] == "equal":
        return "Student's t-test" if plain else "a t-test in a linear model with equal variances"
    robust = "a t-test in a linear model with robust (CR2) errors"
    return "Welch's t-test" if plain else robust


def _scale(view: LocalTestsView) -> str:
    result, scale, (a, b) = view.result, view.spec["scale"], view.sides
    if scale == "none":
        return ""
    by_subject = result.overall.unit == "subject"
    origin = {
        "fit": "a common ratio fitted over connections",
        "density": "the ratio of the overall levels",
    }.get(scale, "as stated beforehand")
    own = " Each subject's own overall level was taken out." * (
        by_subject and isinstance(scale, str)
    )
    return f"The null was that {a.name} is {number(result.scale)} times {b.name} ({origin}).{own}"
