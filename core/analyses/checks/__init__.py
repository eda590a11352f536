"""Checks on the user's own data, cheap enough to run with every job."""

from collections.abc import Sequence

from blockmotif.core.analyses.checks.degrees import check_degrees
from blockmotif.core.analyses.checks.unusual import unusual_graphs
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.schema.analysis import Unit
from blockmotif.schema.checks import Checks, DegreeCheck, UnusualGraph
from blockmotif.schema.errors import quote_some


def check_data(sides: Sequence[tuple[Selected, Counts]], unit: Unit) -> Checks:
    """Each side is a cohort of its own, and its counts have a row for each graph."""
    unusual = [graph for _, counts in sides for graph in unusual_graphs(counts)]
    degrees = check_degrees(sides) if unit == "edge" else None
    notes = [_unusual_note(unusual)] if unusual else []
    if twins := [names for selected, _ in sides for names in _identical_graphs(selected)]:
        notes.append(
            f"Graphs of different subjects have the very same edges, as {quote_some(twins[0], 3)} "
            "do. If they are copies, leave them out with `graphs`: each counts as a subject, "
            "which makes p-values too small."
        )
    if degrees and degrees.excessive:
        notes.append(_degree_note(degrees, [selected for selected, _ in sides]))
    return Checks(unusual_graphs=unusual, degrees=degrees, notes=notes)


def _identical_graphs(selected: Selected) -> list[list[str]]:
    """The names in each set of equal graphs, one for each subject."""
    by_edges: dict[str, dict[str, str]] = {}
    for graph, subject in zip(selected.graphs, selected.subjects, strict=True):
        if graph.edge_count:
            by_edges.setdefault(graph.edges_digest, {}).setdefault(subject, graph.name)
    return [list(names.values()) for names in by_edges.values() if len(names) > 1]


def _unusual_note(unusual: list[UnusualGraph]) -> str:
    # Two sides may select nodes of the same graphs.
    names = list(dict.fromkeys(graph.name for graph in unusual))
    subject = "1 graph is" if len(names) == 1 else f"{len(names):,} graphs are"
    return (
        f"{subject} unlike the rest of the cohort: {quote_some(names, 3)}. Nothing was dropped; "
        "check the files, and leave out faulty ones with `graphs`."
    )


def _degree_note(degrees: DegreeCheck, sides: list[Selected]) -> str:
    if any(len(set(side.subjects)) > 1 for side in sides):
        remedy = "Use a test whose unit is the subject, or `node_permutation` on single graphs."
    else:
        remedy = "The `node_permutation` test of a single graph allows for this."
    return (
        f"Degrees within blocks have {degrees.dispersion:,.1f} times the variance that an SBM "
        f"allows, so p-values that take edges as independent are too small. {remedy}"
    )
