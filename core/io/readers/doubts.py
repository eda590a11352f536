"""Signs that a table is not the single edge list that it was taken for."""

import re

import polars as pl

from blockmotif.core.io.readers.grid import Grid
from blockmotif.core.io.readers.values import is_number, is_word
from blockmotif.schema.errors import InputError


def doubt_guessed_ends(grid: Grid, ends: tuple[int, int], header: bool, ids: pl.Series) -> None:
    """For ends that only their position chose."""
    first = ids.head(100).to_list()
    if all(map(is_number, first)) and (odd := [name for name in first if re.search("[.,]", name)]):
        raise InputError(
            f"It is no square matrix, and {odd[0]} is an odd id for an edge list. "
            'If it is one, set `layout` to "edges" and name its `columns`.',
            {"layout": ["edges"]},
        )
    sources, targets = (set(grid.sample(end)) for end in ends)
    if sources.isdisjoint(targets) and len(grid.rest) > 2:
        after = ends[1] + 1
        if (
            after < grid.width
            and grid.holds_words(after)
            and (sources | targets) & {*grid.sample(after)}
        ):
            raise InputError(
                f"Its column {after} names nodes too. Name the two ends in `columns`.",
                {"columns": [{"source": ends[0], "target": end} for end in (after, ends[1])]},
            )
        is_keyed = grid.rest.to_series(ends[0]).n_unique() == len(grid.rest)
        has_places = grid.holds_words(ends[0]) and all(is_number(t) and "." in t for t in targets)
        if is_keyed and (has_places or (header and grid.holds_words(ends[1]))):
            raise InputError(
                "It looks like a table of labels. Send it as `nodes` or `subjects`, or if it is "
                'an edge list, set `layout` to "edges".',
                {"layout": ["edges"]},
            )


def doubt_first_row(grid: Grid, ends: tuple[int, int]) -> list[str]:
    """For a first row that was taken as an edge. Refuses, or returns notes."""
    one, other = (grid.top[end] for end in ends)
    columns = [grid.rest.to_series(end) for end in ends]
    if len(grid.rest) > 3 and all(column.dtype.is_integer() for column in columns):
        if is_word(one) and grid.width > 2:
            raise InputError(
                f"Its first row starts with {one!r}, so it may name a matrix's columns. "
                'Set `layout` to "matrix" or "edges".',
                {"layout": ["matrix", "edges"]},
            )
        if other == str(len(grid.rest)) and one.isdecimal():
            highest = max(column.to_numpy().max() for column in columns)
            if int(one) in (highest, highest + 1) and len(grid.rest) > highest:
                raise InputError(
                    f"Line {grid.lines[0]} may count the nodes and edges. Set `header` to true "
                    "to skip it, or to false to read it as an edge.",
                    {"header": [True, False]},
                )
    if all(map(is_word, grid.top)) and not any(
        column.cast(pl.String).is_in([one, other]).any() for column in columns
    ):
        return [f"The row {one!r}, {other!r} was read as an edge. If it is not, set `header`."]
    return []
