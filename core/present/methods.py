"""Sentences that several kinds of job have in common."""

from collections.abc import Mapping
from typing import Any

from blockmotif.core.present.names import Names
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, listed
from blockmotif.schema.analysis import DataUsed

_FLAT = "all connections from one metablock to a sibling are alike"
_SWAP = "exchanging two sibling copies changes nothing"
_BETWEEN = {"flat": [_FLAT, _SWAP], "flat_per_pair": [_FLAT], "mirror": [_SWAP], "free": []}


def sample(selection: Mapping[str, Any], used: DataUsed) -> str:
    """A noun phrase for the graphs of one selection."""
    graphs = counted(used.graphs, "directed graph" if used.directed else "undirected graph")
    subjects = f" of {counted(used.subjects, 'subject')}" if used.graphs > 1 else ""
    rules = {
        "graphs with ": Names({}, used.directed).filters(selection["graphs"]),
        "nodes with ": Names({}, used.directed).filters(selection["nodes"]),
        "edges ": edges_in_words(selection["edges"]),
    }
    kept = "; ".join(what + rule for what, rule in rules.items() if rule)
    return graphs + subjects + (f" (keeping {kept})" if kept else "")


def blocks(count: int, levels: list[str]) -> str:
    return (
        f"Nodes were grouped into {counted(count, 'block')} by {listed(levels)}, and each pair of "
        "blocks formed a connection. Loops were ignored."
    )


def model(spec: Mapping[str, Any]) -> str:
    """What a model says, as clauses."""
    copies = [listed("/".join(path) for path in motif) for motif in spec["motifs"].values()]
    copies += [f"the values of {level}" for level in spec["repeat"] or []]
    clauses = [f"{each} are copies, whose corresponding connections are alike" for each in copies]
    applies = {_FLAT: len(spec["levels"]) > 1, _SWAP: bool(copies)}
    clauses += [clause for clause in _BETWEEN[spec["between"]] if applies[clause]]
    if spec["ties"]:
        clauses.append(f"the connections of {counted(len(spec['ties']), 'stated set')} are alike")
    return "; ".join(clauses) or "no connection is tied to another"


def edges_in_words(edges: Mapping[str, Any]) -> str:
    least, most, fraction = map(edges.get, ("min_weight", "max_weight", "top_fraction"))
    rules = [
        least is not None and f"of weight {least:g} or more",
        most is not None and f"of weight {most:g} or less",
        fraction is not None and f"among the strongest {100 * fraction:g}% of each graph's pairs",
    ]
    return " and ".join(rule for rule in rules if rule)


def paragraph(view: View[Any]) -> str:
    record = view.provenance
    software = (
        f"We used blockmotif {record.versions['blockmotif']}, with random seed {record.seed}."
    )
    return " ".join(filter(None, [*view.methods(), software]))
