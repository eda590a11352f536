"""A result in plain sentences."""

import math
from collections import Counter

from blockmotif.schema.model import Cell
from blockmotif.schema.motif import Group, MotifResult, MotifTest

_NAMED = 3
_POWERLESS = (
    "This test could not have found a difference, whatever the edges: each tied cell is a single "
    "pair of nodes, and there are too few subjects to compare single edges. Use coarser blocks "
    "in `levels`, such as lobes, or `paired` on more subjects."
)
_MEASURES = {"density": "density", "mean_weight": "mean weight", "log_mean_weight": "log weight"}
_CORRECTIONS = {
    "fdr_bh": "a false discovery rate of {}",
    "fdr_by": "a false discovery rate of {}",
    "none": "level {}, uncorrected",
}


def summarise(result: MotifResult, spec: MotifTest) -> str:
    method = result.methods[0]
    tested = [g for g in result.groups if g.tests and g.tests[method].p_value is not None]
    if not tested:
        findings = [_nothing_tested(result)]
    elif all(_powerless(group, result, spec) for group in tested):
        findings = [_POWERLESS]
    else:
        findings = [*_findings(result, spec, tested), _caution(result, spec, tested)]
    sentences = [
        *findings,
        _near_ties(result, spec),
        _bic(result),
        _unmatched(result),
    ]
    return " ".join(filter(None, sentences))


def _findings(result: MotifResult, spec: MotifTest, tested: list[Group]) -> list[str]:
    method, overall = result.methods[0], result.overall
    rejected = [group for group in tested if group.tests[method].rejected]
    level = _CORRECTIONS.get(spec.correction, "a family-wise error rate of {}").format(spec.alpha)
    data = result.data[0]
    sample = _some(data.subjects, "subject") if data.subjects > 1 else _some(data.graphs, "graph")
    opening = (
        f"Tied cells differ in {_MEASURES[spec.measure]} in {len(rejected):,} of "
        if rejected
        else f"No difference in {_MEASURES[spec.measure]} between tied cells was found in "
    )
    verdict = (
        f"{opening}{_some(len(tested), 'tested group')}, at {level} (`{method}` on {sample}, "
        f"with the {overall.unit} as the unit; overall {_p(overall.log10_p or 0)})."
    )
    if not rejected:
        advice = "This does not show that they match: set a `tolerance` to test for that."
        return [verdict, "" if result.tolerance else advice]
    rejected.sort(key=lambda group: group.tests[method].log10_p or 0)
    return [verdict, f"Strongest evidence: {'; '.join(map(_describe, rejected[:_NAMED]))}."]


def _describe(group: Group) -> str:
    first, second, *others = group.cells
    effect = group.effect
    if others:
        cells = f"the {len(group.cells):,} cells tied with {_name(first)}"
    else:
        cells = f"{_name(first)} against {_name(second)}"
    if effect is None or effect.estimate is None:
        return cells
    sign = "" if others else "+"
    if effect.kind.startswith("relative"):
        size = f"{effect.estimate:{sign}.1%}"
    else:
        size = f"{effect.estimate:{sign}.3g} in log weight"
    return f"{cells} ({'spread ' if others else ''}{size})"


def _nothing_tested(result: MotifResult) -> str:
    causes = Counter(group.status for group in result.groups if len(group.cells) > 1)
    if not causes:
        return "Nothing was tested, as the model ties no cells; name `motifs`, `repeat` or `ties`."
    causes[f"not for {result.methods[0]}"] = causes.pop("tested", 0)
    listed = ", ".join(f"{n:,} {cause.replace('_', ' ')}" for cause, n in (+causes).items())
    return f"No group of tied cells could be tested ({listed})."


def _near_ties(result: MotifResult, spec: MotifTest) -> str:
    if result.tolerance is None:
        return ""
    bound = f"epsilon {spec.epsilon}"
    if spec.tolerance:
        bound = (
            f"a tolerance of {spec.tolerance * 100:g}% in spread (a difference of "
            f"{spec.tolerance * 200:g}% between two equal cells)"
        )
    found = Counter(group.tolerance.verdict for group in result.groups if group.tolerance)
    whole = {
        "differs": "the model is off by more than that",
        "equivalent": "every tested group lies within it",
        "undecided": "the data cannot tell whether the whole model lies within it",
    }[result.tolerance.verdict]
    return (
        f"At {bound}, {whole} (groups that differ: {found['differs']:,}; equivalent: "
        f"{found['equivalent']:,}; undecided: {found['undecided']:,})."
    )


def _single_pairs(group: Group, result: MotifResult) -> bool:
    return all(cell.pairs <= result.data[0].graphs for cell in group.cells)


def _powerless(group: Group, result: MotifResult, spec: MotifTest) -> bool:
    """Whether even the most lopsided edges would leave the group's p-value above alpha."""
    test = group.tests[result.methods[0]]
    if test.rejected or spec.measure != "density" or not _single_pairs(group, result):
        return False
    if result.methods[0] == "wilks_individual":
        return True
    return (1 - result.data[0].subjects) * math.log(len(group.cells)) > math.log(spec.alpha)


def _caution(result: MotifResult, spec: MotifTest, tested: list[Group]) -> str:
    data, method = result.data[0], result.methods[0]
    if result.overall.unit == "edge" and data.subjects > 1:
        return "This test speaks of these graphs alone; `paired` speaks of their population."
    if data.subjects == 1:
        return "Scans of one subject count as one graph." if data.graphs > 1 else ""
    by_signs = method in ("permutation", "friedman") or (
        spec.measure == "density" and all(_single_pairs(group, result) for group in tested)
    )
    family = 1 if spec.correction in ("none", "max_statistic") else len(tested)
    if by_signs and family * 0.5 ** (data.subjects - 1) > spec.alpha:
        return (
            f"With {data.subjects} subjects, no pair of cells could pass the correction on its "
            "own, so real differences may be missed."
        )
    return ""


def _bic(result: MotifResult) -> str:
    fit = result.likelihood_ratio
    # On single pairs of nodes, BIC prefers the model whatever the edges.
    if fit.bic_difference is None or all(
        len(group.cells) == 1 or _single_pairs(group, result) for group in result.groups
    ):
        return ""
    preferred = sum((graph.bic_difference or 0) < 0 for graph in result.graphs)
    sizes = result.parameters
    sentence = (
        f"BIC prefers the model ({_some(sizes.model, 'parameter')}) to the SBM ({sizes.sbm:,}) "
        f"in {preferred:,} of {_some(len(result.graphs), 'graph')}."
    )
    if fit.within.df and fit.between.df and fit.bic_difference > 0:
        share = fit.between.statistic / fit.statistic
        sentence += f" Ties between metablocks make up {share:.0%} of the pooled likelihood ratio."
    return sentence


def _unmatched(result: MotifResult) -> str:
    if not result.unmatched:
        return ""
    return f"Some copies lack {_some(len(result.unmatched), 'block')}; see `unmatched`."


def _name(cell: Cell) -> str:
    return f"{'/'.join(cell.from_)} to {'/'.join(cell.to)}"


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _p(log10_p: float) -> str:
    return f"p = {10**log10_p:.2g}" if log10_p > -300 else f"p < 1e{math.ceil(log10_p)}"


def inconclusive(result: MotifResult, spec: MotifTest) -> str:
    method = result.methods[0]
    tested = [g for g in result.groups if g.tests and g.tests[method].p_value is not None]
    powerless = all(_powerless(group, result, spec) for group in tested)
    return "Inconclusive: this test could not have detected a difference" * powerless
