"""Whether graphs that each read well belong together as they are."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from blockmotif.core.io.datasets.findings import ReadGraph
from blockmotif.core.io.datasets.naming import bids_attributes, graph_name
from blockmotif.core.io.datasets.storage import StoredGraph
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.folders import is_chosen

_OCCASION = (
    r"(?i)(?<![a-z0-9])((ses|run)-[a-z0-9+]+|(ses|session|run|scan|visit|rep|day|wave|tp?|v)[-_]?\d+"
    r"|(re)?test|rescan)(?![a-z0-9])|(?<![^_/])\d+(?![^_/])"
)


def require_one_atlas(earlier: Sequence[StoredGraph], added: Sequence[ReadGraph]) -> None:
    """For matrices with neither names nor a node table, whose nodes are only their places."""
    graphs = [graph for graph in earlier if graph.ids == "positions"]
    graphs += [graph.stored for graph in added if graph.is_unnamed]
    sizes = Counter(graph.node_count for graph in graphs).most_common()
    if len(sizes) > 1 and added:
        odd = [graph for graph in graphs if graph.node_count != sizes[0][0]]
        raise InputError(
            f"{quote_some((graph.name for graph in odd), 5)}: It has {odd[0].node_count:,} nodes "
            f"where others have {sizes[0][0]:,}, and no names to say which is which. Save the "
            "matrices with every region or with names, choose one atlas with `files`, or list each "
            "graph's nodes in a node table with a `graph` column."
        )


def require_weights(graphs: Sequence[ReadGraph], options: DatasetOptions) -> None:
    """Neither a filler such as -1 nor the 1 of a file without weights may pass for a weight."""
    ranges = [graph.stored.weight_range or (1, 1) for graph in graphs]
    fillers = {graph.filler for graph, (low, _) in zip(graphs, ranges, strict=True) if low < 0}
    if options.no_edge_value is None and len(fillers) == 1 and (filler := fillers.pop()):
        raise InputError(
            f"{quote_some({g.stored.file: 0 for g in graphs if g.filler}, 3)}: Its only negative "
            f"weight is {filler:g}, which may stand for no edge. Set `no_edge_value` to "
            f"{filler:g}, or to false if it is a weight.",
            {"no_edge_value": [filler, False]},
        )
    bare = {g.stored.file: 0 for g in graphs if not g.has_weights and g.stored.source.size}
    if bare and options.missing_weight != "one" and any(each != (1, 1) for each in ranges):
        weighted = {
            g.stored.file: 0 for g in graphs if g.has_weights and g.stored.weight_range != (1, 1)
        }
        if weighted:
            raise InputError(
                f"{quote_some(bare, 3)}: It has no weights, unlike {quote_some(weighted, 3)}. Add "
                'them, or set `missing_weight` to "one", or `columns.weight` to false for all.',
                {"missing_weight": ["one"], "columns.weight": [False]},
            )


def require_one_measure(
    graphs: Sequence[StoredGraph], new: Collection[str], row_of: Mapping[str, object]
) -> None:
    """A subject's graphs are pooled as rescans, so their names may differ only in the occasion.

    Those with rows of their own in the subjects table have been told apart by the user.
    """
    scans = defaultdict(list)
    for graph in graphs:
        if subject := graph.attributes.get("participant_id"):
            scans[subject, row_of.get(graph.name)].append(graph)
    for (subject, _), own in scans.items():
        kinds = {_kind(graph): graph for graph in own} if len(own) > 1 else {}
        if len(kinds) > 1 and any(graph.name in new for graph in own):
            raise InputError(
                f"{quote_some((graph.name for graph in kinds.values()), 5)}: These graphs of "
                f"{subject!r} may be different measures, atlases or people, and would be pooled as "
                "rescans. Choose one kind with `files`, give each a row in a subjects table with "
                "a `graph` column, or set `rescans` to true.",
                {"files": _patterns(subject, [*kinds.values()], graphs), "rescans": [True]},
            )


def _kind(graph: StoredGraph) -> tuple[str, int | None]:
    name = graph.name if graph.layer is None else graph_name(graph.file)
    if session := graph.attributes.get("ses"):
        name = re.sub(f"_{re.escape(session)}(?![^_])", "", name)
    if (subject := graph.attributes["participant_id"]).startswith("sub-") and subject[-1].isalpha():
        name = re.sub(
            f"{re.escape(subject)}_(?=[0-9])", subject, name
        )  # sub-HC_01 and sub-HC_02 may be two people
    # The layers of one subject's file may be measures or slices of time.
    is_slice = graph.stated_attributes() == bids_attributes(graph.file) != {}
    return re.sub(
        r"[\W_]", "", re.sub(_OCCASION, "", name)
    ).lower(), graph.layer if is_slice else None


def _patterns(
    subject: str, kinds: Sequence[StoredGraph], graphs: Sequence[StoredGraph]
) -> list[str]:
    """For each kind, the words that set its file apart, if every subject has such a file."""
    names = {re.sub(_OCCASION, "", graph.file.rpartition("/")[2]) for graph in kinds}
    words = [re.findall(r"[^_]+", name.replace(subject, "_")) for name in sorted(names)]
    shared = set(words[0]).intersection(*words)
    patterns = ["*".join(["", *(w for w in each if w not in shared), ""]) for each in words]

    def subjects(pattern: str) -> set[str | None]:
        return {g.attributes.get("participant_id") for g in graphs if is_chosen(g.file, [pattern])}

    is_apart = (p for p in patterns[:10] if not all(is_chosen(g.file, [p]) for g in kinds))
    return [pattern for pattern in is_apart if subjects(pattern) == subjects("*")]
