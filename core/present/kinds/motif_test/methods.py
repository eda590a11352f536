"""The methods of a motif test."""

from collections.abc import Iterator

import polars as pl

from blockmotif.core.present import methods, procedures
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.words import counted
from blockmotif.schema.motif import MotifResult

_RATIO = "referred to its exact conditional distribution or to a three-moment approximation of it"

# For two connections, and for more.
_METHODS = {
    "paired": ("a paired t-test", "repeated-measures ANOVA, confirmed by a rotation test"),
    "anova": ("one-way ANOVA with subjects as replicates, confirmed by the paired test",) * 2,
    "friedman": ("the exact sign test", "Friedman's test with subjects as blocks"),
    "permutation": ("flipping the signs of each subject's contrasts",) * 2,
    "wilks_aggregated": (f"the likelihood ratio of counts pooled over graphs, {_RATIO}",) * 2,
    "wilks_individual": (f"the sum of each graph's likelihood ratio, {_RATIO}",) * 2,
}


def sentences(view: LocalTestsView) -> Iterator[str]:
    result: MotifResult = view.result
    spec, (used,), (first, *others) = view.spec, result.data, result.methods
    yield f"We tested a hierarchical block model of {methods.sample(spec['data'], used)}."
    yield methods.blocks(used.blocks, view.levels)
    yield (
        f"Under the model, {methods.model(spec['model'])}. This puts "
        f"{counted(result.parameters.sbm, 'connection')} into "
        f"{counted(result.parameters.model, 'group')}."
    )
    yield from procedures.measure(view)
    if used.subjects < used.graphs:
        yield "The scans of one subject were not taken to be independent."
    yield (
        f"We compared the connections of each group, with the {result.overall.unit} as the "
        f"independent unit, by {_method(view, first)}."
    )
    if first == "paired" and 2 in _sizes(view):
        yield from procedures.linear_model(view, within=True)
    else:
        yield from procedures.adjustments(view)
        yield from procedures.references(view)
    yield from procedures.closing(view)
    for index, method in enumerate(others):
        yield f"{'We also' if index else 'For comparison we'} tested by {_method(view, method)}."
    if result.overall.unit == "edge":
        yield "All ties were also tested at once, by the likelihood ratio of the edge counts."
    if spec["deviations"]:
        strength = f"{spec['penalty']:g}" if spec["penalty"] else "chosen from the data"
        yield (
            "Each connection's deviation from its group was estimated by likelihood with an "
            f"{spec['deviations'].upper()} penalty (strength {strength})."
        )


def _sizes(view: LocalTestsView) -> set[int]:
    """2 if some tested group is a pair, and 3 if some is larger."""
    sizes = view.rows.lazy().filter(status="tested").select(pl.col("cells").list.len().clip(2, 3))
    return set(sizes.unique().collect()["cells"])


def _method(view: LocalTestsView, name: str) -> str:
    if name not in _METHODS:
        return procedures.node_test(view, name, "copies")
    (two, more), sizes = _METHODS[name], _sizes(view)
    if two != more and len(sizes) == 2:
        return f"{two} or, for more than two, {more}"
    return more if 3 in sizes else two
