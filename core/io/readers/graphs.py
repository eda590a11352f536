"""The graphs in one file of any format."""

from collections.abc import Iterator
from pathlib import Path

from blockmotif.core.io.readers.arrays import read_arrays
from blockmotif.core.io.readers.attributed import graph_of
from blockmotif.core.io.readers.edge_list import read_edge_list
from blockmotif.core.io.readers.formats import Format
from blockmotif.core.io.readers.gml import read_gml
from blockmotif.core.io.readers.layout import find_matrix
from blockmotif.core.io.readers.matrix import read_matrix
from blockmotif.core.io.readers.raw import RawGraph, reading
from blockmotif.core.io.readers.tables import read_grid
from blockmotif.core.io.readers.xml_graphs import XmlGraph
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.limits import Limits


def read_graphs(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits
) -> Iterator[RawGraph]:
    if kind in ("npy", "npz", "MATLAB", "MATLAB 7.3", "Matrix Market"):
        yield from read_arrays(path, kind, options, limits)
    elif kind in ("GraphML", "GML", "GEXF"):
        with reading(kind):
            listed = read_gml(path) if kind == "GML" else XmlGraph().read(path)
        yield graph_of(listed, kind, options)
    else:
        yield _read_table(path, kind, options, limits)


def _read_table(path: Path, kind: Format, options: DatasetOptions, limits: Limits) -> RawGraph:
    grid = read_grid(path, kind, options, limits)
    if layout := find_matrix(grid, options):
        return read_matrix(layout, options, limits)
    return read_edge_list(grid.without_blanks(), options)
