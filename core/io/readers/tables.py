"""The one reader of tables: delimited text, workbooks and Parquet."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import polars as pl

from blockmotif.core.io.readers.delimited import as_text, read_delimited, read_text
from blockmotif.core.io.readers.formats import Format
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.raw import reading, require_size
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError
from blockmotif.schema.limits import Limits

PIECE_BYTES = 2**26


def read_grid(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits, *, labels: bool = False
) -> Grid:
    if kind == "text":
        return read_delimited(read_text(path), options, labels=labels)
    if kind == "workbook":
        from blockmotif.core.io.readers.workbook import read_workbook

        return read_workbook(path, options.variable, first_sheet=labels)
    if kind == "Parquet":
        return _read_parquet(path, limits)
    raise InputError(f"It is {kind}, not a table. Export it as CSV, TSV, xlsx or Parquet.")


def read_pieces(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits
) -> Iterator[Grid]:
    """A table of text or Parquet as several, each below its first row. The first is short."""
    if kind == "Parquet":
        start, rows = 0, 10
        while len((grid := _read_parquet(path, limits, start, rows)).rest):
            yield grid
            start, rows = start + rows, max(1, 2 * PIECE_BYTES // (8 * grid.width))
        return
    with path.open("rb") as file:
        above: list[bytes] = []
        skipped = 0
        for piece in count():
            lines = file.readlines(PIECE_BYTES if piece else PIECE_BYTES // 32)
            if not any(line.strip() for line in lines):
                if lines:
                    continue
                return
            grid = read_delimited(as_text(b"".join(above + lines)), options, labels=False)
            yield replace(grid, lines=pl.Series(grid.lines) + skipped)
            skipped += len(lines) - (0 if piece else grid.lines[0])
            above = above or lines[: grid.lines[0]]


def _read_parquet(path: Path, limits: Limits, start: int = 0, rows: int | None = None) -> Grid:
    with reading("Parquet"):
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        require_size(limits, edges=table.select(pl.len()).collect().item())
        frame = table.slice(start, rows).select(~pl.selectors.nested()).collect()
        frame = frame.with_columns((~pl.selectors.numeric()).cast(pl.String))
        columns = _index_first(frame, pl.read_parquet_metadata(path).get("pandas"), start)
    if not frame.width:
        raise InputError("It has no columns of numbers or text. Export plain columns.")
    return Grid(
        top=["" if c.name.startswith("__index_level_") else c.name.strip() for c in columns],
        rest=pl.DataFrame({str(i): column for i, column in enumerate(columns)}),
        lines=range(start, start + len(frame) + 1),
        format="Parquet",
        has_header=True,
    )


def _index_first(frame: pl.DataFrame, pandas: str | None, start: int) -> list[pl.Series]:
    """As in CSV. pandas stores an index last, or a range of numbers in its metadata alone."""
    columns = frame.to_dict()
    nameless = [name for name in columns if name.startswith("__index_level_")]
    index = []
    for level in json.loads(pandas)["index_columns"] if pandas else nameless:
        if isinstance(level, str):
            index += [columns.pop(level)] if level in columns else []
        elif level["name"] or (level["start"], level["step"]) != (0, 1):
            numbers = range(level["start"], level["stop"], level["step"])[start:][: len(frame)]
            index.append(pl.Series(str(level["name"] or "__index_level_0__"), numbers))
    return [*index, *columns.values()]
