"""A result as it is stored: in the database, but for long lists and tables, which are files."""

import io
import tempfile
import uuid
from pathlib import Path
from typing import IO, Any

import polars as pl
from pydantic import BaseModel

from blockmotif.core.files import Files
from blockmotif.schema.outline import ROWS_AT_ONCE, Outline, RowsFile, rows_in
from blockmotif.store.compression import compact

MOST_INLINE_BYTES = 2**20  # of columns; below this a file would only delay the answer


def stored_result(result: BaseModel, files: Files) -> bytes:
    long = {
        place: RowsFile(file=_put(rows.frame, files), length=len(rows))
        for place, rows in rows_in(result)
        if rows and rows.frame.estimated_size() > MOST_INLINE_BYTES
    }
    return compact((Outline.of(result, long) if long else result).model_dump_json().encode())


def stored_table(table: pl.DataFrame | pl.LazyFrame, files: Files) -> bytes:
    """Parquet, or the key of a file of it."""
    table = table.collect() if isinstance(table, pl.LazyFrame) else table
    if table.estimated_size() > MOST_INLINE_BYTES:
        return _put(table, files).encode()
    buffer = io.BytesIO()
    _write(table, buffer)
    return buffer.getvalue()


def _put(table: pl.DataFrame, files: Files) -> str:
    key = f"results/{uuid.uuid4().hex}"  # so that a stale attempt overwrites nothing
    with tempfile.NamedTemporaryFile(prefix="blockmotif-") as file:
        _write(table, file)
        file.flush()
        files.put(key, Path(file.name))
    return key


def _write(table: pl.DataFrame, file: IO[Any]) -> None:
    table.write_parquet(file, compression="lz4", row_group_size=ROWS_AT_ONCE)
