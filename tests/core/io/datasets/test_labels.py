import io

import networkx as nx
import numpy as np
import polars as pl
import pytest
import scipy.io

from blockmotif.schema.errors import InputError
from support.formats import written

EDGES = "1,2\n2,3\n1,3\n3,4\n"
ROWS = [(4, "R"), (1, "L"), (2, "L"), (3, "R"), (9, "L")]
SIDES = {str(node): side for node, side in ROWS}
MATRIX = "0 1 0 0\n1 0 2 0\n0 2 0 0\n0 0 0 0\n"


def table(form="{0},{1}", header="id,side\n"):
    return header + "".join(form.format(*row, i=i) + "\n" for i, row in enumerate(ROWS))


ORDINARY = {
    "clean": (table(), {}),
    "ids saved as floats": (table("{0}.0,{1}"), {}),
    "padding and blank rows": (table(' {0} , "{1}" \n , '), {}),
    "utf-16 with tabs": (table().replace(",", "\t").encode("utf-16"), {}),
    "spaces": (table().replace(",", "   "), {}),
    "title": ("Atlas of 2020\n# by hand\n" + table(), {}),
    "header in a comment": ("#" + table(), {}),
    "unnamed id": (table(header=",side\n"), {}),
    "pandas index": (table("{i},{0},{1}", ",node,side\n"), {}),
    "pandas index, unusual name": (table("{i},{0},{1}", ",cell,side\n"), {"node_id": "cell"}),
    "pandas index, id last": (table("{i},{1},{0}", ",side,bodyId\n"), {}),
    "row repeated": (table() + "1,L\n", {}),
    "no header": (table(header=""), {"node_columns": ["id", "side"]}),
    "id last": (table("{1},{0}", "side,skid\n"), {"node_id": "SKID"}),
    "parquet": (written(pl.DataFrame(ROWS, ["id", "side"], orient="row").write_parquet), {}),
    "xlsx": (written(pl.DataFrame(ROWS, ["id", "side"], orient="row").write_excel), {}),
}


@pytest.mark.parametrize("variation", ORDINARY)
def test_ordinary_node_tables(read, variation):
    found = read(EDGES, ORDINARY[variation][0], **ORDINARY[variation][1])
    assert found.labels("side") == SIDES
    assert set(found.edges()) == {("1", "2"), ("2", "3"), ("1", "3"), ("3", "4")}


@pytest.mark.parametrize("graph", [MATRIX, EDGES, "0,1\n1,3\n0,3\n"])
@pytest.mark.parametrize(
    "labels",
    ["L a\nL b\nR a\nR b", "L a,L b,R a,R b\n", "label\nL a\nL b\nR a\nR b\n"],
)
def test_a_bare_list_goes_by_order(read, graph, labels):
    assert read(graph, labels).nodes()["label"].to_list() == ["L a", "L b", "R a", "R b"]


def test_a_table_without_ids_labels_a_matrix_by_order(read):
    found = read(MATRIX, "side,region\nL,a\nL,b\nR,a\nR,b\n")
    assert found.nodes().row(2) == ("2", "R", "a")


def test_labels_are_text_but_whole_numbers_have_one_spelling(read):
    found = read("a,b\n", "id,layer,version,code,kind\na,7.0,1.0,007,NA\nb,,1.10,7,n/a\n")
    assert found.nodes().rows() == [("a", "7", "1.0", "007", "NA"), ("b", None, "1.10", "7", None)]


def test_a_graph_column_gives_each_graph_its_own_nodes(read):
    nodes = "graph,id,side\n,a,L\none,b,L\ntwo.csv,b,R\ntwo,c,R\n"
    found = read({"one.csv": "a,b\n", "two.csv": "b,c\n"}, nodes)
    assert found.labels("side", 0) == {"a": "L", "b": "L"}
    assert found.labels("side", 1) == {"a": "L", "b": "R", "c": "R"}


def network(regions):
    graph = nx.relabel_nodes(nx.path_graph(len(regions)), lambda node: f"n{node}")
    nx.set_node_attributes(graph, dict(zip(graph, map(float, regions), strict=True)), "region")
    return written(lambda file: nx.write_graphml(graph, file))


def test_join_on_looks_up_an_attribute_in_an_atlas(read):
    atlas = "side,region\nL,1\nR,2\nR,3\n"
    found = read(
        {"a.graphml": network([2, 1, 2]), "b.graphml": network([3, 1])}, atlas, join_on="region"
    )
    assert found.nodes(0).rows() == [("n0", "2", "R"), ("n1", "1", "L"), ("n2", "2", "R")]
    assert found.labels("side", 1) == {"n0": "R", "n1": "L"}
    with pytest.raises(InputError, match=r"region values '4'.*shifted by one"):
        read(network([2, 4]), atlas, join_on="region")
    with pytest.raises(InputError, match="`join_on` to 'region'"):
        read(network([2, 1]), "region,side\n1,L\n2,R\n")


def test_a_node_table_adds_to_a_file_s_own_attributes(read):
    found = read(network([5, 6]), "id,side\nextra,L\nn1,R\nn0,L\n")
    assert found.nodes().rows() == [("n0", "L", "5"), ("n1", "R", "6"), ("extra", "L", None)]
    assert found.edges() == {("n0", "n1"): 1}


@pytest.mark.parametrize(
    ("graph", "nodes", "message"),
    [
        (MATRIX, "L\nL\nR\n", "4 nodes.*3 rows"),
        (MATRIX, "L\nL\nR\nR\nR\n", "4 nodes.*5 rows"),
        (EDGES, "L\nL\nR\nR\nR\n", "do not number the 5 labels"),
        (EDGES, table() + "1,R\n", "Lines 3 and 7 give the node '1' two values of 'side'"),
        (EDGES + "4,77\n", table(), "graph.csv.*lacks the nodes '77'"),
        (EDGES, "id,side\n0,L\n1,L\n2,R\n3,R\n", "shifted by one"),
        (EDGES, table("x{0},{0}", "name,size\n"), "'size'.*`node_id`"),
        (EDGES, table("{i},{0},{1}", ",cell,side\n"), "row numbers or column 'cell'.*`node_id`"),
        (EDGES, table("n{0},{1}", header=""), "Line 1 looks like data.*`node_columns`"),
        (EDGES, table() + ",L\n", "Line 7 has no id"),
        (EDGES, "id,side\n", "no rows"),
        (EDGES, "graph,id,side\nother,1,L\n", "does not name it"),
        (EDGES, written(lambda file: np.save(file, np.eye(2))), "not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_node_tables_are_refused_with_the_cause(read, graph, nodes, message):
    with pytest.raises(InputError, match=message):
        read(graph, nodes)


SCANS = {f"sub-0{i}_ses-{j}_dwi.0.5.csv": EDGES for i, j in [(1, "a"), (1, "b"), (2, "a")]}


@pytest.mark.parametrize(
    ("subjects", "ages"),
    [
        ("participant_id\tage\nsub-01\t30.0\nsub-02\tn/a\nsub-03\t5\n", ["30", "30", None]),
        ("age,Subject\n30,1\n40,2\n", ["30", "30", "40"]),
        (
            "participant_id,session_id,age\nsub-01,ses-a,3\nsub-01,ses-b,4\nsub-02,ses-a,5",
            ["3", "4", "5"],
        ),
        ("graph,age\n" + "".join(f"{name},{i}\n" for i, name in enumerate(SCANS)), ["0", "1", "2"]),
    ],
)
def test_subjects_tables(read, subjects, ages):
    graphs = read(SCANS, subjects=subjects).dataset.graphs
    assert [graph.attributes.get("age") for graph in graphs] == ages
    assert graphs[1].name == "sub-01_ses-b_dwi.0.5"
    assert (graphs[1].attributes["participant_id"], graphs[1].attributes["ses"]) == ("sub-01", "b")


@pytest.mark.parametrize(
    ("subjects", "message"),
    [
        ("participant_id,age\nsub-01,3\n", "no row for the graphs 'sub-02"),
        ("participant_id,age\nsub-01,3\nsub-02,3\nsub-01,4\n", "Lines 2 and 4.*'age'"),
    ],
)
def test_wrong_subjects_tables_are_refused(read, subjects, message):
    with pytest.raises(InputError, match=message):
        read(SCANS, subjects=subjects)


@pytest.mark.parametrize("kind", [object, str])
@pytest.mark.parametrize("save", [scipy.io.savemat, lambda file, held: np.savez(file, **held)])
def test_names_saved_beside_a_matrix_join_a_table_in_another_order(read, save, kind):
    file = io.BytesIO()
    names = np.array(["c", "aa", "b", "d"], kind if save is scipy.io.savemat else str)
    save(file, {"sc": np.loadtxt(MATRIX.splitlines()), "regions": names})
    for nodes in "id,side\naa,L\nb,L\nc,R\nd,R\n", ",area,side\n0,aa,L\n1,b,L\n2,c,R\n3,d,R\n":
        assert read({"scan": file.getvalue()}, nodes).edges() == {("aa", "c"): 1, ("aa", "b"): 2}
    by_order = read({"scan": file.getvalue()}, "id,side\n1,R\n2,L\n3,L\n4,R\n")
    assert by_order.edges() == {("1", "2"): 1, ("2", "3"): 2}


def test_a_join_by_order_to_other_ids_is_noted(read):
    [note] = read(MATRIX, "id,side\na,L\nb,L\nc,R\nd,R\n").description.notes
    assert "by row order" in note


def test_a_subject_may_be_the_start_of_a_file_name(read):
    files = {"100206_sc.csv": EDGES, "100307_sc.csv": EDGES}
    graphs = read(files, subjects="Subject,sex\n100307,F\n100206,M\n").description.graphs
    assert [graph.attributes["sex"] for graph in graphs] == ["M", "F"]


def test_a_list_of_coordinates_is_no_graph(read):
    with pytest.raises(InputError, match="table of labels"):
        read("".join(f"area{i} {i}.5 2.5 3.5\n" for i in range(6)))
