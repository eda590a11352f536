"""Identity beats order, and where two joins fit the reader asks."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from blockmotif.core import read_dataset
from blockmotif.schema.errors import InputError
from support.formats import written
from support.uploads import read_contents

NAMES = ["fa", "fb", "fc", "ga", "gb"]
PATH = np.diag([1.0, 2, 3, 4], 1)
EDGES = {("fa", "fb"): 1, ("fb", "fc"): 2, ("fc", "ga"): 3, ("ga", "gb"): 4}
MATRIX = written(lambda file: np.savetxt(file, PATH))
SHUFFLED = [3, 0, 4, 2, 1]


def mat(**variables):
    return written(lambda file: scipy.io.savemat(file, variables))


def table(header, form, order=SHUFFLED):
    rows = [form.format(i=i, n=i + 1, name=NAMES[i], row=row) for row, i in enumerate(order)]
    return "\n".join([header, *rows, ""]).lstrip()


def named_edges(found, column="name", index=0):
    name = found.labels(column, index)
    return {tuple(sorted((name[a], name[b]))): w for (a, b), w in found.edges(index).items()}


def igraph():
    graph = nx.from_numpy_array(PATH)
    nx.set_node_attributes(graph, dict(enumerate(NAMES)), "name")
    return written(lambda file: nx.write_graphml(graph, file))


JOINS = {
    "ids from 1": (MATRIX, "index,name", "{n},{name}"),
    "ids from 0, last": (MATRIX, "name,side,ROI number", "{name},L,{i}"),
    "row numbers beside ids": (MATRIX, ",name,label", "{row},{name},{n}"),
    "no header": (MATRIX, "", "{n} {name} 0.5"),
    "names in any column": (pd.DataFrame(PATH, NAMES, NAMES).to_csv(), "id,name", "{n},{name}"),
    "numbered names": (pd.DataFrame(PATH).to_csv(), "name,id", "{name},{i}"),
    "names beside": (mat(A=PATH, rois=NAMES), "id,side,name", "{n},L,{name}"),
    "DSI Studio": (
        mat(A=PATH, name=np.frombuffer("\n".join(NAMES).encode(), "u1")),
        "name,x",
        "{name},L",
    ),
    "codes beside": (mat(A=PATH, roi_ids=[10, 11, 12, 13, 14]), "code,name", "1{i},{name}"),
    "an edge list's numbers": ("1,2,1\n2,3,2\n3,4,3\n4,5,4\n", "name,number", "{name},{n}"),
    "names as an attribute": (igraph(), ",name,side", "{row},{name},L"),
}


@pytest.mark.parametrize("kind", JOINS)
@settings(max_examples=4)
@given(order=st.permutations(range(5)))
def test_the_order_of_a_node_table_changes_nothing(tmp_path_factory, kind, order):
    graph, header, form = JOINS[kind]
    found, plain = (
        read_contents(tmp_path_factory.mktemp("nodes"), graph, table(header, form, each))
        for each in (order, range(5))
    )
    assert named_edges(found, "name" if header else "label") == EDGES
    assert found.dataset.digest == plain.dataset.digest


def files(name):
    return {name.format(n=i + 1, name=NAMES[i]): f"a,b,{i + 1}\n" for i in range(5)}


STACK = np.stack([np.eye(4, k=3) * n for n in range(1, 6)])
CELLS = np.array([*STACK, None], object)[:5]
STRUCTS = np.array(list(zip(NAMES, STACK, strict=True)), [("code", "O"), ("sc", "O")])
LONG = "animal,from,to,w\n" + "".join(f"{name},a,b,{i + 1}\n" for i, name in enumerate(NAMES))
WIDE = "Subject,a.b,a.c,b.c\n" + "".join(f"{name},{i + 1},0,0\n" for i, name in enumerate(NAMES))
SUBJECTS = {
    "BIDS": (files("sub-0{n}_ses-1_sc.csv"), ",Study.ID,size", "{row},sub-0{n},{n}"),
    "hyphens": (files("sub-HC-0{n}-sc.csv"), "size,participant_id", "{n},sub-HC-0{n}"),
    "inside a name": (files("roi_{name}_cond1.csv"), "size,code", "{n},{name}"),
    "joined to a word": (files("connS0{n}v2.csv"), "size,code", "{n},S0{n}"),
    "underscores": (files("sub-HC_0{n}.csv"), "size,participant_id", "{n},HC_0{n}"),
    "a number in a name": (files("Subject00{n}_Condition002.csv"), "id,size", "{n},{n}"),
    "file names": (files("{name}.x1.csv"), "size,file", "{n},{name}.x1.csv"),
    "a stack's numbers": ({"run1.mat": mat(A=STACK)}, "subject,size", "{n},{n}"),
    "a list beside cells": ({"a.mat": mat(A=CELLS, subjects=NAMES)}, "who,size", "{name},{n}"),
    "a struct array": ({"a.mat": mat(people=STRUCTS)}, "participant_id,size", "{name},{n}"),
    "a long table": ({"a.csv": LONG}, "size,participant_id", "{n},{name}"),
    "a wide table": ({"a.csv": WIDE}, "id,size", "{name},{n}"),
}


@pytest.mark.parametrize("kind", SUBJECTS)
@settings(max_examples=4)
@given(order=st.permutations(range(5)))
def test_the_order_of_subjects_and_files_changes_nothing(tmp_path_factory, kind, order):
    graphs, header, form = SUBJECTS[kind]
    shuffled = dict(list(graphs.items())[i % len(graphs)] for i in order)
    options = {"split_by": "animal"} if "long" in kind else {}
    found, plain = (
        read_contents(
            tmp_path_factory.mktemp("subjects"), held, None, table(header, form, rows), **options
        )
        for held, rows in [(shuffled, order), (graphs, range(5))]
    )
    for graph in found.dataset.graphs:
        assert graph.load_edges().weight.tolist() == [int(graph.attributes["size"])]
    assert len({graph.attributes["participant_id"] for graph in found.dataset.graphs}) == 5
    assert found.dataset.digest == plain.dataset.digest


def test_a_stack_without_ids_goes_by_order_and_says_so(read):
    found = read(
        {"a.mat": mat(A=STACK)}, "L\nL\nR\nR\n", "group,sex,age\n" + "x,f,3\n" * 4 + "y,m,4\n"
    )
    assert [graph.attributes["group"] for graph in found.dataset.graphs] == [*"xxxxy"]
    reading = found.dataset.reading
    assert [(join.table, join.column) for join in reading.joins] == [
        ("nodes", None),
        ("subjects", None),
    ]
    assert reading.weights == ["A"]


@pytest.mark.parametrize(
    ("graph", "header", "form", "column"),
    [
        (MATRIX, "name,rank", "{name},{n}", "rank"),
        (MATRIX, ",name", "{i},{name}", "0"),
        (MATRIX, "id,name", "ROI_{n},{name}", "id"),
        (MATRIX, "id,index,name", "{row},{n},{name}", "index"),
        ("0,1,1\n1,2,2\n2,3,3\n3,4,4\n", "id,node,name", "{row},{i},{name}", "node"),
    ],
    ids=range(5),
)
def test_two_joins_of_nodes_ask(read, graph, header, form, column):
    with pytest.raises(InputError, match="`node_id`") as refusal:
        read(graph, table(header, form))
    assert column in refusal.value.choices["node_id"]
    assert named_edges(read(graph, table(header, form), node_id=column)) == EDGES


def test_rows_go_by_order_when_asked(read):
    found = read(MATRIX, "name,rank\nfa,2\nfb,1\nfc,5\nga,3\ngb,4\n", node_id=False)
    assert named_edges(found) == EDGES


def test_a_sorted_data_frame_is_not_joined_by_order_unasked():
    nodes = pd.DataFrame({"name": NAMES}).assign(side="L").iloc[SHUFFLED]
    with pytest.raises(InputError, match="`node_id`"):
        read_dataset(PATH, nodes)


def test_two_joins_of_subjects_ask(read):
    subjects = "id,scan,size\n1,sub-2,b\n2,sub-1,a\n"
    graphs = {"sub-1.csv": "a,b\n", "sub-2.csv": "a,b\n"}
    with pytest.raises(InputError, match=r"'id' or column 'scan'.*`subject_id`"):
        read(graphs, None, subjects)
    assert read(graphs, None, subjects, subject_id="scan").graph.attributes["size"] == "a"


@pytest.mark.parametrize(
    ("graphs", "header", "form"),
    [
        (files("sub-{n}.csv"), ",code,size", "{n},other{n},1"),
        (files("sub-9{n}_ses-{n}.csv"), "id,size", "{n},1"),
        (files("Subject9{n}_Condition00{n}.csv"), "id,size", "{n},1"),
        ({"a.mat": mat(A=STACK, subjects=NAMES)}, "participant_id,size", "other{n},1"),
    ],
    ids=["row numbers", "a session", "a condition", "other ids"],
)
def test_what_is_no_id_joins_no_subject(read, graphs, header, form):
    with pytest.raises(InputError, match="no row for the graphs"):
        read(graphs, None, table(header, form, range(5)))


def test_a_slip_in_one_name_is_no_reason_to_go_by_order(read):
    with pytest.raises(InputError, match="lacks the nodes 'gb'"):
        read(mat(A=PATH, rois=NAMES), table("name,side", "{name},L").replace("gb", "gx"))


def test_sessions_are_found_in_plain_file_names(read):
    graphs = {f"{who}_{when}.csv": "a,b\n" for who in ("ann", "bob") for when in ("pre", "post")}
    subjects = "subject,visit,dose\nann,pre,1\nann,post,2\nbob,post,4\nbob,pre,3\n"
    found = read(graphs, None, subjects).description.graphs
    assert [(g.attributes["participant_id"], g.attributes["dose"]) for g in found] == [
        ("ann", "2"),
        ("ann", "1"),
        ("bob", "4"),
        ("bob", "3"),
    ]


@pytest.mark.parametrize("graph", [MATRIX, "1,2,1\n2,3,2\n3,4,3\n4,5,4\n"], ids=["matrix", "edges"])
def test_a_lookup_table_s_background_is_no_node(read, graph):
    lookup = (
        "#No. Label R G B\n0 Background 0 0 0\n"
        + table("", "{n} {name} 9 9 {i}")
        + "2 fb-old 9 9 1\n"
    )
    found = read(graph, lookup, node_columns=["id", "name", "r", "g", "b"])
    assert (named_edges(found), found.graph.nodes) == (EDGES, 5)


def test_an_isolated_node_of_unknown_type_stays(read):
    assert read("1,2\n2,3\n1,3\n", "id,type\n0,unknown\n1,KC\n2,KC\n3,PN\n").graph.nodes == 4


def test_coordinates_before_a_name_need_no_header(read):
    found = read(MATRIX, table("", "-{n}.5\t2\t{i}.25\t1\t{name}", range(5)))
    assert found.edges() == EDGES
