"""Sentences that several kinds of job have in common."""

from collections.abc import Iterator, Mapping
from typing import Any

from blockmotif.core.present.findings import effects_defined
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.core.present.names import Names
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, listed
from blockmotif.schema.analysis import DataUsed

MEASURES = {
    "density": "density (edges over pairs of nodes)",
    "mean_weight": "mean edge weight per pair of nodes",
    "log_mean_weight": (
        "log mean edge weight per pair of nodes (with zeros set to half the smallest positive mean)"
    ),
}
_CORRECTIONS = {
    "fdr_bh": "the false discovery rate at {} by the Benjamini-Hochberg procedure",
    "fdr_by": "the false discovery rate at {} by the Benjamini-Yekutieli procedure",
    "holm": "the family-wise error rate at {} by Holm's procedure",
    "bonferroni": "the family-wise error rate at {} by Bonferroni's correction",
    "sidak": "the family-wise error rate at {} by Šidák's correction",
    "max_statistic": (
        "the family-wise error rate at {} by the permutation distribution of the maximum statistic"
    ),
}
_FLAT = "all cells from one metablock to a sibling share a probability"
_SWAP = "exchanging two sibling copies changes no probability"
_BETWEEN = {"flat": [_FLAT, _SWAP], "flat_per_pair": [_FLAT], "mirror": [_SWAP], "free": []}


def sample(selection: Mapping[str, Any], used: DataUsed) -> str:
    """A noun phrase for the graphs of one selection."""
    filters_in_words = Names({}, used.directed).filters
    graphs = counted(used.graphs, "directed graph" if used.directed else "undirected graph")
    subjects = f" of {counted(used.subjects, 'subject')}" if used.graphs > 1 else ""
    rules = {
        "graphs with ": filters_in_words(selection["graphs"]),
        "nodes with ": filters_in_words(selection["nodes"]),
        "edges ": edges_in_words(selection["edges"]),
    }
    kept = "; ".join(what + rule for what, rule in rules.items() if rule)
    return graphs + subjects + (f" (keeping {kept})" if kept else "")


def blocks(count: int, levels: list[str]) -> str:
    return (
        f"Nodes were grouped into {counted(count, 'block')} by {listed(levels)}, and each pair of "
        "blocks formed a cell. Loops were ignored, and any nonzero weight counted as an edge."
    )


def model(spec: Mapping[str, Any]) -> str:
    """What a model says, as clauses."""
    copies = [listed("/".join(path) for path in motif) for motif in spec["motifs"].values()]
    copies += [f"the siblings at level {level}" for level in spec["repeat"] or []]
    clauses = [
        f"{each} are copies, whose corresponding cells share a probability" for each in copies
    ]
    applies = {_FLAT: len(spec["levels"]) > 1, _SWAP: bool(copies)}
    clauses += [clause for clause in _BETWEEN[spec["between"]] if applies[clause]]
    if spec["ties"]:
        clauses.append(
            f"the cells of {counted(len(spec['ties']), 'stated set')} share a probability"
        )
    return "; ".join(clauses) or "every cell has its own probability"


def control(correction: str, alpha: float, family: str) -> str:
    if correction == "none":
        return f"We tested {family} at level {alpha:g}, with no correction for their number."
    return f"Over {family}, we controlled {_CORRECTIONS[correction].format(f'{alpha:g}')}."


def node_permutation(spec: Mapping[str, Any], between: str) -> str:
    how = (
        f"swapping homologous nodes (paired by {spec['pair_by']})"
        if spec["pair_by"]
        else "shuffling the nodes of matching blocks"
    )
    return (
        f"a studentised permutation test, {how} between {between} (up to "
        f"{spec['permutations']:,} draws, and more where the correction needed them), whose "
        "p-value was not allowed below that of the edge-level test"
    )


def closing(view: LocalTestsView) -> Iterator[str]:
    scales = [each.claim.scale for each in view.strongest(200, rejected=False) if each.claim.scale]
    if scales:
        yield effects_defined(scales, view.spec["alpha"])
    if sweep := view.result.sweep:
        what = {
            "min_weight": "minimum edge weights",
            "top_fraction": "fractions of strongest pairs",
        }
        values = listed((f"{step.threshold:g}" for step in sweep.steps), 12)
        yield f"The analysis was repeated at {what[sweep.parameter]} of {values}."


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
