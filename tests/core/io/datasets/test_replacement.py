"""Under `extends`, a new table replaces the old one and leaves no trace of it."""

import io
import zipfile

import pytest

from blockmotif.core.io.datasets import export_dataset
from blockmotif.core.io.datasets.packs import Packs
from blockmotif.core.io.datasets.storage import MANIFEST, load_manifest
from support.formats import zipped

GRAPHS = {"sub-1_ses-a.csv": "a,b,1\n", "sub-2_ses-a.csv": "a,b,2\n"}
NODES = "id,Side,donor\na,L,Quixote\nb,R,Quixote\n"
SUBJECTS = "participant_id,group,patient_name\nsub-1,x,Zebedee\nsub-2,y,Zenobia\n"


def attributes(found):
    return [graph.attributes for graph in found.dataset.graphs]


@pytest.mark.parametrize("stored", ["apart", "in an archive", "by 0.1.0"])
def test_nothing_is_left_of_replaced_tables(read, stored):
    if stored == "in an archive":
        old = read({"a.zip": zipped({**GRAPHS, "nodes.csv": NODES, "subjects.csv": SUBJECTS})})
    else:
        old = read(GRAPHS, NODES, SUBJECTS)
    if stored == "by 0.1.0":
        manifest = load_manifest(old.dataset.files)
        for graph in manifest.graphs:
            graph.own_attributes = None
        old.dataset.files.put(MANIFEST, manifest.model_dump_json().encode())
    nodes, subjects = "id,side\na,R\nb,L\n", "participant_id,Group\nsub-1,y\nsub-2,x\n"
    new = read({}, nodes, extends=read({}, None, subjects, extends=old))
    assert attributes(new)[0] == {"participant_id": "sub-1", "ses": "a", "Group": "y"}
    assert new.dataset.digest == read(GRAPHS, nodes, subjects).dataset.digest
    assert [new.edges(0), new.edges(1)] == [old.edges(0), old.edges(1)]

    files = new.dataset.files
    held = [path.read_bytes() for path in files.path(MANIFEST).parent.rglob("*") if path.is_file()]
    held += [
        Packs(files).table(graph.nodes).write_csv().encode()
        for graph in load_manifest(files).graphs
    ]
    with zipfile.ZipFile(io.BytesIO(b"".join(export_dataset(new.dataset)))) as download:
        held += map(download.read, download.namelist())
    everything = b"".join(held) + new.description.model_dump_json().encode()
    assert [
        word for word in (b"Zebedee", b"patient_name", b"Quixote", b"donor") if word in everything
    ] == []


def test_a_graph_that_a_correction_leaves_out_keeps_only_its_columns(read):
    new = read({}, None, "participant_id,Group\nsub-1,z\n", extends=read(GRAPHS, None, SUBJECTS))
    assert attributes(new)[1] == {"participant_id": "sub-2", "ses": "a", "Group": "y"}


def test_a_table_for_the_added_graphs_alone_takes_nothing_from_the_others(read):
    old = read(GRAPHS, None, SUBJECTS)
    new = read({"sub-3.csv": "a,b,3\n"}, None, "participant_id,Group\nsub-3,z\n", extends=old)
    assert [each["Group"] for each in attributes(new)] == ["x", "y", "z"]
    assert attributes(new)[0]["patient_name"] == "Zebedee"
