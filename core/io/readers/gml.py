"""GML, through NetworkX."""

import re
from pathlib import Path

from blockmotif.core.io.readers.attributed import Attributed
from blockmotif.core.io.readers.delimited import read_text

_FLAG = r'"[^"]*"|#.*|\b(directed|multigraph)\s+(\d+)|(?<=\s)([-+]?\d+)(?=[eE][-+]?\d)'


def read_gml(path: Path) -> Attributed:
    import networkx as nx

    graph = Attributed(directed=False)

    def prepare(found: re.Match[str]) -> str:
        if found[1] == "directed":
            graph.directed = found[2] != "0"
        if found[3]:
            return f"{found[3]}.0"  # NetworkX would read 1e-05 as 1
        return "" if found[1] else found[0].replace("\n", " ")

    # As a directed multigraph, every edge comes back as it was written, repeats too.
    text = re.sub(_FLAG, prepare, read_text(path).decode())
    text = re.sub(r"\bgraph\s*\[", "graph [ directed 1 multigraph 1 ", text, count=1)
    parsed = nx.parse_gml(text, label=None)
    # NetworkX and others number the nodes as they write, and keep the real ids as labels.
    labels = {node: str(label) for node, label in parsed.nodes(data="label") if label is not None}
    by_label = len(set(labels.values())) == len(parsed)
    ids = labels if by_label else {node: str(node) for node in parsed}
    for row, (node, values) in enumerate(parsed.nodes(data=True)):
        graph.ids.append(ids[node])
        for name, value in (values | {"gml_id": node} if by_label else values).items():
            if not isinstance(value, dict | list):
                graph.node_attributes[name].add(row, str(value))
    for row, (source, target, values) in enumerate(parsed.edges(data=True)):
        graph.sources.append(ids[source])
        graph.targets.append(ids[target])
        for name, value in values.items():
            if not isinstance(value, dict | list):
                graph.edge_attributes[name].add(row, str(value))
    return graph
