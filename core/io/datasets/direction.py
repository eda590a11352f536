"""One answer for a dataset: is it directed, and why?"""

from collections.abc import Sequence

from blockmotif.core.io.datasets.findings import ReadGraph
from blockmotif.schema.errors import InputError, quote_some

_UNDIRECTED = {
    (False, "once"): "every pair is listed once",
    (False, "both ways"): "every pair is listed both ways with equal weight",
    (True, "once"): "the matrix is triangular",
    (True, "both ways"): "the matrix is symmetric",
}


def decide_direction(graphs: Sequence[ReadGraph], option: bool | None) -> tuple[bool, str]:
    if option is not None:
        return option, f"The option `directed` is {str(option).lower()}."
    undeclared = [graph for graph in graphs if graph.declared_directed is None]
    yes = [graph.stored.file for graph in graphs if graph.declared_directed]
    no = [graph.stored.file for graph in graphs if graph.declared_directed is False]
    one_way = [graph.stored.name for graph in undeclared if graph.listing == "one way"]
    if no and (yes or one_way):
        raise InputError(
            f"The graphs in {quote_some(no, 3)} are declared undirected, but "
            f"{quote_some(yes or one_way, 3)} directed. Set `directed` to true or false.",
            {"directed": [True, False]},
        )
    if yes or no:
        word = "directed" if yes else "undirected"
        return bool(yes), f"It is declared {word} in {quote_some(yes or no, 3)}."
    if one_way:
        return True, (
            f"In {len(one_way):,} of {len(graphs):,} graphs ({quote_some(one_way, 3)}), the two "
            "directions of some pairs differ."
        )
    reasons = sorted({_UNDIRECTED[graph.is_matrix, graph.listing] for graph in graphs})
    return False, f"In each graph, {', or '.join(reasons)}."


def direction_notes(graphs: Sequence[ReadGraph], directed: bool) -> list[str]:
    """Reading undirected graphs as directed would count every edge, and its evidence, twice."""
    mutual = [graph.stored.name for graph in graphs if graph.listing == "both ways"]
    if not (directed and mutual):
        return []
    return [
        f"The dataset is directed, yet every edge of {quote_some(mutual, 3)} runs both ways. "
        "If the graphs are undirected, upload them with `directed` set to false."
    ]
