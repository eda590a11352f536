"""Tables as files."""

from pathlib import Path
from typing import IO, Literal

import polars as pl

TableFormat = Literal["csv", "tsv", "parquet"]

TABLE_TYPES: dict[TableFormat, str] = {
    "csv": "text/csv; charset=utf-8",
    "tsv": "text/tab-separated-values; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
}

# Spreadsheets set for East Asian languages also take the full-width signs.
_FORMULA = r"^\s*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]"
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def write_table(table: pl.LazyFrame, format: TableFormat, file: Path | IO[bytes]) -> None:
    """Some rows at a time, unless they must be sorted."""
    if format == "parquet":
        table.sink_parquet(file)
    else:
        _without_formulas(table).sink_csv(file, separator="," if format == "csv" else "\t")


def _without_formulas(table: pl.LazyFrame) -> pl.LazyFrame:
    """Put an apostrophe before any text that a spreadsheet would run."""
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return table.with_columns(pl.when(runs).then("'" + text).otherwise(text).name.keep())
