"""Checks on the user's own data, cheap enough to run with every job."""

from collections.abc import Sequence

from blockmotif.core.analyses.checks.copies import block_sizes, unlike_blocks
from blockmotif.core.analyses.checks.degrees import check_degrees
from blockmotif.core.analyses.checks.unusual import unusual_graphs
from blockmotif.core.graphs.blocks import Counts
from blockmotif.core.graphs.selection import Selected
from blockmotif.core.models.ties import Model
from blockmotif.schema.analysis import Unit
from blockmotif.schema.checks import Checks


def check_data(
    sides: Sequence[tuple[Selected, Counts]], unit: Unit, model: Model | None = None
) -> Checks:
    """Each side is a cohort of its own, and its counts have a row for each graph."""
    unusual = [graph for _, counts in sides for graph in unusual_graphs(counts)]
    degrees = check_degrees(sides) if unit == "edge" else None
    twins = [names for selected, _ in sides for names in _identical_graphs(selected)]
    selections = [selected for selected, _ in sides]
    return Checks(
        block_sizes=block_sizes(selections),
        unlike_blocks=unlike_blocks(selections, model),
        unusual_graphs=unusual,
        identical_graphs=twins,
        degrees=degrees,
    )


def _identical_graphs(selected: Selected) -> list[list[str]]:
    """The names in each set of equal graphs, one for each subject."""
    by_edges: dict[str, dict[str, str]] = {}
    for graph, subject in zip(selected.graphs, selected.subjects, strict=True):
        if graph.edge_count:
            by_edges.setdefault(graph.edges_digest, {}).setdefault(subject, graph.name)
    return [list(names.values()) for names in by_edges.values() if len(names) > 1]
