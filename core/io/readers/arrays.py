"""Graphs saved as named arrays: NumPy, SciPy sparse, MATLAB and AFNI."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from blockmotif.core.files import scratch_file
from blockmotif.core.io.readers import stacks
from blockmotif.core.io.readers.afni import load_afni
from blockmotif.core.io.readers.edge_list import read_edge_list
from blockmotif.core.io.readers.formats import PICKLE, Format
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.matlab import load_matlab
from blockmotif.core.io.readers.matrix import checked, graph_of_matrix, refuse_triangles
from blockmotif.core.io.readers.raw import RawGraph, reading, require_size
from blockmotif.core.io.readers.values import as_ids
from blockmotif.core.io.readers.variables import (
    Variables,
    choose,
    names_beside,
    square_columns,
    subjects_beside,
)
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError
from blockmotif.schema.limits import Limits


def read_arrays(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits
) -> Iterator[RawGraph]:
    with ExitStack() as held, reading(kind):
        if kind in ("npy", "npz"):
            variables = _load_numpy(path, limits, held)
        else:
            variables = load_afni(path) if kind == "AFNI" else load_matlab(path, kind, held)
        name = choose(variables, options.variable)
        for graph in _graphs_of(variables, name, kind, options, limits):
            graph.weight_name = name or None
            yield graph


def _graphs_of(
    variables: Variables, name: str, kind: str, options: DatasetOptions, limits: Limits
) -> Iterator[RawGraph]:
    array, where = variables[name], f"{kind} variable {name!r}" if name else kind
    columns = square_columns(variables, array)
    if columns is not None:
        variables = {other: value for other, value in variables.items() if other != "names2"}
    matrices: Iterable[Any]
    if isinstance(array, list):
        matrices, count = array, len(array)
    elif array.ndim == 3:
        axis = 2 if columns else stacks.subject_axis(array.shape, options)
        matrices, count = stacks.layers(array, axis), array.shape[axis]
    elif _is_edge_list(array, options):
        native = {str(i): np.array(c, c.dtype.newbyteorder("=")) for i, c in enumerate(array.T)}
        grid = Grid([""] * len(native), pl.DataFrame(native), range(len(array) + 1), where, True)
        yield from read_edge_list(grid, options)
        return
    else:
        matrices, count = [array], 0
    read_as = f"{'stack of matrices' if count else 'matrix'} in {where}"
    for layer, matrix in enumerate(matrices):
        try:
            square = _matrix(matrix) if columns is None else matrix[:, columns]
            graph = graph_of_matrix(square, read_as, options, limits)
        except InputError as error:
            prefix = f"In layer {layer + 1}: " if count else ""
            raise type(error)(f"{prefix}{error}", error.choices) from None
        if not layer:
            names = names_beside(variables, name, len(graph.nodes), options)
            subjects = subjects_beside(variables, name, count or -1, len(graph.nodes)).to_dicts()
        if names:
            listed = variables[names]
            _name_nodes(graph, listed if listed.ndim == 1 else listed[layer], names)
        if count:
            graph.layer, graph.label = layer + 1, str(layer + 1)
        if subjects:
            graph.attributes = {key: v for key, v in subjects[layer].items() if v is not None}
        yield graph


def _matrix(array: Any) -> Any:
    if array.dtype.kind == "O":
        raise InputError("Its cells have rows and columns. Save one list of matrices a file.")
    if array.ndim == 1:
        refuse_triangles(1, len(array))
    if array.ndim != 2 or not array.size + hasattr(array, "nnz"):
        raise InputError(
            f"Its array has the shape {array.shape}. Save a matrix, or a stack of them."
        )
    return array


def _name_nodes(graph: RawGraph, names: Any, variable: str) -> None:
    """A distinct name for each row is its id, by which a node table in another order is joined."""
    nodes = _nodes_named(tuple(names.tolist()))
    if len(nodes) != len(graph.nodes):
        raise InputError(
            f"{variable!r} lacks a name of its own for each node. Mend it, or set `node_names` "
            "to false.",
            {"node_names": [False]},
        )
    graph.nodes, graph.ids = nodes, "numbered"
    graph.read_as += f", names in {variable!r}"


@lru_cache(1)
def _nodes_named(names: tuple[object, ...]) -> pl.DataFrame:
    return as_ids(pl.Series(names)).drop_nulls().unique(maintain_order=True).to_frame("id")


def _is_edge_list(array: Any, options: DatasetOptions) -> bool:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf" or array.ndim != 2:
        return False
    if options.layout:
        return options.layout == "edges"
    return bool(array.shape[1] in (2, 3) and array.shape[0] > 3)


def _load_numpy(path: Path, limits: Limits, held: ExitStack) -> Variables:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.memmap):
            return {"": stacks.mapped_anew(loaded) if loaded.ndim == 3 else np.asarray(loaded)}
        with loaded:
            if {"format", "shape", "data"} <= set(loaded):
                require_size(limits, nodes=int(loaded["shape"].max()))
                return {"": _load_sparse(path)}
            arrays = {
                name: _unzipped(loaded.zip, name, limits, held)
                if loaded.zip.getinfo(f"{name}.npy").file_size > stacks.SLAB_BYTES
                else loaded[name]
                for name in loaded
            }
    except ValueError as error:
        if re.search("pickle|Python objects", str(error)):
            raise InputError(PICKLE) from None
        raise
    arrays = {name: a.astype(str) if a.dtype.kind == "S" else a for name, a in arrays.items()}
    return {name: array for name, array in arrays.items() if array.dtype.kind in "biufcU"}


def _unzipped(archive: zipfile.ZipFile, name: str, limits: Limits, held: ExitStack) -> Any:
    copy = held.enter_context(scratch_file())
    with archive.open(f"{name}.npy") as member, copy.open("wb") as file:
        file.writelines(iter(lambda: member.read(2**20), b""))
    return _load_numpy(copy, limits, held)[""]


def _load_sparse(path: Path) -> Any:
    from scipy.sparse import load_npz

    return checked(load_npz(path))
