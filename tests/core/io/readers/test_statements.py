"""What a file states is obeyed, and what it lacks is not taken for a number."""

import io
import json
import re
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from blockmotif.core.io.readers import graphs
from blockmotif.schema.errors import InputError
from support.formats import written, zipped
from support.uploads import read_contents

NAMES = [*"abcde"]
ARCS = pd.DataFrame(np.eye(5, k=1) * 2 + np.eye(5, k=2) * 3, NAMES, NAMES)
EDGES = {pair: weight for pair, weight in ARCS.stack().items() if weight}
FULL = pd.DataFrame(np.add.outer(range(5), range(5)) + 0.5, NAMES, NAMES)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (ARCS.to_csv(index_label="pre\\post"), {}),
        (ARCS.T.to_csv(index_label="post\\pre"), {}),
        (ARCS.T.to_csv(index_label="bodyId_post"), {}),
        (ARCS.T.to_csv(index_label="to / from"), {"directed": True}),
        (ARCS.T.to_csv(), {"transpose": True, "directed": True}),
        (ARCS.to_csv(index_label="post"), {"transpose": False}),
        ("Post,Pre,n\n" + "".join(f"{b},{a},{w}\n" for (a, b), w in EDGES.items()), {}),
    ],
    ids=range(7),
)
def test_a_stated_direction(read, content, options):
    found = read(content, **options)
    assert (found.edges(), found.dataset.directed) == (EDGES, True)


@pytest.mark.parametrize("name", ["Total", "All", "Gesamt"])
@pytest.mark.parametrize("sides", ["row", "column", "both", "both, unnamed"])
def test_a_margin_is_no_node(read, name, sides):
    table = ARCS.assign(**{name: ARCS.sum(axis=1)}) if sides != "row" else ARCS.copy()
    if sides != "column":
        table.loc[name] = table.sum()
    named = "unnamed" not in sides
    found = read(table.to_csv(index=named, header=named))
    assert (found.graph.nodes, sum(found.edges().values())) == (5, sum(EDGES.values()))


def blanked(table, *cells):
    table = table.copy()
    for rows, columns in cells:
        table.loc[rows, columns] = np.nan
    return table


REGION = [("c", NAMES), (NAMES, "c")]


@pytest.mark.parametrize(
    "table",
    [
        blanked(FULL, *REGION),
        blanked(ARCS, *REGION),
        blanked(ARCS, ("a", "b")),
        blanked(FULL.where(np.tri(5, dtype=bool)), *REGION),
    ],
    ids=["a region", "among zeros", "one cell", "in a triangle"],
)
@pytest.mark.parametrize("named", [True, False])
def test_a_blank_is_missing_where_it_does_not_stand_for_zero(read, table, named):
    text = table.to_csv(index=named, header=named)
    with pytest.raises(InputError, match="`missing_weight`"):
        read(text)
    assert read(text, missing_weight="no_edge").graph.nodes == 5


def test_a_blank_triangle_beside_zeros_is_not_missing(read):
    assert read(ARCS.mask(np.tri(5, dtype=bool)).to_csv()).edges() == EDGES


def workbook(formula, value):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            for row, cells in enumerate(ARCS.replace(0, "").to_numpy().tolist()):
                sheet.write_row(row, 0, cells)
            sheet.write_row(4, 0, [1, "", "", "", 1])
            sheet.write_formula("B1", formula, value=value)

    return written(write)


def without_values(content):
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        return zipped(
            {n: re.sub(rb"</f><v>2</v>", b"</f><v/>", book.read(n)) for n in book.namelist()}
        )


def test_a_spreadsheet_s_errors_and_unworked_formulas_are_no_blanks(read):
    assert read(workbook("=1+1", 2)).edges()["0", "1"] == 2
    with pytest.raises(InputError, match="Line 1, column 2: the weight '#REF!'"):
        read(workbook("=Z!A1", "#REF!"))
    for content in workbook("=1+1", 0), without_values(workbook("=1+1", 2)):
        with pytest.raises(InputError, match="B1 holds a formula"):
            read(content)
    found = read("a,b\n", "id,side,size\na,#N/A,NA\nb,L,1.5\n")
    assert found.nodes().row(0) == ("a", None, None)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_edgelist])
def test_an_absent_weight_asks(read, write):
    graph = nx.Graph([("a", "b", {"weight": 0.5}), ("b", "c", {})])
    content = written(lambda file: write(graph, file))
    with pytest.raises(InputError, match="`missing_weight`"):
        read(content)
    assert read(content, missing_weight="one").edges() == {("a", "b"): 0.5, ("b", "c"): 1}


@pytest.mark.parametrize("entry", ["1 2 1,5", "1 2 1.5D+03", "1 2 1.2.3", "1 2 3 4", "1 2 7kg"])
def test_matrix_market_cuts_no_number_short(read, entry):
    with pytest.raises(InputError, match=f"Line 4 is '{re.escape(entry)}'"):
        read(f"%%MatrixMarket matrix coordinate real general\n3 3 2\n2 3 1\n{entry}\n")


def gexf(node="", edge="", declared=""):
    nodes = f'<nodes><node id="a">{node}</node><node id="b"/></nodes>'
    edges = f'<edges><edge source="a" target="b" {edge}</edge></edges>'
    return f"<gexf><graph>{declared}{nodes}{edges}</graph></gexf>"


def test_gexf_s_defaults_and_the_weight_that_was_taken(read):
    declared = '<attributes class="edge"><attribute id="0" title="duration"/>'
    declared += '<attribute id="1" title="count"><default>7</default></attribute></attributes>'
    found = read(
        gexf(edge='><attvalues><attvalue for="0" value="9"/></attvalues>', declared=declared)
    )
    assert (found.edges(), found.dataset.reading.weights) == ({("a", "b"): 7}, ["count"])
    assert "declared undirected" in found.dataset.reading.direction


def test_graphml_data_belongs_to_what_holds_it(read):
    found = read("""<graphml><key id="s" attr.name="side"/><key id="g" yfiles.type="x"><default>y
    </default></key><graph edgedefault="directed"><data key="s">top</data><node id="a"/>
    <data key="s">graph</data><node id="b"><data key="s">L</data></node>
    <edge source="a" target="b"/></graph></graphml>""")
    assert found.labels("side") == {"a": None, "b": "L"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gexf('<nodes><node id="c"/></nodes>', ">"), "nested"),
        (gexf(edge='start="1" end="2">'), "dynamic"),
        (gexf(edge='><spells><spell start="1"/></spells>'), "dynamic"),
        ('<?xml version="1.0"?>\n<!DOCTYPE GIFTI SYSTEM "g.dtd">\n<GIFTI Version="1.0"/>', "GIFTI"),
        ("0.5\n" * 45, "bare triangle of a 10 x 10"),
        ("0.5," * 44 + "1\n", "bare triangle of a 10 x 10"),
        (written(lambda file: np.save(file, np.ones(45))), "bare triangle of a 10 x 10"),
        (written(lambda file: np.save(file, np.ones((30, 190)))), "bare triangle of a 20 x 20"),
        ("".join("0.5 " * n + "\n" for n in range(1, 9)), "triangle"),
        ("".join("0.5 " * n + "\n" for n in range(8, 0, -1)), "triangle"),
    ],
    ids=range(10),
)
def test_a_refusal_names_what_the_file_is(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def parquet(columns, index):
    metadata = {"pandas": json.dumps({"index_columns": index})}
    return written(lambda file: pl.DataFrame(columns).write_parquet(file, metadata=metadata))


def test_a_parquet_index_comes_first(read):
    edges = parquet({"n": [5, 6], "p": [2, 4], "q": [4, 6]}, ["p", "q"])
    nodes = parquet(
        {"side": [*"LLR"]}, [{"kind": "range", "name": None, "start": 6, "stop": 0, "step": -2}]
    )
    found = read(edges, nodes)
    assert found.edges() == {("2", "4"): 5, ("4", "6"): 6}
    assert found.labels("side") == {"2": "R", "4": "L", "6": "L"}


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    separator=st.sampled_from(",\t "),
    index=st.booleans(),
    header=st.booleans(),
    names=st.sampled_from(
        [None, range(1, 11), range(30, 10, -2), [f"V{i}" for i in range(10)], [*"abcdefghij"]]
    ),
    slip=st.sampled_from(["", "nan", "x", "\n", ",", " ", "\t", '"']),
)
def test_the_short_way_through_a_matrix_agrees_with_the_long(
    tmp_path_factory, seed, separator, index, header, names, slip
):
    rng = np.random.default_rng(seed)
    matrix = rng.choice([0, 1, 2.5, -3], (10, 10))
    matrix = matrix + matrix.T * rng.integers(2)
    text = pd.DataFrame(matrix, names, names).to_csv(sep=separator, index=index, header=header)
    at = rng.integers(len(text))
    text = text[:at] + slip * rng.integers(2) + text[at:]

    def outcome():
        try:
            found = read_contents(tmp_path_factory.mktemp("dense"), text)
        except InputError:
            return None
        return found.edges(), found.nodes().rows(), found.dataset.directed

    short = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graphs, "plain_matrix", lambda *_: None)
        assert outcome() == short


def test_numbers_as_other_locales_write_them(read):
    matrix = "".join(
        ";".join("1 234,5" if i != j else "0" for j in range(6)) + "\n" for i in range(6)
    )
    assert list(read(matrix).edges().values()) == [1234.5] * 15
    nodes = read("a,b\n", "id;age;side;code\na;31,5;\uff2c;1,234\nb;NA;L;7\n").nodes()
    assert nodes.rows() == [("a", "31.5", "L", "1,234"), ("b", None, "L", "7")]


@pytest.mark.parametrize("files", [["a,b,1\na,Total,1\n"], ["a,b\n", "id,n\na,1\nb,2\nTOTAL,3\n"]])
def test_a_total_in_a_list_is_no_node(read, files):
    with pytest.raises(InputError, match="is no node"):
        read(*files)
