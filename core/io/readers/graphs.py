"""The graphs in one file of any format."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from blockmotif.core.io.readers import tables
from blockmotif.core.io.readers.arrays import read_arrays
from blockmotif.core.io.readers.attributed import graphs_of
from blockmotif.core.io.readers.delimited import read_delimited, read_text
from blockmotif.core.io.readers.dense import plain_matrix
from blockmotif.core.io.readers.edge_list import read_edge_list
from blockmotif.core.io.readers.formats import Format
from blockmotif.core.io.readers.gml import read_gml
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.layout import find_matrix
from blockmotif.core.io.readers.matrix_market import read_matrix_market
from blockmotif.core.io.readers.matrix_table import cells_of, read_matrix
from blockmotif.core.io.readers.raw import RawGraph, reading
from blockmotif.core.io.readers.wide import find_pairs, read_wide
from blockmotif.core.io.readers.xml_graphs import XmlGraph
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError
from blockmotif.schema.limits import Limits


def read_graphs(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits
) -> Iterator[RawGraph]:
    if kind in ("npy", "npz", "MATLAB", "MATLAB 7.3", "AFNI"):
        yield from read_arrays(path, kind, options, limits)
    elif kind == "Matrix Market":
        yield read_matrix_market(path, options, limits)
    elif kind in ("GraphML", "GML", "GEXF"):
        with reading(kind):
            listed = read_gml(path) if kind == "GML" else XmlGraph(kind).read(path)
        yield from graphs_of(listed, kind, options)
    elif cohort := _long_cohort(path, kind, options, limits):
        yield from cohort
    elif kind != "text":
        yield from _read_table(tables.read_grid(path, kind, options, limits), options, limits)
    elif plain := plain_matrix(text := read_text(path), options):
        yield read_matrix(plain, options, limits)
    else:
        grid = read_delimited(text, options, labels=False)
        del text
        yield from _read_table(grid, options, limits)


def _long_cohort(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits
) -> Iterator[RawGraph] | None:
    """A wide table may hold more graphs than memory does, so a large one is read in pieces."""
    if kind != "workbook" and path.stat().st_size > tables.PIECE_BYTES:
        pieces = (
            each.without_blank_rows() for each in tables.read_pieces(path, kind, options, limits)
        )
        with suppress(InputError, StopIteration):  # reading it whole will say what is wrong
            if pairs := find_pairs(first := next(pieces), options):
                return read_wide(chain([first], pieces), pairs, options)
    return None


def _read_table(whole: Grid, options: DatasetOptions, limits: Limits) -> Iterator[RawGraph]:
    grid = whole.without_blanks()
    if pairs := find_pairs(grid, options):
        yield from read_wide([grid], pairs, options)
    elif layout := find_matrix(whole, grid, options):
        graph = read_matrix(cells_of(layout, options), options, limits)
        graph.notes += grid.notes
        yield graph
    else:
        yield from read_edge_list(grid, options)
