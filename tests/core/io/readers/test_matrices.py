import numpy as np
import pandas as pd
import pytest

from blockmotif.schema.errors import InputError

NAMES = ["1 a", "b-2", "u", "v", "NA"]
MATRIX = np.array(
    [[0, 2, 0.5, 0, 0], [2, 0, 0, 3, 0], [0.5, 0, 0, -4, 0], [0, 3, -4, 0, 0], [0, 0, 0, 0, 0]]
)


def edges_of(names):
    upper = np.argwhere(np.triu(MATRIX))
    return {tuple(sorted((names[i], names[j]))): MATRIX[i, j] for i, j in upper}


def text(matrix=MATRIX, separator=",", zero="0", end="\n"):
    return "".join(separator.join(f"{x:.9g}" if x else zero for x in row) + end for row in matrix)


def csv(index=None, columns=None, **options):
    return pd.DataFrame(MATRIX, index, columns).to_csv(**options)


UNNAMED = {
    "commas": text(),
    "trailing spaces": text(separator=" ", end=" \n"),
    "trailing commas": text(end=",\n"),
    "mrtrix": "# command_history: tck2connectome a b\n" + text(np.triu(MATRIX)),
    "lower triangle": text(np.tril(MATRIX), "\t"),
    "blank for zero": text(zero=""),
    "blank triangle": text(np.triu(MATRIX), zero=""),
    "blank lower triangle with tabs": text(np.tril(MATRIX), "\t", zero=""),
    "decimal commas": text(separator=";").replace(".", ","),
    "matlab ascii": "".join("".join(f"{x:16.7e}" for x in row) + "\r\n" for row in MATRIX),
    "nan diagonal": text(MATRIX + np.diag([np.nan, np.inf, 1, np.nan, np.nan])),
    "title": "Streamlines\n\n" + text(),
    "pandas": csv(),
    "pandas without index": pd.DataFrame(MATRIX).to_csv(index=False),
    "R": csv(range(1, 6), [f"V{i}" for i in range(1, 6)]),
    "R without row names": pd.DataFrame(MATRIX, columns=[f"V{i}" for i in range(1, 6)]).to_csv(
        index=False
    ),
}
NAMED = {
    "both": csv(NAMES, NAMES),
    "named corner": csv(NAMES, NAMES, index_label="source"),
    "columns only": pd.DataFrame(MATRIX, columns=NAMES).to_csv(index=False),
    "columns and row numbers": csv(None, NAMES),
    "names in a comment": "# " + ",".join(NAMES) + "\n" + text(),
    "rows only": csv(NAMES, header=False),
    "columns in another order": pd.DataFrame(MATRIX, NAMES, NAMES)[NAMES[::-1]].to_csv(),
    "blank for zero": csv(NAMES, NAMES).replace("0.0", ""),
    "R write.table": csv(NAMES, NAMES, sep=" ", index_label=False, quoting=2),
    "R's respelt columns": csv(NAMES, ["X1.a", "b.2", "u", "v", "NA."]),
    "dsi studio": "data\tdata\t1\t2\t3\t4\t5\n"
    + "data\tdata\t"
    + "\t".join(NAMES)
    + "".join(
        f"\n{i + 1}\t{NAMES[i]}\t" + text([row], "\t", end="\t") for i, row in enumerate(MATRIX)
    ),
}


@pytest.mark.parametrize("variation", UNNAMED)
def test_matrices_without_names(read, variation):
    found = read(UNNAMED[variation], "K\nK\nP\nP\nO\n")
    assert (found.edges(), found.dataset.directed) == (edges_of("01234"), False)
    assert found.labels("label")["4"] == "O"


@pytest.mark.parametrize("variation", NAMED)
def test_matrices_with_names(read, variation):
    found = read(NAMED[variation])
    assert (found.edges(), found.dataset.directed, found.graph.nodes) == (edges_of(NAMES), False, 5)


@pytest.mark.parametrize("ids", [[1001, 1002, 1005, 2001, 2002], [1, 2, 3, 4, 5]])
def test_numbers_as_names_join_the_node_table_by_name(read, ids):
    nodes = "id,label\n" + "".join(f"{i},n{i}\n" for i in reversed(ids))
    found = read(csv(ids, ids), nodes)
    assert found.edges() == edges_of([str(i) for i in ids])


def test_a_rectangle_aligns_by_name_and_a_row_is_a_source(read):
    found = read(",b,c,a\na,1,2,\nb,,3,4\n")
    assert found.edges() == {("a", "b"): 1, ("a", "c"): 2, ("b", "c"): 3, ("b", "a"): 4}


@pytest.mark.parametrize(("error", "directed"), [(1e-7, False), (1e-2, True)])
def test_only_rounding_is_forgiven_in_a_symmetric_matrix(read, error, directed):
    found = read(text(MATRIX + np.triu(MATRIX) * error))
    assert (found.dataset.directed, found.graph.edges) == (directed, 8 if directed else 4)


def test_a_matrix_that_is_neither_symmetric_nor_triangular_is_directed(read):
    assert read(text(np.roll(np.eye(4), 1, axis=1))).dataset.directed


def test_small_matrices_read_when_asked(read):
    assert read("0,1,2\n1,0,3\n2,3,0\n", layout="matrix").edges()["1", "2"] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(MATRIX[:4]), "4 rows of 5 numbers.*square"),
        (text()[:-5], "Line 5 has 3 cells"),
        (text().replace("-4", "NaN", 1), "Line 3, column 4.*`missing_weight`"),
        (text().replace("-4", "x", 1), "Line 3, column 4.*'x' is not a number"),
        (csv(list("aabcd"), list("aabcd")), "Several rows are called 'a'"),
        (csv(list("abcde"), list("abcdf")), "row 'e' is called 'f'"),
        (csv(NAMES, NAMES) + "Total,1,1,1,1,1\n", "'Total'"),
        (csv([25, 23, 29, 21, 22], [25, 23, 29, 21, 22], index_label="NaN"), "`header`"),
        (",3,5,9\n3,,2,\n5,2,,1\n9,,1,\n", "`header`"),
    ],
)
def test_wrong_matrices_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
