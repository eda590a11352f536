"""The lines of a text table, rid of comments, blank lines and padding."""

import re

import polars as pl

from blockmotif.core.io.readers.dialect import (
    COMMENT,
    NETWORKX_DATA,
    SEPARATORS,
    Dialect,
    split,
)
from blockmotif.core.io.readers.grid import filled_width
from blockmotif.core.io.readers.values import SPREADSHEET_ERROR, is_number
from blockmotif.schema.errors import InputError

_LINE = pl.col("line")


def tidy_lines(text: bytes, dialect: Dialect, comments: bool | None) -> pl.DataFrame:
    """Each `line` of the table, with its `number` in the file."""
    # The added line makes the index count from 1.
    lines = pl.read_lines(b"\n" + text, row_index_name="number").filter(_LINE.str.contains("[^ ]"))
    if comments is not False:
        lines = _without_comments(lines, dialect, ask=comments is None)
    lines = _join_quoted_lines(lines.filter(pl.col("number") > dialect.first_line))
    separator = dialect.separator
    line = _with_networkx_weight(separator) if dialect.has_networkx_data else _LINE
    if separator == " ":
        line = line.str.strip_chars().str.replace_all(r"\s{2,}|\t", " ")
    elif b" " in text or b'"' in text:
        mark = pl.escape_regex(separator)
        line = line.str.strip_chars(" ")
        # Padding would hide a quote mark from the parser, and make a blank cell look filled.
        for _ in range(2):  # neighbouring cells share a separator, so one pass misses every other
            line = line.str.replace_all(f'(^|{mark})(?: +| *"" *)({mark}|$)', "${1}${2}")
        line = line.str.replace_all(f'{mark} +"', f'{separator}"')
        line = line.str.replace_all(f'" +{mark}', f'"{separator}')
    return lines.with_columns(line)


def _without_comments(lines: pl.DataFrame, dialect: Dialect, *, ask: bool) -> pl.DataFrame:
    is_comment = _LINE.str.contains(COMMENT) & ~_LINE.str.contains(SPREADSHEET_ERROR)
    for number, comment in lines.filter(is_comment).head(1000 * ask).iter_rows():
        is_header = dialect.commented_header and number <= dialect.first_line
        if not is_header and looks_like_data(comment, dialect):
            raise InputError(
                f"Line {number} may be a comment or a row: {comment[:50]!r}. "
                "Set `comments` to true to skip such lines, or to false to read them.",
                {"comments": [True, False]},
            )
    return lines.filter(~is_comment)


def looks_like_data(comment: str, dialect: Dialect) -> bool:
    cells, model = split(comment, dialect.separator), dialect.rows[-1]
    alike = list(map(is_number, cells[1:])) == list(map(is_number, model[1:]))
    return alike and len(cells) > 1 and all(cells) and bool(re.match(r"[#%]\w", comment))


def _join_quoted_lines(lines: pl.DataFrame) -> pl.DataFrame:
    """A quoted cell may hold line breaks."""
    odd = lines["line"].str.count_matches('"', literal=True) % 2
    if not odd.sum():
        return lines
    starts = (odd.cum_sum() - odd) % 2 == 0
    opening = lines.filter(starts & (odd == 1))
    stray = opening.filter(~_LINE.str.contains(r'(^|[ ,;|\t])"([^"]|"")*$'))
    if len(stray) or odd.sum() % 2:
        raise InputError(
            f"Line {(stray if len(stray) else opening.tail(1))['number'][0]} has a quote mark "
            "that is never closed. Remove it, or quote the whole cell and double the mark."
        )
    records = lines.group_by(starts.cum_sum().alias("record"), maintain_order=True)
    return records.agg(pl.col("number").first(), _LINE.str.join(" ")).drop("record")


def _with_networkx_weight(separator: str) -> pl.Expr:
    """NetworkX ends each line with a dictionary, such as {'weight': 2}."""
    weight = _LINE.str.extract(r"'weight': (?:np\.\w+\()?'?([^,')}]+)")
    absent = pl.when(weight.is_null().all()).then(pl.lit("1")).otherwise(pl.lit("NA"))
    return _LINE.str.replace(NETWORKX_DATA, "") + separator + weight.fill_null(absent)


def measure(lines: pl.DataFrame, dialect: Dialect) -> tuple[int, str | None]:
    """The table's width, and the first row that falls short of it."""
    top, separator = dialect.commented_header or dialect.rows[0], dialect.separator
    bare = lines["line"].str.replace_all(r'"[^"]*"', "q")
    widths = bare.str.count_matches(separator, literal=True) + 1
    filled = (
        bare.str.strip_chars_end(separator + " ").str.count_matches(separator, literal=True) + 1
    )
    usual = widths.mode().min() if len(widths) else len(top)
    assert isinstance(usual, int)
    expected = max(len(top), usual) if filled_width(top) < 2 else len(top)
    if (long := (filled > expected).arg_true()).len():
        raise InputError(
            f"Line {lines['number'][long[0]]} has {filled[long[0]]} cells, and the first row has "
            f"{len(top)}. Quote any cell that holds a {SEPARATORS[separator]}, and write a matrix "
            "with all its cells, not a bare triangle."
        )
    needed = max(filled_width(top), min(usual, expected))
    short = ((widths < needed) & (bare.str.strip_chars(separator + " ") != "")).arg_true()
    ragged = None
    if len(short):
        ragged = f"Line {lines['number'][short[0]]} has {widths[short[0]]} cells, not {needed}"
    return max([1, len(top), *widths.top_k(1)]), ragged
