"""Matrix Market, through SciPy, whose parser stops without a word where a number goes wrong."""

import io
from pathlib import Path

import polars as pl

from blockmotif.core.io.readers.delimited import read_text
from blockmotif.core.io.readers.matrix import graph_of_matrix, numbered_nodes
from blockmotif.core.io.readers.raw import RawGraph, reading, require_size
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError
from blockmotif.schema.limits import Limits

_NUMBER = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|(?i:nan|inf|infinity))"


def read_matrix_market(path: Path, options: DatasetOptions, limits: Limits) -> RawGraph:
    from scipy.io import mminfo, mmread

    first, _, body = read_text(path).lstrip().partition(b"\n")
    # SciPy would cut 0.5 to 0 in a file of integers, and double a pair that is listed both ways.
    banner = b"%%MatrixMarket" + first.lower().partition(b"matrixmarket")[2]
    is_symmetric = b" symmetric" in banner
    banner = banner.replace(b"unsigned-", b"").replace(b"integer", b"real")
    if b"coordinate" in banner:
        banner = banner.replace(b" symmetric", b" general")
    text = b"\n".join([banner, body, b""])
    with reading("Matrix Market", "Check that its size line agrees with the entries below it."):
        rows, columns, entries, layout, field, _ = mminfo(io.BytesIO(text))
        require_size(limits, nodes=max(rows, columns), edges=entries // 2)
        if entries > len(text) or not rows * columns:
            raise ValueError(f"the size line promises {entries:,} entries")
        values = {"pattern": 0, "complex": 2}.get(field, 1)
        _require_whole_entries(text, ["[0-9]+"] * 2 * (layout == "coordinate") + [_NUMBER] * values)
        matrix = mmread(io.BytesIO(text), spmatrix=False)
    graph = graph_of_matrix(matrix, "Matrix Market", options, limits)
    graph.nodes, graph.ids = numbered_nodes(rows, 1), "numbered"
    graph.declared_directed = False if is_symmetric else None
    return graph


def _require_whole_entries(text: bytes, cells: list[str]) -> None:
    line, entry = pl.col("line"), r"^[ \t]*" + r"[ \t]+".join(cells) + r"[ \t\r]*$"
    lines = pl.read_lines(text, row_index_name="number").filter(line.str.contains(r"^\s*[^%\s]"))
    for number, wrong in lines[1:].filter(~line.str.contains(entry)).head(1).iter_rows():
        raise InputError(
            f"Line {number + 1} is {wrong[:60]!r}, and its first line promises {len(cells)} plain "
            "number(s) on each, like 7 or 0.5. Export it again, with decimal points."
        )
