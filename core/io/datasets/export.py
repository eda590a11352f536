"""A dataset as a zip of edge lists and tables, which can be uploaded again as it is."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from blockmotif.core.dataset import Dataset, Graph

_ROWS_AT_ONCE = 500_000
_FORMULA = (
    r"^'*[-+=@]"  # reading takes the apostrophe off again, so one that was there gains another
)
_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"


class _Outbox(io.RawIOBase):
    """Holds what the zip has written until it is sent."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: object) -> int:
        self._pieces.append(bytes(data))  # type: ignore[call-overload]
        return len(self._pieces[-1])

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def export_dataset(dataset: Dataset) -> Iterator[bytes]:
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in _members(dataset):
            with archive.open(name, "w", force_zip64=True) as member:
                for index, piece in enumerate(pieces):
                    member.write(_as_csv(piece, header=index == 0))
                    yield outbox.take()
    yield outbox.take()


def _as_csv(table: pl.DataFrame, *, header: bool) -> bytes:
    """Text is quoted, and what a spreadsheet would run as a formula gains an apostrophe."""
    text = pl.col(pl.String)
    guarded = text.str.replace(_FORMULA, "'${0}")
    table = table.with_columns(pl.when(text.str.contains(_NUMBER)).then(text).otherwise(guarded))
    table = table.rename(lambda name: re.sub(_FORMULA, r"'\g<0>", name))
    return table.write_csv(include_header=header, quote_style="non_numeric").encode()


def _members(dataset: Dataset) -> Iterator[tuple[str, Iterable[pl.DataFrame]]]:
    graphs = dict(zip(_file_names(dataset), dataset.graphs, strict=True))
    for name, graph in graphs.items():
        yield f"graphs/{name}.csv", _edge_rows(graph, dataset.directed)
    yield "nodes.csv", _node_rows(graphs)
    rows = [{**graph.attributes, "graph": name} for name, graph in graphs.items()]
    subjects = pl.DataFrame(rows, infer_schema_length=None)
    yield "subjects.csv", [subjects.select("graph", pl.exclude("graph"))]


def _file_names(dataset: Dataset) -> list[str]:
    """Graphs' names are users' text, which must not become a path when the zip is unpacked."""
    names = [re.sub(r'^\.|[\x00-\x1f/\\:*?"<>|]', "_", graph.name) for graph in dataset.graphs]
    if len({name.lower() for name in names}) == len(names):
        return names
    return [f"{name}_{index + 1}" for index, name in enumerate(names)]


def _edge_rows(graph: Graph, directed: bool) -> Iterator[pl.DataFrame]:
    """With the column in which Gephi declares the direction."""
    ids, edges = graph.scan_nodes().select(pl.first()).collect().to_series(), graph.load_edges()
    for start in range(0, max(len(edges), 1), _ROWS_AT_ONCE):
        piece = edges.keep(slice(start, start + _ROWS_AT_ONCE))
        source, target = piece.at_ends(np.arange(len(ids)))
        weight = piece.weight.astype(float) if piece.weight.dtype.kind == "f" else piece.weight
        rows = {"source": ids.gather(source), "target": ids.gather(target), "weight": weight}
        yield pl.DataFrame(rows).with_columns(Type=pl.lit("Directed" if directed else "Undirected"))


def _node_rows(graphs: dict[str, Graph]) -> Iterator[pl.DataFrame]:
    distinct = {graph.nodes_digest: graph for graph in graphs.values()}.values()
    if len(distinct) == 1:
        yield next(iter(distinct)).scan_nodes().collect()
        return
    blank = pl.concat([_with_id(graph).clear() for graph in distinct], how="diagonal")
    for name, graph in graphs.items():
        yield pl.concat([blank, _with_id(graph)], how="diagonal").with_columns(graph=pl.lit(name))


def _with_id(graph: Graph) -> pl.DataFrame:
    nodes = graph.scan_nodes().collect()
    return nodes if "id" in nodes.columns else nodes.rename({nodes.columns[0]: "id"})
