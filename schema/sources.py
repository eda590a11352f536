"""Turn what a user holds in Python into files that can be read as a dataset.

Each library is imported only once one of its objects has arrived.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from blockmotif.schema.errors import InputError
from blockmotif.schema.folders import find_files

_ID_COLUMN = re.compile(r".*(id|node|vertex|graph|subject|participant)", re.IGNORECASE)
_NAMELESS_INDEX = "__index_level_0__"  # as pandas has it in Parquet
_WIDEST_EDGE_LIST = 4


def upload_files(
    graphs: Any, nodes: Any, subjects: Any, scratch: Path, patterns: Sequence[str] | None
) -> list[tuple[str, str, Path]]:
    """Each file's field, name and path. Objects that are not files yet are written to `scratch`."""
    given = _named_graphs(graphs)
    study = find_files(
        [Path(graph) for name, graph in given if name is None and _is_path(graph)],
        _table_file(nodes, scratch / "nodes", [graph for _, graph in given]),
        _table_file(subjects, scratch / "subjects"),
        patterns,
    )
    files = [("graphs", study.name_of(path), path) for path in study.graphs]
    for number, (name, graph) in enumerate(given, 1):
        if name is not None or not _is_path(graph):
            path = _graph_file(graph, scratch / f"graph-{number}")
            files.append(("graphs", path.name if name is None else name + _extensions(path), path))
    return files + [
        (k, path.name, path) for k in ("nodes", "subjects") if (path := getattr(study, k))
    ]


def _extensions(path: Path) -> str:
    return "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix


def _named_graphs(graphs: Any) -> list[tuple[str | None, Any]]:
    """Each graph, with the name that the user gave it, if any."""
    if isinstance(graphs, Mapping) and _library(graphs) != "scipy":
        return [(str(name), graph) for name, graph in graphs.items()]
    if _is_path(graphs) or _library(graphs) in _WRITERS:
        return [(None, graphs)]
    return [(None, graph) for graph in graphs]


def _graph_file(graph: Any, stem: Path) -> Path:
    if _is_path(graph):
        return Path(graph)
    if _library(graph) not in _WRITERS:
        raise InputError(
            f"A {type(graph).__name__} cannot be uploaded as a graph. Give a path, a NumPy array, "
            "a SciPy sparse matrix, a networkx graph or a data frame."
        )
    return _WRITERS[_library(graph)](graph, stem)


def _table_file(table: Any, stem: Path, graphs: Iterable[Any] = ()) -> Path | None:
    """A path, a data frame, a mapping of columns or from ids to labels, or a list of labels."""
    if table is None or _is_path(table):
        return None if table is None else Path(table)
    if _library(table) == "pandas" and hasattr(table, "iloc"):
        return _write_pandas_table(table, stem)
    if _library(table) == "polars" and hasattr(table, "lazy"):
        return _write_polars(table, stem)
    if not isinstance(table, Mapping):
        if not all(map(_is_scalar, table)):
            raise InputError(f"Give `{stem.name}` as a data frame, or a dict of its columns.")
        _require_plain_order(graphs)
        return _write_columns({"label": [_text(label) or "n/a" for label in table]}, stem)
    if all(map(_is_scalar, table.values())):
        return _write_columns({"id": list(table), "label": list(table.values())}, stem)
    return _write_columns(table, stem)


def _require_plain_order(graphs: Iterable[Any]) -> None:
    for graph in graphs:
        numbered = _library(graph) == "networkx" and all(str(n).isdecimal() for n in graph)
        if numbered and list(graph) != sorted(graph, key=int):
            raise InputError(
                "The graph's nodes are not in the order of their numbers, and a list of labels "
                "may follow either. Give `nodes` as a dict from each node to its label."
            )


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _library(source: object) -> str:
    packages = (kind.__module__.partition(".")[0] for kind in type(source).__mro__)
    return next((package for package in packages if package in _WRITERS), "")


def _write_array(array: Any, stem: Path) -> Path:
    import numpy as np

    np.save(stem.with_suffix(".npy"), np.ma.filled(array, 0), allow_pickle=False)
    return stem.with_suffix(".npy")


def _write_sparse(matrix: Any, stem: Path) -> Path:
    from scipy.sparse import save_npz

    save_npz(stem.with_suffix(".npz"), matrix.tocoo(), compressed=False)
    return stem.with_suffix(".npz")


def _write_networkx(graph: Any, stem: Path) -> Path:
    import networkx as nx

    # GraphML holds only scalars of one type for each attribute.
    plain = nx.MultiDiGraph() if graph.is_directed() else nx.MultiGraph()
    for node, attributes in graph.nodes(data=True):
        labels = {str(key): text for key, value in attributes.items() if (text := _text(value))}
        plain.add_nodes_from([(node, labels)])
    for source, target, attributes in graph.edges(data=True):
        values = {str(key): str(value) for key, value in attributes.items()}
        plain.add_edges_from([(source, target, values)])
    nx.write_graphml(plain, stem.with_suffix(".graphml"))
    return stem.with_suffix(".graphml")


def _write_pandas(frame: Any, stem: Path) -> Path:
    frame = frame.to_frame("weight") if frame.ndim == 1 else frame
    columns = list(map(str, frame.columns))
    is_headless = columns == list(map(str, range(len(columns))))
    is_edge_list = is_headless and len(frame) != len(columns) <= _WIDEST_EDGE_LIST
    numbers_name_nodes = all(map(str.isdecimal, columns)) and not is_edge_list
    keep_index = numbers_name_nodes or not _is_numbered(frame.index)
    return _write_columns(_columns(frame, _NAMELESS_INDEX if keep_index else None), stem)


def _write_pandas_table(table: Any, stem: Path) -> Path:
    table = table.to_frame(table.name or "label") if table.ndim == 1 else table
    index_name: str | None = "id"
    if _is_numbered(table.index):
        if any(_ID_COLUMN.fullmatch(str(name)) for name in table.columns):
            index_name = None
        elif table.iloc[:, 0].is_unique:
            # Given row numbers, the reader takes them or the first column, as the graph's ids fit.
            counts_rows = stem.name == "nodes" and set(table.index) == set(range(len(table)))
            index_name = _NAMELESS_INDEX if counts_rows else None
    return _write_columns(_columns(table, index_name), stem)


def _is_numbered(index: Any) -> bool:
    """Any other index holds ids."""
    return index.name is None and index.dtype.kind in "iu"


def _columns(frame: Any, index_name: str | None) -> dict[str, Any]:
    """With `index_name`, the index comes first, and is called that unless it has a name."""
    if frame.columns.nlevels > 1 or not frame.columns.is_unique:
        raise InputError("Give the data frame one row of column names, all different.")
    columns = {}
    for level, name in enumerate(frame.index.names if index_name else []):
        if frame.index.nlevels > 1:
            name = name or f"level_{level}"
        elif not name or name in frame.columns:
            name = _NAMELESS_INDEX if index_name in frame.columns else index_name
        columns[name] = frame.index.get_level_values(level)
    return columns | dict(frame.items())


def _write_columns(columns: Mapping[Any, Any], stem: Path) -> Path:
    import numpy as np
    import polars as pl

    def series(name: str, values: Any) -> pl.Series:
        if isinstance(kind := getattr(values, "dtype", None), np.dtype) and kind.kind in "iuf":
            return pl.Series(name, np.asarray(values), nan_to_null=True)
        if _is_scalar(values) or isinstance(values, Mapping):
            raise InputError(f"In `{stem.name}`, {name!r} must be a list with a value a row.")
        return pl.Series(name, list(map(_text, values)), dtype=pl.String)

    written = [series(str(name), values) for name, values in columns.items()]
    if len(set(map(len, written))) > 1:
        raise InputError(f"The columns of `{stem.name}` differ in length.")
    return _write_polars(pl.DataFrame(written), stem)


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def _text(value: object) -> str | None:
    text = value.decode() if isinstance(value, bytes) else str(value)
    return None if not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT") else text


def _write_polars(frame: Any, stem: Path) -> Path:
    """In Parquet, unlike CSV, a header cannot be taken for a row."""
    frame.lazy().sink_parquet(stem.with_suffix(".parquet"))
    return stem.with_suffix(".parquet")


_WRITERS = {
    "numpy": _write_array,
    "scipy": _write_sparse,
    "networkx": _write_networkx,
    "pandas": _write_pandas,
    "polars": _write_polars,
}
