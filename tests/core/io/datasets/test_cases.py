"""Small inputs after real pipelines' files, each with its right reading or a right refusal."""

import json

import pytest

from blockmotif.schema.errors import InputError
from support.shared import SHARED, unavailable
from support.uploads import read_paths

CASES = sorted(path.parent.name for path in SHARED.glob("cases/*/case.json"))


def outcome_of(folder, case):
    tables = (case.get(role) and folder / case[role] for role in ("nodes", "subjects"))
    try:
        return read_paths(
            [folder / name for name in case["graphs"]], *tables, **case.get("options", {})
        )
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("name", CASES or [None])
def test_right_reading(name):
    if name is None:
        unavailable(f"the cases are not at {SHARED}; set BLOCKMOTIF_TEST_DATA")
    case = json.loads((SHARED / "cases" / name / "case.json").read_text())
    found = outcome_of(SHARED / "cases" / name, case)
    if isinstance(found, str):
        assert case["refusal_names"] in found
        return
    right, graphs = dict(case["right"]), found.description.graphs
    if heaviest := right.pop("heaviest_edge", None):
        edges, rows = found.edges(), {row[0]: row for row in found.nodes().rows()}
        ends = [
            next(name for name in heaviest if name in rows[end])
            for end in max(edges, key=edges.get)
        ]
        assert ends == heaviest or (ends[::-1] == heaviest and not found.dataset.directed)
    for graph, attributes in right.pop("subjects", {}).items():
        assert attributes.items() <= next(g for g in graphs if g.name == graph).attributes.items()
    for node, attributes in right.pop("node_attributes", {}).items():
        assert {key: found.labels(key)[node] for key in attributes} == attributes
    read = {
        "graphs": len(graphs),
        "nodes": graphs[0].nodes,
        "edges": [graph.edges for graph in graphs],
        "weight_sum": [sum(found.edges(index).values()) for index in range(len(graphs))],
        "directed": found.dataset.directed,
    }
    assert right == {key: read[key] for key in right}
