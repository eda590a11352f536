"""The one reader of tables: delimited text, workbooks and Parquet."""

from datetime import datetime, time
from pathlib import Path

import polars as pl

from blockmotif.core.io.readers.delimited import read_delimited
from blockmotif.core.io.readers.formats import Format
from blockmotif.core.io.readers.grid import SAMPLE_ROWS, Grid, count_titles, title_notes
from blockmotif.core.io.readers.raw import reading, require_size
from blockmotif.schema.datasets import DatasetOptions
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.limits import Limits


def read_grid(
    path: Path, kind: Format, options: DatasetOptions, limits: Limits, *, labels: bool = False
) -> Grid:
    if kind == "text":
        return read_delimited(path, options, labels=labels)
    if kind == "workbook":
        return _read_workbook(path, options.variable, first_sheet=labels)
    if kind == "Parquet":
        return _read_parquet(path, limits)
    raise InputError(f"It is {kind}, not a table. Export it as CSV, TSV, xlsx or Parquet.")


def _read_parquet(path: Path, limits: Limits) -> Grid:
    with reading("Parquet"):
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        require_size(limits, edges=table.select(pl.len()).collect().item())
        frame = table.select(~pl.selectors.nested()).collect()
        frame = frame.with_columns((~pl.selectors.numeric()).cast(pl.String))
    if not frame.width:
        raise InputError("It has no columns of numbers or text. Export plain columns.")
    # pandas stores an index without a name last, where CSV has it first.
    index = [name for name in frame.columns if name == "__index_level_0__"]
    columns = [frame[name] for name in [*index, *(n for n in frame.columns if n not in index)]]
    return Grid(
        top=["" if column.name in index else column.name.strip() for column in columns],
        rest=pl.DataFrame({str(i): column for i, column in enumerate(columns)}),
        lines=range(len(frame) + 1),
        format="Parquet",
        has_header=True,
    )


def _read_workbook(path: Path, wanted: str | None, *, first_sheet: bool) -> Grid:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with reading("a workbook"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        shown = [
            each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
        ]
        sheets = {
            name: sheet
            for name in shown
            if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).start
        }
        if not sheets:
            raise InputError("It is empty. Check that the export finished.")
        tables = [name for name, sheet in sheets.items() if sheet.width > 1] or list(sheets)
        name = tables[0] if first_sheet or (len(tables) == 1 and not wanted) else wanted
        if name not in sheets:
            raise InputError(f"Set `variable` to the sheet to read: {quote_some(sheets, 20)}.")
        cells = sheets[name].to_python(skip_empty_area=False)
    rows = [[_cell_text(cell) for cell in row] for row in cells]
    titles = count_titles(rows[:SAMPLE_ROWS])
    notes = title_notes(rows[:titles])
    if len(sheets) > 1 and name != wanted:
        notes.append(f"Only the sheet {name!r} was read.")
    below = [[cell or None for cell in row] for row in rows[titles + 1 :]]
    schema = {str(index): pl.String for index in range(len(rows[0]))}
    return Grid(
        top=rows[titles],
        rest=pl.DataFrame(below, schema, orient="row"),
        lines=range(titles + 1, len(rows) + 1),
        format=f"sheet {name!r}",
        notes=notes,
    )


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # A spreadsheet keeps 15 digits; the exponent shows that a longer id was rounded.
        return f"{cell:.16e}" if abs(cell) >= 1e15 else repr(cell).removesuffix(".0")
    if isinstance(cell, int) and abs(cell) >= 1e15:
        return _cell_text(float(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell).strip()
