"""The methods of a two-sample test."""

from collections.abc import Iterator

from blockmotif.core.present import methods as shared
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import counted, listed, number
from blockmotif.schema.two_sample import TwoSampleResult

_EDGE_TESTS = {
    "fisher": "Fisher's exact test",
    "score": "the Miettinen-Nurminen score test for a ratio of proportions",
    "chi2": "Pearson's chi-square test with Yates's correction",
}
_GUARDS = (
    "Where a cell was sparse, skewed or seen in few subjects, or one side was much the noisier, a "
    "second test had to agree, and the larger p-value was kept"
)
_LONE = (
    "The largest p-value of this test and of its guards against sparse and skewed cells was kept. "
    "In a cohort of three or more, each member was tested against the rest in the same way, and a "
    "p-value was raised to the share of those tests, over all cells, that reached it (with a "
    "fitted tail for the smallest)"
)
_COMBINATIONS = {"tippett": "Tippett's", "fisher": "Fisher's", "simes": "Simes's"}


def sentences(view: LocalTestsView) -> Iterator[str]:
    result: TwoSampleResult = view.result
    spec, (a, b) = view.spec, result.data
    yield (
        f"We compared side a, {shared.sample(spec['a'], a)}, with side b, "
        f"{shared.sample(spec['b'], b)}, under a stochastic block model."
    )
    yield shared.blocks(len(view.grid.blocks), view.levels)
    if a.subjects < a.graphs or b.subjects < b.graphs:
        yield "The scans of each subject were summed."
    measure = shared.MEASURES[spec["measure"]]
    if spec["model"]:
        yield f"Cells were tied by a model in which {shared.model(spec['model'])}."
        measure = f"each subject's {measure}, less its mean over the cells tied to that one"
    yield f"In each cell we compared {measure}."
    yield f"With the {result.overall.unit} as the independent unit, we used {_test(view)}."
    yield _scale(view)
    empty = "on either side" if spec["skip_empty"] == "either" else "on both sides"
    if not spec["model"]:
        yield f"Cells that were empty {empty}, or had too little data, were not tested."
    yield shared.control(
        result.correction, spec["alpha"], f"the {counted(view.tested, 'tested cell')}"
    )
    yield _overall(result.overall.method)
    yield from shared.closing(view)


def _test(view: LocalTestsView) -> str:
    result: TwoSampleResult = view.result
    spec = view.spec
    if result.test in _EDGE_TESTS:
        noncentral = result.test == "fisher" and result.scale != 1
        return _EDGE_TESTS[result.test] + " in its noncentral form" * noncentral
    if result.test == "node_permutation":
        return shared.node_permutation(spec, "the sides")
    if result.test == "t":
        return f"{_t_test(view)}. {_LONE if result.layout == 'one_against_many' else _GUARDS}"
    moves = (
        "flipping the signs of subjects' differences"
        if result.layout == "paired"
        else "permuting subjects"
    )
    scheme = " by the Freedman-Lane scheme" if spec["covariates"] else ""
    return (
        f"the statistic of {_t_test(view)}, and found its distribution by {moves}{scheme} "
        f"({spec['permutations']:,} random draws, more where the correction needed them, or all "
        "arrangements if those were fewer). Only cells that every subject had were tested, and "
        "where sparse cells were not exchangeable, a second test had to agree"
    )


def _t_test(view: LocalTestsView) -> str:
    layout, spec = view.result.layout, view.spec
    unequal = layout == "independent" and spec["variances"] == "unequal"
    if spec["covariates"]:
        of = " of the paired differences" if layout == "paired" else ""
        variances = ", with HC2 errors and Satterthwaite's degrees of freedom" if unequal else ""
        return (
            f"a t-test in a linear model{of} that adjusted for "
            f"{listed(spec['covariates'], 50)}{variances}"
        )
    return {
        "paired": "a paired t-test",
        "one_against_many": "a t-test of the single subject against the cohort's spread",
    }.get(layout, "Welch's t-test" if unequal else "Student's t-test")


def _scale(view: LocalTestsView) -> str:
    result, scale = view.result, view.spec["scale"]
    if scale == "none":
        return ""
    cohort = result.overall.unit == "subject"
    origin = {
        "fit": "a common ratio fitted over cells" if cohort else "the Mantel-Haenszel common ratio",
        "density": "the ratio of the overall levels"
        if cohort
        else "the ratio of overall densities",
    }.get(scale, "as stated beforehand")
    allowance = " Each subject's own overall level was taken out." * (
        cohort and isinstance(scale, str)
    )
    if scale == "fit" and not cohort:
        allowance = " P-values were raised where the error of that ratio added to a cell's noise."
    return f"The null was that side a is {number(result.scale)} times side b ({origin}).{allowance}"


def _overall(method: str) -> str:
    if method in _COMBINATIONS:
        return (
            f"The overall p-value is {_COMBINATIONS[method]} combination of the uncorrected ones."
        )
    return "The overall p-value is that of the maximum statistic."
