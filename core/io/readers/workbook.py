"""Spreadsheets, in which an error or a formula without a value must not pass for a blank."""

import re
import zipfile
from datetime import datetime, time
from pathlib import Path

import polars as pl
from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from blockmotif.core.io.readers.grid import SAMPLE_ROWS, Grid, count_titles, title_notes
from blockmotif.core.io.readers.raw import reading
from blockmotif.schema.errors import InputError, quote_some

_FORMULA = rb'<c r="(\w+)"([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?'


def read_workbook(path: Path, wanted: str | None, *, first_sheet: bool) -> Grid:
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
            raise InputError(
                f"Set `variable` to the sheet to read: {quote_some(sheets, 20)}.",
                {"variable": list(sheets)},
            )
        _require_values(path, book.sheet_names.index(name))
        cells = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)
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


def _require_values(path: Path, sheet: int) -> None:
    """Libraries write formulas without working them out, and leave no value or a 0."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        book = archive.read("xl/workbook.xml")
        link = re.findall(rb'<(?:\w+:)?sheet\s[^>]*:id="([^"]*)"', book)[sheet]
        links = re.findall(rb"<Relationship\s[^>]*>", archive.read("xl/_rels/workbook.xml.rels"))
        [entry] = (each for each in links if b'Id="%s"' % link in each)
        target = re.findall(rb'Target="(?:/xl/)?([^"]*)"', entry)[0]
        cells = archive.read(f"xl/{target.decode()}")
    formulas = re.findall(_FORMULA, cells) if b"<f" in cells else []
    lacking = [cell for cell, details, value in formulas if not value and b'"str"' not in details]
    if b'fullCalcOnLoad="1"' in book and all(value == b"0" for *_, value in formulas):
        lacking = [cell for cell, *_ in formulas]
    if lacking:
        raise InputError(
            f"Its cell {lacking[0].decode()} holds a formula that was never worked out. Open the "
            "workbook in a spreadsheet program, and save it."
        )


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # A spreadsheet keeps 15 digits; the exponent shows that a longer id was rounded.
        return f"{cell:.16e}" if abs(cell) >= 1e15 else repr(cell).removesuffix(".0")
    if isinstance(cell, int) and abs(cell) >= 1e15:
        return _cell_text(float(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return cell.value if isinstance(cell, CellError) else str(cell).strip()
