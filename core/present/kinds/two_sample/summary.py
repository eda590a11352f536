"""A comparison's answer in plain sentences."""

import math

from blockmotif.schema.errors import quote_some
from blockmotif.schema.two_sample import ComparedCell, TwoSample, TwoSampleResult

_TESTS = {
    "fisher": "Fisher's exact test",
    "score": "the score test",
    "chi2": "the chi-square test",
    "t": "a t-test",
    "permutation": "a permutation test",
    "node_permutation": "node permutation",
}
_MEASURES = {
    "density": "density",
    "mean_weight": "mean weight",
    "log_mean_weight": "log mean weight",
}
_CORRECTIONS = {
    "holm": "after Holm's correction",
    "bonferroni": "after Bonferroni's correction",
    "sidak": "after Sidak's correction",
    "fdr_bh": "after the Benjamini-Hochberg correction",
    "fdr_by": "after the Benjamini-Yekutieli correction",
    "max_statistic": "after correction by the maximum statistic",
    "none": "without correction for their number",
}
_CELLS_NAMED = 3


def summarise(spec: TwoSample, result: TwoSampleResult) -> str:
    tested = [cell for cell in result.cells if cell.status == "tested"]
    findings = [_verdict(spec, result), _where(tested, result)] if tested else [_nothing(result)]
    findings.append(_too_coarse(spec, result, tested))
    context = [_density(spec, result), _method(result), *_one_sided_blocks(result)]
    return " ".join(filter(None, [*findings, *context]))


def _verdict(spec: TwoSample, result: TwoSampleResult) -> str:
    what = _MEASURES[spec.measure]
    what = f"how {what} varies between tied cells" if spec.model else what
    beyond = "" if spec.scale == "none" else f" beyond an overall factor of {result.scale:.3g}"
    p = _p(result.overall.log10_p or 0)
    if result.overall.rejected:
        return f"The sides differ in {what}{beyond} ({p})."
    return (
        f"The overall test found no difference in {what}{beyond} ({p}), which does not show "
        "that there is none."
    )


def _where(tested: list[ComparedCell], result: TwoSampleResult) -> str:
    found = [cell for cell in tested if cell.rejected]
    found.sort(key=lambda cell: (cell.log10_p or 0, -abs(cell.statistic or 0)))
    opening = f"Of {len(tested):,} tested {'cell' if len(tested) == 1 else 'cells'}"
    if not found:
        return f"{opening}, none stands out {_CORRECTIONS[result.correction]}."
    named = "; ".join(_name(cell, result.data[0].directed) for cell in found[:_CELLS_NAMED])
    return (
        f"{opening}, {len(found):,} {'differs' if len(found) == 1 else 'differ'} "
        f"{_CORRECTIONS[result.correction]}{', led by' if len(found) > _CELLS_NAMED else ':'} "
        f"{named}."
    )


def _too_coarse(spec: TwoSample, result: TwoSampleResult, tested: list[ComparedCell]) -> str:
    """Where a subject gives one bit to each cell, few subjects cannot give a small p-value."""
    a, b = (side.subjects for side in result.data)
    if not tested or spec.measure != "density" or spec.scale != "none" or spec.model:
        return ""
    if any(cell.rejected or cell.a.pairs > a or cell.b.pairs > b for cell in tested):
        return ""
    outcomes = 2 ** (a - 1) if result.layout == "paired" else math.comb(a + b, a)
    family = 1 if result.correction in ("none", "max_statistic") else len(tested)
    if family / outcomes <= spec.alpha:
        return ""
    return (
        "Each cell is a single pair of nodes, and with so few subjects none could stand out on "
        "its own, whatever the edges. Use coarser `blocks`, or more subjects."
    )


def _name(cell: ComparedCell, directed: bool) -> str:
    source, target = "/".join(cell.from_), "/".join(cell.to)
    name = f"{source} {'to' if directed else 'with'} {target}"
    gap = cell.difference.estimate if cell.difference else None
    side = f" ({'higher' if gap > 0 else 'lower'} in a)" if gap else ""
    return (f"within {source}" if source == target else name) + side


def _nothing(result: TwoSampleResult) -> str:
    reasons = dict.fromkeys(cell.status.replace("_", " ") for cell in result.cells)
    return f"No cell could be tested ({', '.join(reasons)})."


def _density(spec: TwoSample, result: TwoSampleResult) -> str:
    density = result.density
    if density.a is None or density.b is None:
        return ""
    stated = not isinstance(spec.scale, str) and spec.measure == "density"
    against = f" against a ratio of {result.scale:.3g}" if stated else ""
    test = "" if density.log10_p is None else f" ({_p(density.log10_p)}{against})"
    return f"Overall density is {density.a:.3g} in a and {density.b:.3g} in b{test}."


def _method(result: TwoSampleResult) -> str:
    a, b = (side.subjects for side in result.data)
    who = {
        "single": "one graph with another",
        "paired": f"{a:,} subjects, each on both sides,",
    }.get(result.layout, f"{a:,} {'subject' if a == 1 else 'subjects'} with {b:,}")
    test = _TESTS.get(result.test, result.test)
    return f"This compares {who} by {test}; the unit is the {result.overall.unit}."


def _one_sided_blocks(result: TwoSampleResult) -> list[str]:
    notes = []
    for side in "ab":
        if cells := [cell for cell in result.cells if cell.status == f"only_in_{side}"]:
            shared = {
                "/".join(end)
                for cell in result.cells
                if cell.a.pairs and cell.b.pairs
                for end in (cell.from_, cell.to)
            }
            ends = dict.fromkeys("/".join(end) for cell in cells for end in (cell.from_, cell.to))
            if alone := [block for block in ends if block not in shared]:
                notes.append(f"Not tested, as only side {side} has them: {quote_some(alone, 5)}.")
    return notes


def _p(log10_p: float) -> str:
    if log10_p < -300:
        return f"p < 1e{math.ceil(log10_p)}"
    return f"p = {10**log10_p:.2g}"


def inconclusive(result: TwoSampleResult, spec: TwoSample) -> str:
    coarse = _too_coarse(spec, result, [cell for cell in result.cells if cell.status == "tested"])
    return "Inconclusive: this test could not have rejected any one cell alone" * bool(coarse)
