import gzip
import pickle

import numpy as np
import polars as pl
import pytest
import scipy.io
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from blockmotif.core.context import LocalContext
from blockmotif.core.graphs.counting import count
from blockmotif.core.graphs.selection import select
from blockmotif.schema.errors import InputError
from blockmotif.schema.selection import Selection
from support.formats import FORMATS, written
from support.uploads import read_contents


def random_matrix(rng, size, directed):
    matrix = rng.choice([0, 0, 1, 2, -3, 0.25, 1e-12], (size, size))
    matrix[0, 1], matrix[1, 0] = 1, 2  # so that a directed graph shows it
    return matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T


@settings(max_examples=6)
@given(seed=st.integers(0, 2**32), size=st.integers(5, 14), directed=st.booleans())
def test_every_format_gives_the_same_counts(tmp_path_factory, seed, size, directed):
    rng = np.random.default_rng(seed)
    matrix, blocks = random_matrix(rng, size, directed), rng.permutation(np.arange(size) % 3)
    files = {
        f"{i}_{name}": write(matrix, directed) for i, (name, write) in enumerate(FORMATS.items())
    }
    files = {name: content for name, content in files.items() if not name.endswith(".tar")}
    nodes = pl.DataFrame({"id": range(size), "block": blocks}).write_csv()
    found = read_contents(tmp_path_factory.mktemp("formats"), files, nodes)
    assert (found.dataset.directed, len(found.dataset.graphs)) == (directed, len(files))

    selected = select(found.dataset, Selection(dataset="d"), ["block"])
    counts = count(selected, LocalContext(), weights=True)
    member, loopless = np.eye(3)[blocks], matrix - np.diag(np.diag(matrix))
    source, target = selected.blocks.ends
    twice = 1 + (source == target) * (not directed)
    for found_sums, values in (counts.edges, loopless != 0), (counts.weights, loopless):
        expected = (member.T @ values @ member)[source, target] / twice
        np.testing.assert_allclose(found_sums, np.tile(expected, (len(files), 1)), atol=1e-13)


def damaged(rng, content):
    data, at = bytearray(content), int(rng.integers(len(content)))
    match rng.integers(4):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + int(rng.integers(1, 20))]
        case 2:
            data[at:at] = rng.choice([b'"', b",", b"\n", b"nan", b"-", b"9" * 20, b"<", b"#", b" "])
        case _:
            data[at] = int(rng.integers(256))
    return bytes(data)


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_files_give_clear_errors_only(read, name):
    rng = np.random.default_rng(0)
    content, refusals = FORMATS[name](random_matrix(rng, 6, True), True), []
    for _ in range(12):
        try:
            read({name: damaged(rng, content)})
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(name in refusal and refusal.endswith(".") for refusal in refusals)


def test_a_mat_file_that_would_crash_scipy_is_refused(read):
    content = bytearray(FORMATS["matrix.mat"](np.eye(6), True))
    content[176] = 200  # the type of the matrix's numbers
    with pytest.raises(InputError, match="cannot be read as MATLAB"):
        read(bytes(content))


STACK = np.stack([np.eye(4, k=1) * layer for layer in (1, 2, 3)])


@pytest.mark.parametrize(
    "write",
    [
        lambda file: np.save(file, STACK),
        lambda file: scipy.io.savemat(file, {"study": {"sc": np.moveaxis(STACK, 0, 2)}}),
        lambda file: scipy.io.savemat(file, {"cells": np.array([*STACK, None], object)[:3]}),
    ],
)
def test_a_stack_is_a_cohort_whose_subjects_go_by_order(read, write):
    found = read({"all.bin": written(write)}, subjects="participant_id\tage\np\t3\nq\t4\nr\t5\n")
    assert [graph.name for graph in found.dataset.graphs] == ["all_1", "all_2", "all_3"]
    assert found.edges(2) == {("0", "1"): 3, ("1", "2"): 3, ("2", "3"): 3}
    assert found.dataset.graphs[2].attributes == {"participant_id": "r", "age": "5"}


def test_arrays_that_could_be_read_two_ways_ask(read):
    cube = written(lambda file: np.save(file, STACK[:, :3, :3]))
    two = written(lambda file: np.savez(file, sc=STACK[0], fc=STACK[1]))
    with pytest.raises(InputError, match=r"(?s)`stack_axis`.*`variable` to one of 'sc', 'fc'"):
        read({"cube.npy": cube, "two.npz": two})
    assert read({"cube.npy": cube}, stack_axis="first").edges(1)["0", "1"] == 2
    assert read({"two.npz": two}, variable="fc").edges()["0", "1"] == 2


def test_an_array_of_edges(read):
    edges = np.array([[0, 1, 0.5], [0, 2, 1], [1, 2, 2], [7, 2, 3]])
    assert read(written(lambda file: np.save(file, edges))).edges()["2", "7"] == 3


def test_a_workbook_with_a_title_and_two_sheets(read):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            book.add_worksheet("notes").write_row(0, 0, ["Sheet", "Content"])
            sheet = book.add_worksheet("edges")
            for row, cells in enumerate(
                [["Table S1"], [], ["From", "To"], [7, "007"], [7.0, "NA"]]
            ):
                sheet.write_row(row, 1, cells)

    with pytest.raises(InputError, match=r"`variable`.*'notes', 'edges'"):
        read(written(write))
    assert read(written(write), variable="edges").edges() == {("007", "7"): 1, ("7", "NA"): 1}


GRAPHML = """<?xml version="1.0"?>{doctype}<graphml>
<key id="s" for="node" attr.name="side"><default>L</default></key>
<key id="g" for="node" yfiles.type="nodegraphics"/><key id="t" for="graph" attr.name="title"/>
<key id="r" for="node" attr.name="region" attr.type="double"/>
<key id="f" for="edge" attr.name="fa"/>
<graph edgedefault="undirected"><edge source="a" target="b"><data key="f">0.5</data></edge>
<node id="a"><data key="g"><shape/></data><data key="r">7.0</data></node><node id="c"/>
<node id="b"><data key="s"><![CDATA[R]]> &amp; {more}</data></node><data key="t">x</data>
</graph></graphml>"""


def graphml(doctype="", more="é"):
    return GRAPHML.format(doctype=doctype, more=more)


def test_graphml_brings_its_own_labels(read):
    found = read(gzip.compress(graphml().encode()))
    assert found.nodes().rows() == [("a", "L", "7"), ("c", "L", None), ("b", "R & é", None)]
    assert found.edges() == {("a", "b"): 1}
    assert "'fa'" in found.description.notes[0]
    assert read(graphml(), columns={"weight": "fa"}).edges() == {("a", "b"): 0.5}


def test_xml_entities_are_not_read(read, tmp_path):
    (tmp_path / "other").write_text("private")
    doctype = f'<!DOCTYPE graphml [<!ENTITY e SYSTEM "file://{tmp_path}/other">]>'
    with pytest.raises(InputError, match="entities"):
        read(graphml(doctype, "&e;"))


def test_gml_sums_repeats_but_not_mirrors(read):
    edges = [(1, 2, 1), (1, 2, 2), (2, 3, "1e-05"), (3, 2, "1e-05")]
    text = 'Creator "x"\ngraph\n[ comment "directed 1"\n'
    text += "".join(f'node [ id {i} side "L" graphics [ x 1 ] ]\n' for i in (1, 2, 3))
    text += "".join(f"edge [ source {a} target {b} value {w} ]\n" for a, b, w in edges) + "]"
    found = read(text)
    assert found.edges() == {("1", "2"): 3, ("2", "3"): 1e-5}
    assert found.labels("side")["3"] == "L"


def test_gexf_as_gephi_writes_it(read):
    found = read("""<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="directed">
    <attributes class="node"><attribute id="0" title="side"/></attributes><nodes>
    <node id="1" label="A"><attvalues><attvalue for="0" value="L"/></attvalues></node><node id="2"/>
    </nodes><edges><edge id="0" source="1" target="2"/><edge source="2" target="1" weight="2.0"/>
    </edges></graph></gexf>""")
    assert found.edges() == {("1", "2"): 1, ("2", "1"): 2}
    assert found.nodes().row(0) == ("1", "L", "A")


def test_matrix_market_as_repositories_write_it(read):
    found = read(
        "%MatrixMarket matrix coordinate integer symmetric\n3 3 3\n2 1 0.5\n1 2 0.5\n3 1 2"
    )
    assert found.edges() == {("1", "2"): 0.5, ("1", "3"): 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 3\n2 1\n3 1\n", "size line"),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 1\n2 1\n3 1\n", "size line"),
        (pickle.dumps({"a": 1}), "pickle.*numpy.save"),
        (pickle.dumps({"a": 1}, 0), "pickle"),
        (written(lambda file: np.save(file, np.array([{}]))), "pickle"),
        (written(lambda file: np.save(file, np.eye(4) * 1j)), "complex"),
        (written(lambda file: np.save(file, np.ones((4, 9)))), "square"),
        (written(pl.DataFrame({"a": [7.2e17], "b": [1.0]}).write_parquet), "rounded"),
        (graphml().replace('target="b"', 'target="z"'), "'z', not among its nodes"),
        (graphml().replace('"c"', '"a"'), "'a' twice"),
        (graphml()[:-12], "GraphML.*line 9"),
        (graphml().replace("<edge", '<edge source="a" target="c" directed="true"/><edge'), "mixes"),
        ("<!DOCTYPE html><p>a,b", "web page"),
        ('{"nodes": [], "links": []}', "JSON"),
        (bytes(range(256)), "neither text"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_wrong_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
