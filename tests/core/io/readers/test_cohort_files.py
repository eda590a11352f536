"""Files that hold a cohort or several arrays, of which none may be passed over."""

from itertools import combinations

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io

from blockmotif.core.io.readers import stacks, tables
from blockmotif.schema.errors import InputError
from support.formats import written
from support.shared import data_path
from support.uploads import read_paths

NAMES = ["L_a.1", "L_b", "R_a.1", "R_b"]
PAIRS = list(combinations(range(4), 2))
STACK = np.stack([np.triu(np.arange(16.0).reshape(4, 4) + 20 * n, 1) for n in range(7)])


def mat(**variables):
    return written(lambda file: scipy.io.savemat(file, variables))


def edges(layer, names=NAMES):
    return {tuple(sorted((names[i], names[j]))): STACK[layer, i, j] for i, j in PAIRS}


def wide(link="."):
    columns = {NAMES[i] + link + NAMES[j]: STACK[:, i, j] for i, j in PAIRS}
    return pd.DataFrame({"eid": [f"00{n}" for n in range(7)], **columns, "L_b.volume": 5})


@pytest.mark.parametrize("link", [".", "_", "--", " - ", "_to_", "|", "->"])
def test_a_wide_table(read, link):
    found = read(wide(link).to_csv())
    assert (found.edges(6), found.dataset.directed) == (edges(6), link == "->")
    graph = found.dataset.graphs[6]
    assert graph.name == "graph_006"
    assert graph.attributes == {"participant_id": "006", "eid": "006", "L_b.volume": "5"}


@pytest.mark.parametrize("form", ["X{}.{}", "fc_{}_{}", "{}-{}"])
def test_a_wide_table_of_numbered_nodes(read, form):
    table = pd.DataFrame({form.format(i, j): STACK[:, i, j] for i, j in PAIRS})
    assert read(table.to_csv(index=False)).edges(4) == edges(4, "0123")


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_long_wide_table_is_read_in_pieces(read, monkeypatch, form):
    table = pd.concat([wide()] * 9, ignore_index=True).assign(eid=range(100, 163))

    def upload():
        frame = pl.DataFrame(table.to_dict("list"))
        return read(
            "Title\n" + frame.write_csv() if form == "csv" else written(frame.write_parquet)
        )

    whole = upload()
    monkeypatch.setattr(tables, "PIECE_BYTES", 64 * 32 if form == "csv" else 400)
    monkeypatch.delattr(tables, "read_grid")
    assert upload().dataset.digest == whole.dataset.digest
    table.iloc[60, 2] = np.nan
    with pytest.raises(
        InputError, match=f"Line {63 if form == 'csv' else 61}, column 'L_a.1.R_a.1'"
    ):
        upload()


@pytest.mark.parametrize(("study", "graphs", "subjects"), [("adhd", 48, 48), ("voles", 92, 32)])
def test_published_wide_tables_equal_their_matrices(study, graphs, subjects):
    nodes = data_path(f"{study}/nodes.csv")
    table, folder = (
        read_paths(data_path(f"{study}/{name}"), nodes) for name in ("wide.csv", "graphs")
    )
    found = table.dataset.graphs
    assert (len(found), table.dataset.directed) == (graphs, False)
    assert len({graph.attributes.get("participant_id", graph.name) for graph in found}) == subjects
    for index in range(graphs):
        assert table.edges(index) == pytest.approx(folder.edges(index), abs=1e-5)


def test_a_matrix_of_nodes_named_like_pairs_is_a_matrix(read):
    names = [f"{i}_{j}" for i in range(3) for j in range(3)]
    assert read(pd.DataFrame(np.eye(9, k=1), names, names).to_csv()).graph.edges == 8


def matlab_73(**variables):
    def store(group, name, value):
        if isinstance(value, dict):
            for field, inner in value.items():
                store(group.require_group(name), field, inner)
        elif isinstance(value, list):
            held = group.file.require_group("#refs#")
            cells = [store(held, f"{name}{i}", cell).ref for i, cell in enumerate(value)]
            group.create_dataset(name, data=[cells], dtype=h5py.ref_dtype)
        elif isinstance(value, str):
            group[name] = np.array([[ord(letter)] for letter in value], np.uint16)
            group[name].attrs["MATLAB_class"] = np.bytes_("char")
        else:
            group[name] = value.T
        return group[name]

    def write(file):
        with h5py.File(file, "w", userblock_size=512) as stored:
            for name, value in variables.items():
                store(stored, name, value)

    return b"MATLAB 7.3 MAT-file".ljust(512) + written(write)[512:]


LAST = np.moveaxis(STACK, 0, 2)


@pytest.mark.parametrize(
    "content",
    [
        written(lambda file: np.save(file, STACK)),
        written(lambda file: np.save(file, np.ascontiguousarray(LAST))),
        written(lambda file: np.save(file, np.asfortranarray(STACK))),
        written(lambda file: np.save(file, np.asfortranarray(LAST))),
        written(lambda file: np.savez_compressed(file, fc=STACK)),
        matlab_73(fc=LAST),
    ],
    ids=["first", "last", "fortran first", "fortran last", "npz", "7.3"],
)
def test_a_stack_is_read_in_slabs(read, monkeypatch, content):
    monkeypatch.setattr(stacks, "SLAB_BYTES", 400)
    found = read(content)
    assert [found.edges(n) for n in range(7)] == [edges(n, "0123") for n in range(7)]


IDS = [f"s{n}" for n in range(7)]
STRUCTS = np.array(
    [(i, m, NAMES) for i, m in zip(IDS, STACK, strict=True)],
    [("id", "O"), ("sc", "O"), ("rois", "O")],
)


@pytest.mark.parametrize(
    "content",
    [
        mat(people=STRUCTS, mask=np.ones((4, 4))),
        matlab_73(people={"id": IDS, "sc": list(STACK)}, rois=NAMES, mask=np.ones((4, 4))),
    ],
    ids=["5", "7.3"],
)
def test_a_struct_array_beside_a_mask(read, content):
    with pytest.raises(InputError, match="`variable`") as refusal:
        read(content)
    assert sorted(refusal.value.choices["variable"]) == ["mask", "people.sc"]
    found = read(content, variable="people.sc")
    assert (found.edges(3), found.dataset.graphs[3].attributes["participant_id"]) == (
        edges(3),
        "s3",
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (np.array([*STACK[:2], np.empty((0, 0))], object), "In layer 3"),
        (np.array([*STACK[:6], None], object)[:6].reshape(3, 2), "rows and columns"),
        (np.ones((4, 4, 3, 2)), "shape"),
    ],
    ids=["an empty cell", "a grid of cells", "four axes"],
)
def test_what_cannot_be_read_is_not_passed_over(read, cells, message):
    content = mat(cohort=cells, mask=np.ones((4, 4)))
    with pytest.raises(InputError, match="'cohort', 'mask'"):
        read(content)
    with pytest.raises(InputError, match=message):
        read(content, variable="cohort")


def test_each_atlas_keeps_its_own_names(read):
    content = mat(names_aal=NAMES[::-1], sc_aal=STACK[0], sc_dk=STACK[1], names_dk=NAMES)
    assert read(content, variable="sc_dk").edges() == edges(1)
    content = mat(names_aal=NAMES, sc_aal=STACK[0], sc_dk=STACK[1])
    assert read(content, variable="sc_dk").edges() == edges(1, "0123")
    content = mat(sc=STACK[0], old=NAMES[::-1], new=NAMES)
    with pytest.raises(InputError, match="`node_names` to one of 'old', 'new', False"):
        read(content)
    assert read(content, node_names="new").edges() == edges(0)


def test_conn_s_targets_are_matched_by_name(read):
    square = LAST + LAST.transpose(1, 0, 2)
    z = np.concatenate([np.ones((4, 1, 7)), square[:, ::-1]], axis=1)
    found = read(mat(Z=z, names=NAMES, names2=["Grey", *NAMES[::-1]], SE=np.ones((7, 5))))
    assert (found.edges(2), found.graph.nodes) == (edges(2), 4)


def test_afni_s_matrices(read):
    def block(layer):
        return "".join("\t".join(f"{x:12.4f}" for x in row) + "\n" for row in STACK[layer])

    heading = "# 4  # Number of network ROIs\n# 2  # Number of netcc matrices\n"
    matrices = f" 11 \t 12 \t 21 \t 22\n# CC\n{block(0)}# FZ\n{block(1)}"
    with pytest.raises(InputError, match="`variable` to one of 'CC', 'FZ'"):
        read(heading + matrices)
    assert read(heading + matrices, variable="CC").edges() == edges(0, ["11", "12", "21", "22"])
    labels = "# WITH_ROI_LABELS\n" + " \t ".join(NAMES) + "\n"
    assert read(heading + labels + matrices, variable="FZ").edges() == edges(1)
