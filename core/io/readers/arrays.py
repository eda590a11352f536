"""Graphs saved as arrays: NumPy, SciPy sparse, MATLAB and Matrix Market."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.io.readers.delimited import read_text
from blockmotif.core.io.readers.edge_list import read_edge_list
from blockmotif.core.io.readers.formats import PICKLE, Format
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.matlab import load_matlab
from blockmotif.core.io.readers.matrix import checked, graph_of_matrix
from blockmotif.core.io.readers.raw import RawGraph, reading, require_size
from blockmotif.core.io.readers.values import as_ids
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.limits import Limits


def read_arrays(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits
) -> Iterator[RawGraph]:
    if kind == "Matrix Market":
        yield _read_matrix_market(path, options, limits)
        return
    with reading(kind):
        variables = _load_numpy(path, limits) if kind in ("npy", "npz") else load_matlab(path, kind)
    texts = {name: variables.pop(name) for name in list(variables) if _is_text(variables[name])}
    name = _choose(variables, options.variable)
    where = f"{kind} variable {name!r}" if name else kind
    for graph in _graphs_of(variables[name], where, options, limits):
        yield _named(graph, texts)


def _is_text(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "U"


def _named(graph: RawGraph, texts: dict[str, Any]) -> RawGraph:
    """A distinct name for each row is its id, by which a node table in another order is joined."""
    for variable, values in texts.items():
        if graph.is_matrix and values.shape == (len(graph.nodes),):
            ids = as_ids(pl.Series(values))
            if ids.drop_nulls().n_unique() == len(ids):
                graph.nodes, graph.ids = ids.to_frame("id"), "numbered"
                graph.read_as += f", names in {variable!r}"
                break
    return graph


def _graphs_of(
    array: Any, where: str, options: DatasetOptions, limits: Limits
) -> Iterator[RawGraph]:
    if isinstance(array, list) or array.ndim == 3:
        for layer, matrix in enumerate(_layers(array, options), start=1):
            try:
                graph = graph_of_matrix(matrix, f"layer {layer} of {where}", options, limits)
            except InputError as error:
                raise type(error)(f"In layer {layer}: {error}") from None
            graph.layer = layer
            yield graph
    elif array.ndim != 2 or not array.size + hasattr(array, "nnz"):
        raise InputError(
            f"Its array has the shape {array.shape}. Save a matrix, or a stack of them."
        )
    elif _is_edge_list(array, options):
        rest = pl.DataFrame(
            {str(i): np.array(c, c.dtype.newbyteorder("=")) for i, c in enumerate(array.T)}
        )
        grid = Grid([""] * rest.width, rest, range(len(rest) + 1), where, has_header=True)
        yield read_edge_list(grid, options)
    else:
        yield graph_of_matrix(array, f"matrix in {where}", options, limits)


def _is_edge_list(array: Any, options: DatasetOptions) -> bool:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        return False
    if options.layout:
        return options.layout == "edges"
    return bool(array.shape[1] in (2, 3) and array.shape[0] > 3)


def _layers(stack: Any, options: DatasetOptions) -> list[Any]:
    if isinstance(stack, list):
        return stack
    a, b, c = stack.shape
    axis = options.stack_axis
    if axis is None and a == b == c:
        raise InputError(
            f"In its {a} x {a} x {a} array the subjects may be on either axis. "
            'Set `stack_axis` to "first" or "last".'
        )
    if not stack.size or (a != b and b != c):
        raise InputError(f"Its {a} x {b} x {c} array is no stack of square matrices. Save one.")
    return list(np.moveaxis(stack, 2, 0) if axis == "last" or (not axis and a == b) else stack)


def _choose(variables: dict[str, Any], wanted: str | None) -> str:
    if list(variables) == [""]:
        return ""
    shaped = [name for name, value in variables.items() if _is_graph_shaped(value)]
    if wanted in variables:
        return str(wanted)
    if wanted is None and len(shaped or variables) == 1:
        return next(iter(shaped or variables))
    if not variables:
        raise InputError("It holds no array of numbers. Save the adjacency matrix in it.")
    problem = (
        f"It has no array {wanted!r}" if wanted else f"It has {len(shaped)} graph-shaped arrays"
    )
    raise InputError(f"{problem}. Set `variable` to one of {quote_some(shaped or variables, 20)}.")


def _is_graph_shaped(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_graph_shaped, value))
    sides = value.shape
    return len(sides) in (2, 3) and sides[1] > 1 and sides[1] in (sides[0], *sides[2:])


def _load_numpy(path: Path, limits: Limits) -> dict[str, Any]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"": np.asarray(loaded)}
        with loaded:
            if {"format", "shape", "data"} <= set(loaded):
                require_size(limits, nodes=int(loaded["shape"].max()))
                return {"": _load_sparse(path)}
            return {name: array for name, array in loaded.items() if array.dtype.kind in "biufcU"}
    except ValueError as error:
        if re.search("pickle|Python objects", str(error)):
            raise InputError(PICKLE) from None
        raise


def _load_sparse(path: Path) -> Any:
    from scipy.sparse import load_npz

    return checked(load_npz(path))


def _read_matrix_market(path: Path, options: DatasetOptions, limits: Limits) -> RawGraph:
    from scipy.io import mminfo, mmread

    first, _, body = read_text(path).lstrip().partition(b"\n")
    # SciPy would cut 0.5 to 0 in a file of integers, and double a pair that is listed both ways.
    banner = b"%%MatrixMarket" + first.lower().partition(b"matrixmarket")[2]
    is_symmetric = b" symmetric" in banner
    banner = banner.replace(b"integer", b"real")
    if b"coordinate" in banner:
        banner = banner.replace(b" symmetric", b" general")
    text = b"\n".join([banner, body, b""])
    with reading("Matrix Market", "Check that its size line agrees with the entries below it."):
        rows, columns, entries, *_ = mminfo(io.BytesIO(text))
        require_size(limits, nodes=max(rows, columns), edges=entries // 2)
        if entries > len(text) or not rows * columns:
            raise ValueError(f"the size line promises {entries:,} entries")
        matrix = mmread(io.BytesIO(text), spmatrix=False)
    graph = graph_of_matrix(matrix, "Matrix Market", options, limits)
    graph.nodes = graph.nodes.select((pl.col("id").cast(pl.Int64) + 1).cast(pl.String))
    graph.ids = "numbered"
    graph.declared_directed = False if is_symmetric else None
    return graph
