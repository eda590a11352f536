"""What the first lines of a text file say about the rest."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

import re2

from blockmotif.core.io.readers.grid import (
    SAMPLE_ROWS,
    Row,
    count_titles,
    lacks_corner,
    title_notes,
    usual_width,
)
from blockmotif.core.io.readers.names import is_usual_header
from blockmotif.core.io.readers.values import SPREADSHEET_ERROR, is_number
from blockmotif.schema.errors import InputError

COMMENT = r'^\s*([#%]|"[#%] |// )'
NETWORKX_DATA = r"[ ,;\t]\{('.*)?\}\s*$"  # for RE2 and polars: `re` takes quadratic time
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
_SAMPLE_BYTES = 12_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    rows: list[Row]
    """The table's first rows."""
    first_line: int
    """The number of lines above the table."""
    commented_header: Row | None
    comments: list[str]
    has_networkx_data: bool
    notes: list[str]


def split(line: str, separator: str) -> Row:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line:
        cells = line.split(None if separator == " " else separator)
    else:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def sniff(text: bytes, *, comments: bool, labels: bool) -> Dialect:
    """With `labels`, the text may be one column of names with spaces in them."""
    numbers, lines, remarks = _first_lines(text, comments)
    has_networkx_data = re2.search(NETWORKX_DATA, lines[-1]) is not None
    if has_networkx_data:
        lines = [re2.sub(NETWORKX_DATA, "", line) for line in lines]
    separator = _separator(lines, labels)
    rows = [split(line, separator) for line in lines]
    titles = count_titles(rows)
    above = [remark for number, remark in remarks.items() if number < numbers[titles]]
    notes, rows = title_notes(rows[:titles]), rows[titles:]
    header = _commented_header(above[-1], separator, rows) if above else None
    if has_networkx_data:
        header, rows = ["source", "target", "weight"], [[*row, "1"] for row in rows]
    elif lacks_corner(rows[0], rows[1:]):
        rows[0] = ["", *rows[0]]
    return Dialect(separator, rows, numbers[titles], header, above, has_networkx_data, notes)


def _first_lines(text: bytes, comments: bool) -> tuple[list[int], list[str], dict[int, str]]:
    numbers, lines, remarks, size = [], [], {}, 0
    for number, encoded in enumerate(io.BytesIO(text)):
        line = encoded.decode().rstrip("\r\n")
        if comments and re.match(COMMENT, line) and not re.match(SPREADSHEET_ERROR, line):
            remarks[number] = line
        elif line.strip(" "):
            numbers.append(number)
            lines.append(line)
            size += len(line)
        if len(lines) >= SAMPLE_ROWS or (size > _SAMPLE_BYTES and len(lines) > 5):
            break
    if not lines:
        raise InputError(
            "It holds only comments. If its ids start with # or %, set `comments` to false."
            if remarks
            else "It is empty. Check that the export finished."
        )
    return numbers, lines, remarks


def _separator(lines: Sequence[str], labels: bool) -> str:
    bare = [re.sub(r'"[^"]*"', "q", line) for line in lines]

    def evenness(separator: str) -> int:
        counts = [line.count(separator) for line in bare]
        if 2 * sum(map(bool, counts)) < len(counts) or not any(counts[-2:]):
            return 0
        return max(counts.count(count) for count in set(counts) if count)

    best = max("\t;,|", key=evenness)
    if evenness(best):
        return " " if _is_spaced(bare[-5:], best) and not labels else best
    if not labels:
        return " "
    rows = [split(line, " ") for line in lines if line.strip()] or [[""]]
    even = [row for row in rows if len(row) == usual_width(rows)]
    keyed = len({row[0] for row in even}) == len(even) or is_usual_header(even[0])
    numbered = all(is_number(row[0]) for row in rows[1:])
    return " " if (keyed and len(even) >= max(len(rows) - 2, 0.7 * len(rows))) or numbered else "\t"


def _is_spaced(lines: Sequence[str], rival: str) -> bool:
    """Whether spaces divide the cells, among some tabs or beside decimal commas."""
    if not all(re.search(r"[^\s,] +[^\s,]", line) for line in lines):
        return False
    rows = [line.split() for line in lines]
    if len({len(row) for row in rows}) > 1:
        return False
    if rival == ",":
        decimal = r"[^,]*|-?\d+,\d+([eE][-+]?\d+)?"
        return len(rows[0]) > 2 and all(re.fullmatch(decimal, c) for row in rows for c in row)
    return rival == "\t" and all(is_number(cell) for row in rows for cell in row)


def _commented_header(comment: str, separator: str, rows: Sequence[Row]) -> Row | None:
    """NumPy's savetxt and SNAP put the header in a comment."""
    header = split(re.sub(r"^\s*[#%]+ *", "", comment), separator)
    # Prose may happen to have as many words as a small matrix has columns.
    is_wide = len(set(header)) == len(header) > (8 if separator == " " else 3)
    names_matrix = is_wide and all(header) and all(map(is_number, rows[0]))
    fits = len(header) == len(rows[0]) and (names_matrix or is_usual_header(header))
    return header if fits and not is_usual_header(rows[0]) else None
