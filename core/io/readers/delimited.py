"""Delimited text, whatever its separator and encoding."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from blockmotif.core.io.readers.dialect import (
    COMMENT,
    SEPARATORS,
    Dialect,
    sniff,
)
from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.lines import looks_like_data, measure, tidy_lines
from blockmotif.core.io.readers.raw import reading
from blockmotif.core.io.readers.values import is_number
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError

_ESCAPED = rb"""(?<![^,\n])"'('*[-+=@])"""  # a formula, as a dataset's download guards it


def read_text(path: Path) -> bytes:
    return as_text(path.read_bytes())


def as_text(text: bytes) -> bytes:
    """In UTF-8, with line feeds."""
    if not text.isascii():
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(text, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        text = (decoded or "").encode(errors="replace")
    if b"\0" in text:
        raise InputError(
            "It is neither text nor in a format that can be read. Export it as CSV, "
            "xlsx, Parquet, .npy, .npz, .mat, Matrix Market, GraphML, GML or GEXF."
        )
    return text if 0 <= text.find(b"\n") < len(text) - 1 else text.replace(b"\r", b"\n")


def read_delimited(text: bytes, options: DatasetOptions, *, labels: bool) -> Grid:
    """With `labels`, every cell stays text."""
    if b"'" in text:
        text = re.sub(_ESCAPED, rb'"\1', text)
    with reading("delimited text", "Check its quotes and line ends."):
        dialect = sniff(text, comments=options.comments is not False, labels=labels)
        if not (labels or options.decimal):
            _refuse_grouping_points(dialect)
        grid = None if labels else _as_written(text, dialect, options)
        return grid or _tidied(text, dialect, options)


def _refuse_grouping_points(dialect: Dialect) -> None:
    """Where semicolons divide the cells, 1.234 is often a thousand and more."""
    cells = [cell for row in dialect.rows for cell in row] if dialect.separator == ";" else []
    marked = [cell for cell in cells if is_number(cell) and re.search("[.,]", cell)]
    if marked and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for cell in marked):
        raise InputError(
            f"The point in {marked[0]!r} may mark decimals or thousands. "
            'Set `decimal` to "." or ",".',
            {"decimal": [".", ","]},
        )


def _parse(
    text: bytes, skip: int, separator: str, types: Sequence[type[pl.DataType]]
) -> pl.DataFrame:
    return pl.read_csv(
        text,
        has_header=False,
        skip_lines=skip,
        separator=separator,
        schema={str(index): dtype for index, dtype in enumerate(types)},
        missing_columns="insert",
        raise_if_empty=False,
    )


def _grid(
    dialect: Dialect, rest: pl.DataFrame, lines: range | pl.Series, ragged: str | None = None
) -> Grid:
    top = dialect.commented_header or dialect.rows[0]
    return Grid(
        top=(top + [""] * rest.width)[: rest.width],
        rest=rest,
        lines=lines,
        format=f"{SEPARATORS[dialect.separator]}-separated text",
        has_header=True if dialect.commented_header else None,
        comments=dialect.comments,
        ragged=ragged,
        notes=dialect.notes,
    )


def _as_written(text: bytes, dialect: Dialect, options: DatasetOptions) -> Grid | None:
    """Most files need no tidying, and their numbers no detour through text."""
    rows = dialect.rows
    doubtful = any(looks_like_data(comment, dialect) for comment in dialect.comments)
    if doubtful or dialect.has_networkx_data or len(rows) < 2 or len(set(map(len, rows))) > 1:
        return None
    types = [_column_type(i, cells) for i, cells in enumerate(zip(*rows[1:], strict=True))]
    if options.decimal == ",":
        types = [pl.String] * len(types)
    elif _has_leading_zeros(text, dialect.separator):
        types = [t if "." in cell else pl.String for t, cell in zip(types, rows[-1], strict=True)]
    skip = dialect.first_line + (dialect.commented_header is None)
    with suppress(pl.exceptions.PolarsError, OSError):
        rest = _parse(text, skip, dialect.separator, types)
        ending = text[-200:]
        rest = rest.head(len(rest) - max(ending[len(ending.rstrip()) :].count(b"\n") - 1, 0))
        first, last = rest.to_series(), rest.to_series(-1)
        commented = first.dtype == pl.String and first.str.contains(COMMENT).any()
        padded = dialect.separator == " " and any(rest.null_count().row(0))
        if not (commented or padded or last.has_nulls()):
            return _grid(dialect, rest, range(skip, skip + len(rest) + 1))
    return None


def _column_type(index: int, cells: Sequence[str]) -> type[pl.DataType]:
    joined = "\n".join(cells)
    if re.fullmatch(r"[-0-9\n]+", joined) and (index < 2 or max(map(len, cells)) > 9):
        return pl.Int64
    # The first two columns are often ids, in which 1.1 and 1.10 differ.
    return pl.Float64 if index >= 2 and re.fullmatch(r"[-+0-9.eE\n]+", joined) else pl.String


def _has_leading_zeros(text: bytes, separator: str) -> bool:
    """Whether a cell starts like 007, which read as a number would become the id 7."""
    codes = np.frombuffer(text, np.uint8)
    step = 2**17  # stays in the processor's cache
    for start in range(0, len(codes), step):
        chunk = codes[start : start + step + 2]
        # Line feeds, tabs, spaces and quote marks all come before #.
        starts = (chunk[:-2] < ord("#")) | (chunk[:-2] == ord(separator))
        following = chunk[2:][np.flatnonzero(starts & (chunk[1:-1] == ord("0")))]
        if ((following >= ord("0")) & (following <= ord("9"))).any():
            return True
    return False


def _tidied(text: bytes, dialect: Dialect, options: DatasetOptions) -> Grid:
    lines = tidy_lines(text, dialect, options.comments)
    numbers = lines["number"]
    if dialect.commented_header:
        numbers = pl.Series([dialect.first_line], dtype=numbers.dtype).append(numbers)
    else:
        lines = lines[1:]
    width, ragged = measure(lines, dialect)
    # The blank first line keeps polars from taking the text for a compressed file.
    body = lines.select(("\n" + pl.col("line")).str.join("").cast(pl.Binary)).item() + b"\n"
    rest = _parse(body, 1, dialect.separator, [pl.String] * width)
    if len(rest) != len(lines):
        raise InputError("Its quotes do not pair up. Check the cells that hold a quote mark.")
    return _grid(dialect, rest, numbers, ragged)
