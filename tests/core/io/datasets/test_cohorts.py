"""Two things never merge, and one thing never splits, unasked."""

import zipfile

import networkx as nx
import numpy as np
import pytest

from blockmotif.core.io.datasets import packs, parts
from blockmotif.core.io.datasets.naming import bids_attributes
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.limits import Limits
from support.formats import FORMATS, tarred, written, zipped
from support.uploads import read_paths

EDGE = "a,b,1\n"


@pytest.mark.parametrize(
    ("name", "subject", "session"),
    [
        ("sub-HC-01_sc.csv", "sub-HC-01", None),
        ("sub-site1-003.csv", "sub-site1-003", None),
        ("sub-A+1_ses-pre+drug_x.tsv", "sub-A+1", "pre+drug"),
        ("sub-01-ses-2-connectome.csv", "sub-01", "2"),
        ("sub-ann-ses-2.csv", "sub-ann", "2"),
        ("sub-1.2.csv", "sub-1.2", None),
        ("sub-07/ses-2020-01-31/sc.csv.gz", "sub-07", "2020-01-31"),
    ],
)
def test_a_subject_s_id_is_taken_whole(name, subject, session):
    found = bids_attributes(name)
    assert (found["participant_id"], found.get("ses")) == (subject, session)


@pytest.mark.parametrize(
    "names",
    [
        ["sub-1_count", "sub-1_length"],
        ["sub-1_ses-1_seg-4S156_relmat", "sub-1_ses-1_seg-4S256_relmat"],
        ["sub-1_task-rest_run-1", "sub-1_task-nback_run-2"],
        ["sub-1-A", "sub-1-B"],
        ["sub-HC_01", "sub-HC_02"],
        ["patient_1", "control_1"],
    ],
)
def test_a_subject_s_measures_are_not_rescans(read, names):
    graphs, subjects = {f"{name}.csv": EDGE for name in names}, "subject,age\n1,30\nHC,40\n"
    with pytest.raises(InputError, match="pooled as rescans") as refusal:
        read(graphs, None, subjects)
    assert refusal.value.choices["files"]
    for pattern in refusal.value.choices["files"]:
        assert len(read(graphs, None, subjects, files=pattern).dataset.graphs) == 1
    assert len(read(graphs, None, subjects, rescans=True).dataset.graphs) == 2
    listed = "graph,kind\n" + "".join(f"{name},k{i}\n" for i, name in enumerate(names))
    assert len(read(graphs, None, listed).dataset.graphs) == 2


@pytest.mark.parametrize(
    "ends", [["ses-a_sc", "ses-b_run-2_sc"], ["scan1", "scan2"], ["test", "retest"], ["1", "2"]]
)
def test_rescans_need_no_option(read, ends):
    assert len(read({f"sub-1_{end}.csv": EDGE for end in ends}).dataset.graphs) == 2


def test_no_pattern_is_offered_that_would_drop_a_subject(read):
    with pytest.raises(InputError) as refusal:
        read({f"{name}.csv": EDGE for name in ["sub-1-sc", "sub-1-fa", "sub-2-sc"]})
    assert refusal.value.choices["files"] == ["*-sc.csv*"]


@pytest.mark.parametrize("pack", [zipped, tarred, None])
def test_a_pipeline_s_folder_is_read_by_pattern(read, tmp_path, pack):
    study = {"participants.tsv": "participant_id\tage\nsub-1\t5\nsub-2\t6\n"}
    for subject in "sub-1", "sub-2":
        stem = f"{subject}/func/{subject}_task-rest_seg-"
        study |= {f"{stem}A_relmat.tsv": EDGE, f"{stem}B_relmat.tsv": "a,b,2\n"}
        study |= {f"{stem}A_timeseries.tsv": "1\t2\t3\t4\t5\t6\n" * 9, f"{stem}A.h5": "\0"}
    for name, content in study.items():
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_text(content)

    def upload(**options):
        return (
            read({"a.tar" if pack is tarred else "a.zip": pack(study)}, **options)
            if pack
            else read_paths(tmp_path / "out", **options)
        )

    with pytest.raises(InputError, match="`files`"):
        upload()
    with pytest.raises(InputError, match="No graph file matches"):
        upload(files="*.csv")
    found = upload(files="*seg-B_relmat.tsv")
    assert [graph.attributes["age"] for graph in found.dataset.graphs] == ["5", "6"]
    assert found.edges(1) == {("a", "b"): 2}


def multigraph(column):
    graph = nx.MultiGraph()
    for a, b, weight, value in [
        ("a", "b", 1, "p"),
        ("a", "b", 2, "q"),
        ("b", "c", 4, "p"),
        ("c", "d", 8, "q"),
    ]:
        graph.add_edge(a, b, weight=weight, **{column: value})
    return graph


@pytest.mark.parametrize("column", ["type", "Session", "stage"])
@pytest.mark.parametrize("form", ["csv", "graphml"])
def test_rows_of_different_things_ask(read, column, form):
    graph = multigraph(column)
    content = (
        nx.to_pandas_edgelist(graph).to_csv(index=False)
        if form == "csv"
        else written(lambda file: nx.write_graphml(graph, file))
    )
    with pytest.raises(InputError, match=f"{column}.*`split_by`") as refusal:
        read(content)
    split, merged = (read(content, split_by=value) for value in refusal.value.choices["split_by"])
    assert [(g.name, g.attributes[column]) for g in split.dataset.graphs] == [
        ("graph_p", "p"),
        ("graph_q", "q"),
    ]
    assert split.edges(1) == read(content, where=refusal.value.choices["where"][1]).edges()
    assert split.edges(1) == {("a", "b"): 2, ("c", "d"): 8}
    assert merged.edges() == {("a", "b"): 3, ("b", "c"): 4, ("c", "d"): 8}


def test_a_synapse_s_place_divides_nothing(read):
    found = read("pre,post,roi,x,weight\na,b,AL,1,1\na,b,MB,2,2\nb,c,AL,1,4\na,c,MB,2,1\n")
    assert found.edges()["a", "b"] == 3


def test_a_long_table_is_split_and_filtered(read):
    rows = "1,a,x,y,gap,9\n1,a,y,z,chem,1\n1,b,x,y,chem,2\n2,a,x,w,chem,3\n3,a,x,w,chem,4\n"
    where = {"kind": "chem", "subject": [1, 2]}
    found = read(
        "subject,session,one,other,kind,n\n" + rows, split_by=["subject", "session"], where=where
    )
    assert [
        (g.name, g.attributes["participant_id"], g.nodes) for g in found.description.graphs
    ] == [
        ("graph_1_a", "1", 3),
        ("graph_1_b", "1", 2),
        ("graph_2_a", "2", 2),
    ]
    assert found.edges() == {("y", "z"): 1}


def test_a_group_in_several_spellings_asks(read):
    graphs = {f"sub-{i}.csv": EDGE for i in range(5)}
    groups = ["patient", "Patient", "patient.", "patient", "control"]
    subjects = "participant_id,group\n" + "".join(f"sub-{i},{g}\n" for i, g in enumerate(groups))
    with pytest.raises(
        InputError, match=r"'group' has 'patient', 'Patient', 'patient.'.*`spellings`"
    ):
        read(graphs, None, subjects)
    for spellings, expected in ("merge", ["patient"] * 4 + ["control"]), ("keep", groups):
        found = read(graphs, None, subjects, spellings=spellings).dataset.graphs
        assert [graph.attributes["group"] for graph in found] == expected


def test_a_block_or_a_node_in_several_spellings_asks(read):
    nodes = "id,lobe,name\na,deep cortex,CM\nb,deep cortex,cm\nc,DEEP_CORTEX,L2/3\nd,-,L23\n"
    with pytest.raises(InputError, match="'lobe' has 'deep cortex', 'DEEP_CORTEX'"):
        read(EDGE, nodes)
    found = read(EDGE, nodes, spellings="merge")
    assert (found.labels("lobe")["c"], found.labels("name")["b"]) == ("deep cortex", "cm")
    with pytest.raises(InputError, match="edges end at 'AVAL', 'aval'"):
        read({"1.csv": "AVAL,b\n", "2.csv": "aval,b\n"})


def test_unnamed_matrices_of_different_sizes_are_not_one_atlas(read):
    graphs = {
        f"{i}.npy": FORMATS["matrix.npy"](np.eye(n, k=1), True) for i, n in enumerate([5, 4, 5])
    }
    with pytest.raises(InputError, match="'1': It has 4 nodes where others have 5"):
        read(graphs)
    nodes = "graph,side\n" + "0,L\n" * 5 + "1,L\n" * 4 + "2,L\n" * 5
    assert [graph.nodes for graph in read(graphs, nodes).description.graphs] == [5, 4, 5]


def test_a_file_without_weights_among_weighted_ones_asks(read):
    graphs = {"1.csv": "a,b,5\n", "2.csv": "a,b\n"}
    with pytest.raises(InputError, match=r"'2.csv': It has no weights.*`missing_weight`"):
        read(graphs)
    assert read(graphs, missing_weight="one").dataset.weighted
    assert not read(graphs, columns={"weight": False}).dataset.weighted


def test_a_filler_asks_unless_the_weights_are_signed(read):
    text = "a,b,-999\nb,c,2\nc,d,3\nd,a,-999\n"
    with pytest.raises(InputError, match="`no_edge_value` to -999"):
        read(text)
    assert (
        read(text, no_edge_value=-999).graph.edges,
        read(text, no_edge_value=False).graph.edges,
    ) == (2, 4)
    assert not read(text, no_edge_value=-999).dataset.signed
    assert read("a,b,-1\nb,c,1\n").dataset.signed
    assert read({"1.csv": "a,b,-1\nb,c,2\n", "2.csv": "a,b,-2\n"}).dataset.signed


@pytest.mark.parametrize("where", ["id", "label", "heading", "subject"])
def test_a_label_has_a_limit(read, where):
    def upload(text):
        cell = {
            name: text if name == where else "a" for name in ["id", "label", "heading", "subject"]
        }
        nodes = "id,{heading}\n{id},{label}\nb,R\n".format(**cell)
        return read(f"{cell['id']},b\n", nodes, f"graph,note\ngraph,{cell['subject']}\n")

    assert upload("x" * 256).graph.edges == 1
    with pytest.raises(LimitError, match=r"257 characters.*max_label_length"):
        upload("x" * 257)


def test_a_zip_past_the_limit_is_refused_unread(read, monkeypatch):
    content = zipped(
        {"nodes.csv": "id\na\nb\n", "a.json": "", **{f"{i}.csv": EDGE for i in range(3)}}
    )
    assert len(read({"a.zip": content}, limits=Limits(max_graphs=3)).dataset.graphs) == 3
    monkeypatch.setattr(parts, "PART_BYTES", 1)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(LimitError, match="max_graphs"):
        read({"a.zip": content}, limits=Limits(max_graphs=2))


def test_a_large_cohort_takes_several_packs(read, monkeypatch):
    graphs = {f"{i}.csv": f"a,b,{i}.1\n" for i in range(9)}
    whole = read(graphs)
    monkeypatch.setattr(packs, "PACK_BYTES", 100)
    found = read({}, extends=read(graphs))
    assert len(list(found.dataset.files.path("packs").iterdir())) > 3
    assert [found.edges(i) for i in range(9)] == [whole.edges(i) for i in range(9)]
