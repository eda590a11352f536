import csv
import gc
import gzip
import io
import tarfile
import zipfile
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blockmotif.core.context import LocalContext
from blockmotif.core.dataset import Edges
from blockmotif.core.io.datasets import (
    GeneratedGraph,
    export_dataset,
    ingest,
    open_dataset,
    parts,
    store_graphs,
)
from blockmotif.core.io.datasets.local import local_upload
from blockmotif.core.io.readers.raw import RawGraph
from blockmotif.core.io.readers.simplify import simplify
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.limits import Limits
from support.formats import FORMATS, tarred, written, zipped
from support.uploads import Read

ONCE, BOTH, ONE_WAY = "a,b,1\nc,b,2\n", "a,b,1\nb,a,1\n", "a,b,1\nb,a,2\nc,a,4\n"
NODES = "id,side\na,L\nb,R\nc,R\n"
PAIR = np.array([[0, 1], [1, 0]])


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 2, st.integers(-2, 200))), st.booleans())
def test_simplified_edges_equal_a_brute_force_sum(rows, directed):
    arcs = np.zeros((5, 5))
    for source, target, weight in rows:
        arcs[source, target] += weight * (source != target)
    if not directed:
        both = (arcs != 0) & (arcs.T != 0)
        arcs = (arcs + arcs.T) / (1 + both * (arcs == arcs.T)[both].all())
    columns = np.array(rows, int).reshape(-1, 3).T
    edges = simplify(
        RawGraph(pl.DataFrame({"id": range(5)}), "listed", *columns, ""), directed
    ).edges
    found = np.zeros((5, 5))
    found[edges.source, edges.target] = edges.weight
    np.testing.assert_array_equal(found if directed else found + found.T, arcs)
    assert len(edges) == np.count_nonzero(found)


def test_direction_is_one_answer_for_the_dataset(read):
    undirected = read({"1.csv": ONCE, "2.csv": BOTH})
    assert undirected.edges(1) == {("a", "b"): 1}
    assert "listed once" in undirected.description.directed_reason

    directed = read({"1.csv": ONCE, "2.csv": BOTH, "3.csv": ONE_WAY})
    assert directed.edges(0) == {("a", "b"): 1, ("c", "b"): 2}
    assert directed.edges(1) == {("a", "b"): 1, ("b", "a"): 1}
    assert "1 of 3 graphs ('3')" in directed.description.directed_reason
    assert "'2' runs both ways" in directed.description.notes[0]


def test_the_option_and_declarations_decide_direction(read):
    assert read(ONE_WAY, directed=False).edges() == {("a", "b"): 3, ("a", "c"): 4}
    assert read(ONCE, directed=True).dataset.directed
    files = {f"{flag}.graphml": FORMATS["graph.graphml"](PAIR, flag) for flag in (False, True)}
    assert read(files["True.graphml"]).graph.edges == 2
    with pytest.raises(InputError, match=r"declared undirected.*`directed`"):
        read(files)
    assert [graph.edges for graph in read(files, directed=True).description.graphs] == [2, 2]


def test_one_error_lists_every_bad_file(read):
    files = {
        "good.csv": ONCE,
        "empty.csv": "",
        "far.csv": "a,z\n",
        "all.zip": zipped({"nan.csv": "a,b,nan\n"}),
    }
    with pytest.raises(InputError) as refusal:
        read(files, NODES)
    blamed = {line.partition(":")[0] for line in str(refusal.value).splitlines()}
    assert blamed == {"'empty.csv'", "'far.csv'", "'all.zip/nan.csv'"}


COHORT = {
    "study/graphs/sub-1.csv": ONCE,
    "study/graphs/sub-2.csv.gz": gzip.compress(BOTH.encode()),
    "study/nodes.csv": NODES,
    "study/participants.tsv": "participant_id\tsex\nsub-1\tf\nsub-2\tm\n",
    "study/README.md": "Hello",
    "study/.DS_Store": b"\0\0",
    "__MACOSX/study/graphs/._sub-1.csv": b"\0\5",
}


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred), ("a", zipped)])
@pytest.mark.parametrize("part_bytes", [1, 2**20])
def test_an_archive_holds_a_whole_study(read, monkeypatch, name, pack, part_bytes):
    monkeypatch.setattr(parts, "PART_BYTES", part_bytes)
    found = read({name: pack(COHORT)})
    assert [graph.attributes["sex"] for graph in found.dataset.graphs] == ["f", "m"]
    assert (found.labels("side")["c"], found.edges(1)) == ("R", {("a", "b"): 1})
    assert any("README" in note for note in found.description.notes)


def test_a_zip_of_arrays_is_a_cohort(read):
    array = FORMATS["matrix.npy"](PAIR, False)
    assert len(read({"all.zip": zipped({"a.npy": array, "b.npy": array})}).dataset.graphs) == 2


def test_two_graphs_of_one_name(read):
    archive = {"a.zip": zipped({"sub-1/sc.csv": ONCE, "sub-2/sc.csv": BOTH})}
    with pytest.raises(InputError, match=r"Two graphs are named 'sc'.*`graph_names`"):
        read(archive)
    graph = read(archive, graph_names="path").dataset.graphs[1]
    assert (graph.name, graph.attributes) == ("sub-2/sc", {"participant_id": "sub-2"})


def test_members_are_never_written_by_name_nor_links_followed(read, tmp_path):
    assert read({"a.tar": tarred({f"{tmp_path}/out.csv": ONCE}, "w")}).graph.name == "out"
    assert not (tmp_path / "out.csv").exists()

    def write(file):
        with tarfile.open(fileobj=file, mode="w") as archive:
            link = tarfile.TarInfo("link.csv")
            link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "a.tar")
            archive.addfile(link, io.BytesIO())

    with pytest.raises(InputError, match="link, not a file"):
        read({"b.tar": written(write)})


def test_a_tar_cut_between_members_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read({"a.tar": tarred({"1.csv": ONCE, "2.csv": ONCE}, "w")[:1024]})


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        ({"a.csv": ONCE}, {"max_edges": 1}),
        ({"a.csv": ONCE}, {"max_nodes": 2}),
        ({"a.mtx": "%%MatrixMarket matrix array real general\n90000 90000\n1\n"}, {"max_edges": 9}),
        ({"a.zip": zipped({"1.csv": ONCE, "2.csv": ONCE})}, {"max_graphs": 1}),
        ({"a.zip": zipped({"1.csv": ONCE * 99})}, {"max_expanded_bytes": 999}),
        ({"a.tgz": tarred({"1.csv": ONCE * 99})}, {"max_expanded_bytes": 999}),
        ({"a.gz": gzip.compress(ONCE.encode() * 99)}, {"max_expanded_bytes": 999}),
    ],
)
def test_limits(read, files, limit):
    with pytest.raises(LimitError, match=next(iter(limit))):
        read(files, limits=Limits(**limit))


def test_parts_may_run_twice_and_in_any_order(tmp_path, monkeypatch):
    class Repeating(LocalContext):
        def run_parts(self, stage, work, count):
            first = [work(index) for index in reversed(range(count))][::-1]
            assert len(super().run_parts(stage, work, count)) == 2
            return first

    (tmp_path / "1.csv").write_text(ONCE)
    (tmp_path / "2.csv").write_text(BOTH)
    whole, split = LocalContext(), Repeating()
    expected = ingest(local_upload(whole, tmp_path), whole)
    monkeypatch.setattr(parts, "PART_BYTES", 1)
    assert ingest(local_upload(split, tmp_path), split) == expected


def test_stored_edges_are_narrow_and_share_one_node_table(read):
    first, second = read({"1.csv": ONCE, "2.csv": "a,b,0.1\n"}, NODES).dataset.graphs
    assert first.nodes_digest == second.nodes_digest
    assert (first.load_edges().source.dtype, first.load_edges().weight.dtype) == (
        np.uint8,
        np.uint8,
    )
    assert second.load_edges().weight.tolist() == [0.1]


def test_an_extension_is_read_as_the_first_was_and_outlives_it(read):
    text, subjects = "from,to,kind\na,b,x\nb,c,y\n", "graph,age\nold,1\nnew,2\n"
    old = read({"old.csv": text}, NODES, subjects, where={"kind": "x"})
    new = read({"new.csv": text}, extends=old)
    folder = old.dataset.files.path("dataset.json").parent
    del old
    gc.collect()
    assert not folder.exists()
    assert (
        new.dataset.digest
        == read(
            {"old.csv": text, "new.csv": text}, NODES, subjects, where={"kind": "x"}
        ).dataset.digest
    )
    assert new.edges(0) == new.edges(1) == {("a", "b"): 1}


def test_an_extension_can_bring_new_labels_alone(read):
    old = read(ONCE, NODES)
    new = read({}, "id,lobe\nd,4\nc,3\nb,2\na,1\n", extends=read({}, extends=old))
    assert new.edges() == old.edges()
    assert (new.nodes().columns, new.graph.nodes) == (["id", "lobe"], 4)


def test_an_extension_keeps_direction_and_distinct_names(read):
    old = read({"old.csv": ONCE})
    with pytest.raises(InputError, match=r"new graphs are directed.*`directed`"):
        read(ONE_WAY, extends=old)
    with pytest.raises(InputError, match="Two graphs are named 'old'"):
        read({"old.csv": ONCE}, extends=old)
    assert read(BOTH, extends=read({"old.csv": ONE_WAY})).graph.edges == 2


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("sizes", [(3, 3), (3, 4)])
def test_generated_graphs_are_stored_and_an_export_reads_back(read, directed, sizes):
    def make(index):
        nodes = pl.DataFrame({"id": ["007", "#a,b", "7", "NA"], "side": [*"LLR", None]})[
            : sizes[index]
        ]
        edges = Edges(np.array([1, 2]), np.array([0, 1]), np.array([0.1, index + 1], np.float32))
        return GeneratedGraph(f"../g{index}", nodes, edges, {"group": str(index)})

    context = LocalContext()
    description = store_graphs(make, 2, context, directed=directed, edges_each=1e9)
    stored = Read(open_dataset(context.output_files), description)
    again = read({"all.zip": b"".join(export_dataset(stored.dataset))})
    assert again.dataset.directed == directed
    for index, graph in enumerate(again.dataset.graphs):
        assert again.edges(index) == stored.edges(index) and graph.edge_count == 2
        assert again.nodes(index).sort("id").equals(make(index).nodes.sort("id"))
        assert (graph.attributes, "/" in graph.name) == ({"group": str(index)}, False)


def test_an_export_holds_no_formulas_and_reads_back_as_it_was(read):
    ids = ["=A1", "-7", "-f(1)", "+1+1", "@x", "'@x", "''=y", "it's", "-1+1"]
    edges = "source,target\n" + "".join(f"{a},{b}\n" for a, b in pairwise(ids))
    nodes = "id,=side\n" + "".join(f"{a},{b}\n" for a, b in zip(ids, reversed(ids), strict=True))
    first = read({"+g.csv": edges}, nodes, "graph,@group\n+g,+1\n")
    download = b"".join(export_dataset(first.dataset))
    with zipfile.ZipFile(io.BytesIO(download)) as archive:
        rows = [csv.reader(archive.read(name).decode().splitlines()) for name in archive.namelist()]
    cells = {cell for table in rows for row in table for cell in row}
    assert {cell for cell in cells if cell[0] in "=+-@"} == {"-7"}
    again = read({"all.zip": download})
    assert set(again.labels("=side")) == set(ids)
    assert (again.edges(), again.labels("=side")) == (first.edges(), first.labels("=side"))
    assert (again.graph.name, again.graph.attributes) == ("+g", {"@group": "+1"})
