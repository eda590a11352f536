"""The sentences of a methods paragraph that describe a test, its correction and its effects."""

from collections.abc import Iterator
from typing import Any

from blockmotif.core.present.findings import effects_defined
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.tolerance import bound
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, listed

_FAMILY_WISE = {
    "holm": "Holm's procedure",
    "bonferroni": "Bonferroni's correction",
    "sidak": "Šidák's correction",
    "max_statistic": "the permutation distribution of the maximum statistic",
    "components": (
        "the network-based statistic (Zalesky et al. 2010), on the size of components at a "
        "threshold of p < {threshold}; a p-value then refers to a whole component"
    ),
    "tfnbs": "threshold-free network-based statistics (Baggio et al. 2018)",
}
_DISCOVERIES = {"fdr_bh": "Benjamini-Hochberg", "fdr_by": "Benjamini-Yekutieli"}
_COMBINATIONS = {"tippett": "Tippett's", "fisher": "Fisher's", "simes": "Simes's"}
_REFERENCES = {
    "log_ratio": "compares the logarithms of the means (a gamma model with a log link)",
    "counts": "is that of a test against the chance placement of few edges, which was the larger",
    "permutation_tail": "lay beyond the permutations, and was extrapolated from their tail",
}
_SWEPT = {"min_weight": "minimum edge weights", "top_fraction": "fractions of strongest pairs"}
_SCALES_SEEN = 200


def control(correction: str, alpha: float, family: str, threshold: float | None = None) -> str:
    if correction == "none":
        return f"We judged {family} at level {alpha:g}, with no correction for their number."
    if name := _DISCOVERIES.get(correction):
        rate = f"false discovery rate at {alpha:g} by the {name} procedure"
    else:
        how = _FAMILY_WISE[correction].format(threshold=threshold)
        rate = f"family-wise error rate at {alpha:g} by {how}"
    return f"Over {family}, we controlled the {rate}."


def measure(view: LocalTestsView) -> Iterator[str]:
    own = view.measure
    relative = ", less its mean over the connections tied to it" * view.by_contrast
    yield f"The measure of a connection was its {own.name} ({own.definition}){relative}."
    if view.spec["measure"] == "density":
        yield "Any nonzero weight counted as an edge."
    if view.spec["measure"] == "log_mean_weight":
        yield "A mean of zero was set to half the smallest positive one."


def linear_model(
    view: LocalTestsView, *, within: bool, by_permutation: bool = False
) -> Iterator[str]:
    """What follows the name of a t- or F-test of subjects."""
    yield from adjustments(view)
    moves = "within subjects" if within else "of subjects"
    named = "Smith's method (Winkler et al. 2014)" if view.is_current else "Freedman-Lane"
    scheme = f", allowing for covariates by {named}" if view.spec.get("covariates") else ""
    if by_permutation:
        yield f"P-values came from permutations {moves}{scheme}."
    elif view.is_current:
        yield (
            f"Where p was under 0.1, the statistic was also referred to permutations {moves}"
            f"{scheme}, and the larger p-value was kept."
        )
    yield from references(view)


def adjustments(view: View[Any]) -> Iterator[str]:
    if covariates := view.spec.get("covariates"):
        levels = view.noted("covariates").get("categories", {})
        named = (f"{c} (as {levels[c]} categories)" if levels.get(c) else c for c in covariates)
        yield f"We adjusted for {listed(named, 50)}."
    if clusters := view.noted("clusters"):
        yield (
            f"Subjects of one {view.spec['cluster']} were treated as a cluster "
            f"({clusters['clusters']:,} in all)."
        )


def references(view: LocalTestsView) -> Iterator[str]:
    """Only the further tests that gave some p-value."""
    column = view.rows.lazy().select(view.test_column("reference").alias("reference")).collect()
    used = dict(column["reference"].value_counts().rows())
    for name, how in _REFERENCES.items():
        if view.is_current and name in used:
            yield f"In {counted(used[name], view.noun)} the p-value {how}."
    if not view.is_current:
        names = sorted(name.replace("_", " ") for name in used if name)
        yield f"The p-values came from these references: {listed(names)}." * bool(names)


def node_test(view: LocalTestsView, name: str, between: str) -> str:
    paired = f"homologous nodes (paired by {view.spec['pair_by']})" * bool(view.spec["pair_by"])
    if name == "node":
        how = (
            "an F-test against a two-way cluster variance (Cameron, Gelbach and Miller 2011), "
            "which allows nodes to differ in degree"
        ) + f", on the differences between {paired}" * bool(paired)
    else:
        moved = f"swapping {paired}" if paired else "shuffling the nodes of matching blocks"
        how = f"a studentised permutation test, {moved} between {between}"
    floor = ", with the exact test of the edges as a lower bound on p"
    return how + floor * bool(view.spec["measure"] == "density")


def closing(view: LocalTestsView) -> Iterator[str]:
    result, spec = view.result, view.spec
    family = f"the {counted(view.tested, view.noun)} that could be tested"
    yield control(view.correction, spec["alpha"], family, spec.get("threshold"))
    if drawn := view.noted("permutations"):
        which = "all {:,}" if drawn["complete"] else "{:,} random"
        yield f"The permutation test used {which.format(drawn['draws'])} rearrangements."
    uncorrected = "Bonferroni's" if view.is_current else "Simes's"
    combined = _COMBINATIONS.get(result.overall.method, uncorrected * (view.correction == "none"))
    how = (
        f"{combined} combination of the uncorrected ones" if combined else "the least adjusted one"
    )
    yield f"The overall p-value is {how}."
    if getattr(result, "tolerance", None):
        yield (
            f"Each {view.noun} was also tested on both sides of a bound, {bound(view)}, and so "
            "classed as differing, equivalent or undecided."
        )
    claims = [each.claim for each in view.strongest(_SCALES_SEEN, rejected=False)]
    if scales := [claim.scale for claim in claims if claim.scale and claim.effect]:
        yield effects_defined(scales, spec["alpha"])
    if view.sweep:
        values = listed((f"{step.threshold:g}" for step in view.sweep.steps), 12)
        yield f"The analysis was repeated at {_SWEPT[view.sweep.parameter]} of {values}."
