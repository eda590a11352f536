import pytest

from blockmotif.schema.errors import InputError

ROWS = [(1, 2, 3), (1, 3, 0.5), (2, 4, 2), (5, 3, 7), (4, 5, 1)]
EDGES = {("1", "2"): 3, ("1", "3"): 0.5, ("2", "4"): 2, ("3", "5"): 7, ("4", "5"): 1}


def rows(form="{0},{1},{2}", above="", end="\n"):
    return above + "".join(form.format(*row, i=i, n=i + 1) + end for i, row in enumerate(ROWS))


HEADER = "source,target,weight\n"
CLEAN = rows(above=HEADER)
ORDINARY = {
    "no header": rows(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": rows("{0} {1} {2}").replace(".", ","),
    "quoted decimal commas": rows('{0},{1},"{2}"').replace(".", ","),
    "aligned spaces": rows("  {0:4}  {1:4} {2:6} "),
    "spaces among tabs": rows("{0} {1}\t{2}"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": ("Données de l\u2019étude\n" + CLEAN).encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank rows": "\n" + rows(above=HEADER, end="\n\n") + ",,\n \n",
    "blank rows with crlf": rows(above=HEADER, end="\r\n\r\n"),
    "comments": "# made by hand, twice\n% so, it, is\n" + CLEAN + "# the end\n",
    "title": "Connectome of mouse 7\n\n" + CLEAN,
    "padded title": "Connectome,,\nExported:,2020-01-01,\n,,\n" + CLEAN,
    "title as wide as the table": "My edge list\n" + CLEAN.replace(",", " "),
    "title above unusual names": "Exported by Lab 7, May\n" + rows(above="a,b,fa\n"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "padding": rows(" {0} , {1} ,{2} ", " Source , TARGET , Weight\n"),
    "trailing separator": rows("{0},{1},{2},", HEADER),
    "neuprint": rows("{0},{1},AL,{2}", "bodyId_pre,bodyId_post,roi,weight\n"),
    "flywire": rows("{0},{1},AL,{2},ACH", "pre_root_id,post_root_id,neuropil,syn_count,nt_type\n"),
    "target first": rows("{2},{1},{0}", "weight,to,from\n"),
    "text before weight": rows("{0},{1},chemical,{2}"),
    "pandas index": rows("{i},{0},{1},{2}", "," + HEADER),
    "pandas index, unusual names": rows("{i},{0},{1},{2}", ",a,b,fa\n"),
    "pandas index, no names": rows("{i},{0},{1},{2}", ",0,1,2\n"),
    "row numbers, no header": rows("{n},{0},{1},{2}"),
    "R write.csv": rows('"{n}","{0}","{1}",{2}', '"","V1","V2","V3"\n'),
    "R write.table": rows('"{n}" {0} {1} {2}', '"from" "to" "weight"\n'),
    "numpy savetxt": rows("{0:.18e} {1:.18e} {2:.18e}", "# source target weight\n"),
    "floats as ids": rows("{0}.0,{1},{2}"),
    "header in a comment": rows("{2}\t{0}\t{1}", "# Nodes: 5\n# Weight\tFromNodeId\tToNodeId\n"),
    "konect": rows("{0} {1} {2} 1262304000", "% sym positive\n% 5 5 5\n"),
    "networkx": rows("{0} {1} {{'kind': 'a, b', 'weight': np.float64({2})}}"),
    "gephi": rows("{0},{1},Undirected,{i},,{2}", "Source,Target,Type,Id,Label,Weight\n"),
    "note over two lines": rows('{0},{1},{2},"a\nb"', "source,target,weight,note\n"),
    "stacked data frame": rows(above="level_0,level_1,0\n"),
    "stacked series": rows(above=",,0\n"),
    "both ways": rows("{0},{1},{2}\n{1},{0},{2}"),
}


@pytest.mark.parametrize("variation", ORDINARY)
def test_ordinary_files_read_like_a_clean_one(read, variation):
    states_direction = variation in ("neuprint", "flywire")
    found = read(ORDINARY[variation])
    expected = {(str(a), str(b)): weight for a, b, weight in ROWS} if states_direction else EDGES
    assert (found.edges(), found.dataset.directed) == (expected, states_direction)


@pytest.mark.parametrize(
    "ids",
    [
        ["0", "10", "500", "7"],
        ["720575940612345678", "720575940612345679", "720575940612345680", "3"],
        ["NA", "null", "nan", "None"],
        ["7", "007", "07", "70"],
        ["1.1", "1.10", "2E3", "x"],
        ["node1", "node2", "node3", "node4"],
        ["u", "v", "w", "x"],
        ["x^a", "é", "#N/A", "Area 17"],
    ],
)
@pytest.mark.parametrize("weight", ["", ",1"])
def test_ids_are_text(read, ids, weight):
    pairs = [(ids[0], ids[1]), (ids[1], ids[2]), (ids[2], ids[3]), (ids[0], ids[3])]
    found = read("".join(f"{a},{b}{weight}\n" for a, b in pairs))
    assert found.edges() == {tuple(sorted(pair)): 1 for pair in pairs}


@pytest.mark.parametrize(("late", "nodes"), [("007", 102), ("7.0", 101), ("x", 102)])
def test_an_odd_id_far_down_the_file_is_read_as_written(read, late, nodes):
    text = HEADER + "".join(f"0,{i},1\n" for i in range(1, 101)) + f"1,{late},0.5\n"
    found = read(text)
    assert (found.graph.nodes, found.graph.edges) == (nodes, 101)


def test_accents_spaces_and_grouped_digits_have_one_reading(read):
    found = read("é 1;b;1 234,5\ne\u0301\u00a01;b;2.000,5\n", layout="edges")
    assert found.edges() == {("b", "é 1"): 3235}


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("head,tail\na,b\nb,c\n", "`header`"),
        ("pre,post,size\na,b,9\n", "`columns.weight`"),
    ],
)
def test_what_was_assumed_is_noted(read, text, option):
    assert option in read(text).description.notes[0]


def test_repeats_are_summed_and_loops_and_zeros_dropped(read):
    found = read("a,b,1\na,b,2.5\nc,c,1\na,d,0\nb,c,-2\nb,e,200\nb,e,200\n")
    assert found.edges() == {("a", "b"): 3.5, ("b", "c"): -2, ("b", "e"): 400}
    graph = found.graph
    assert (graph.nodes, graph.repeats_merged, graph.loops_dropped, graph.zeros_dropped) == (
        5,
        2,
        1,
        1,
    )


def test_options_choose_columns_and_rows(read):
    text = "x,y,kind,fa,length\na,b,gap,1,10\nb,c,chem,2,20\nc,d,chem,3,30\n"
    found = read(
        text,
        columns={"source": "Y", "target": 0, "weight": "length"},
        where={"kind": "chem"},
        directed=True,
    )
    assert found.edges() == {("c", "b"): 20, ("d", "c"): 30}
    assert found.graph.nodes == 4
    assert set(read(text, columns={"weight": False}, split_by=False).edges().values()) == {1}


AMBIGUOUS = [
    ("0,1,2\n1,0,3\n2,3,0\n", "3 x 3.*`layout`", {"layout": "edges"}, 2),
    (HEADER + "a,b,1\n\nb,c,NaN\n", "Line 4.*`missing_weight`", {"missing_weight": "no_edge"}, 1),
    (HEADER + "a,b,1\nb,c,\n", "Line 3.*`missing_weight`", {"missing_weight": "no_edge"}, 1),
    (HEADER + "a,b,\nb,c,\n", "Line 2.*`missing_weight`", {"missing_weight": "one"}, 2),
    ("year,from,to\n2001,a,b\n2002,b,c\n", "'year'.*`split_by`", {"split_by": False}, 2),
    ("a,b,NA\nb,c,1\n", "Line 1.*`missing_weight`", {"missing_weight": "no_edge"}, 1),
    (
        "subject,from,to\ns1,a,b\ns2,a,b\n",
        "several graphs.*`where`",
        {"where": {"subject": "s1"}},
        1,
    ),
    ("a pp b\nb pp c\nc pp d\na pp d\n", "`columns`", {"columns": {"source": 0, "target": 2}}, 4),
    ("4 5\n0 1\n0 2\n0 3\n1 2\n1 3\n", "Line 1 may count.*`header`", {"header": True}, 5),
    (
        "pre,7,8\n" + "".join(f"{i},0,1\n" for i in (3, 4, 5, 6)),
        "`layout`",
        {"layout": "matrix"},
        4,
    ),
    ("id,side\n1,L\n2,L\n3,R\n", "table of labels.*`layout`", {"layout": "edges"}, 3),
    ("a;b;1.234\nb;c;12\n", "'1.234'.*`decimal`", {"decimal": ","}, 2),
    ("a;b;1,234\nb;c;12\n", "Line 1.*`decimal`", {"decimal": "."}, 2),
    (
        "from,to,fa,length\na,b,1,2\n",
        "'fa', 'length'.*`columns.weight`",
        {"columns": {"weight": 2}},
        1,
    ),
    (HEADER + "a,b,1\n#c,b,1\n", "Line 3.*`comments`", {"comments": False}, 2),
    (HEADER + "a,b,1\n#c,b,1\n", "Line 3.*`comments`", {"comments": True}, 1),
    (
        "".join(f"{i},{50 + i},90\n" for i in range(12)),
        "row numbers.*`columns`",
        {"columns": {"source": 1, "target": 2}},
        12,
    ),
]


@pytest.mark.parametrize(("text", "message", "options", "edges"), AMBIGUOUS)
def test_ambiguity_names_the_option_that_settles_it(read, text, message, options, edges):
    with pytest.raises(InputError, match=f"graph.csv.*{message}"):
        read(text)
    assert read(text, **options).graph.edges == edges


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "empty"),
        ("\x1f", {}, "no rows"),
        ("a,b,#DIV/0!\nb,c,1\nc,d,2\n", {}, "Line 1: the weight"),
        ("a,,1\nb,,2\nc,,2\n", {}, "Line 1 lacks"),
        ("source,weight\na,1\n", {}, "lack a source or a target"),
        ("a\nb\n", {}, "one column"),
        (CLEAN + "6,7,many\n", {}, "Line 7: the weight 'many' is not a number"),
        (CLEAN + "6,7,inf\n", {}, "Line 7: the weight is infinite"),
        (CLEAN + "6,,1\n", {}, "Line 7 lacks a source or a target"),
        (CLEAN + "6,7,0,5\n", {}, "Line 7 has 4 cells"),
        (rows("{0},{1},{2},5", HEADER), {}, "Line 2 has 4 cells"),
        (CLEAN + '6,"7,1\n', {}, "Line 7 has a quote"),
        (CLEAN + "7.20576E+17,1,1\n", {}, "rounded"),
        (CLEAN, {"columns": {"weight": "fa"}}, "no column 'fa'.*'source'"),
        ("pre,post,type\na,b,Chem\n", {"where": {"type": "chem"}}, "holds 'Chem'"),
        ("% bip unweighted\n1 1\n1 2\n2 1\n", {}, "different nodes"),
        (rows("0.{0},0.{1},{2}"), {}, "odd id"),
    ],
)
def test_wrong_files_are_refused_with_the_cause(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
