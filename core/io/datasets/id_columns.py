"""Which column of a table holds the ids. Row numbers are not ids, and where two fit, we ask."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
import polars as pl

from blockmotif.core.arrays import Array
from blockmotif.core.io.datasets.label_tables import Table
from blockmotif.core.io.readers.names import find_column, is_id_name, is_number_name
from blockmotif.core.io.readers.values import INTEGER
from blockmotif.schema.errors import InputError, quote_some

Wanted = str | Literal[False] | None


class TableError(InputError):
    """The table is at fault, whichever graph showed it."""


def default_column(table: Table) -> int:
    """The first, unless that cannot hold ids or only numbers the rows."""
    named = [index for index, name in enumerate(table.names) if is_id_name(name)]
    if len(named) == 1 and not table.is_distinct(0):
        return named[0]
    if table.names[0] == "column_0" and "label" in table.names:  # coordinates, then a name
        return table.names.index("label")
    return next((i for i in named if table.has_row_numbers and table.is_distinct(i)), 0)


def column_holding(table: Table, ids: pl.Series) -> int | None:
    """The column that has all these nodes' ids."""
    named = [index for index, name in enumerate(table.names) if is_id_name(name)]
    first = [0] if table.holds(0, ids) else []
    holders = [index for index in named if index and table.holds(index, ids)]
    if first and not (table.has_row_numbers and holders):
        holders = [0, *holders]
    if not holders or (holders == [0] and table.has_row_numbers):
        others = _other_columns(table, named, is_numbered=ids.str.contains(INTEGER).all())
        holders += [i for i in others if table.holds(i, ids) and table.is_distinct(i)]
    if not all(table.ids(index).equals(table.ids(holders[0])) for index in holders[1:]):
        raise ambiguous(table, holders, "node_id")
    return holders[0] if holders else None


def _other_columns(table: Table, named: Collection[int], *, is_numbered: bool) -> list[int]:
    """Any column may hold names, but a rank or a size may happen to hold the right numbers."""
    others = list(range(1, len(table.names)))
    if not is_numbered:
        return others
    usual = [*named, *([] if table.has_row_numbers else [0])]
    if any(table.ids(index).str.contains(INTEGER).all() for index in usual):
        return []
    return [
        i for i in others if is_number_name(table.names[i]) or (i == 1 and table.has_row_numbers)
    ]


def column_numbering(table: Table, wanted: Wanted, option: str) -> int | None:
    """The column that gives each row's place in a matrix or stack, from 0 or from 1."""
    if wanted is False:
        return None
    columns = [find_column(wanted, table.names, option)] if wanted else range(len(table.names))
    places = {i: found for i in columns if (found := places_in(table, i)) is not None}
    named = [index for index in places if wanted or _is_numbering(table, index)]
    expected = places[named[0]] if named else np.arange(len(table))
    if not all(np.array_equal(places[index], expected) for index in named or places):
        raise ambiguous(table, named or list(places), option, or_order=True)
    return named[0] if named else None


def _is_numbering(table: Table, column: int) -> bool:
    """V1 to V4 may number the nodes, or be their names in any order."""
    is_plain = table.ids(column)[0][0].isdigit() and (column > 0 or not table.has_row_numbers)
    return is_plain and is_number_name(table.names[column])


def places_in(table: Table, column: int) -> Array | None:
    """From 0, for a column with each of the numbers once, all after the same word if any."""
    first = re.fullmatch(r"(\D*)[0-9][0-9.e+]*", str(table.columns[column][0]).strip())
    if first is None:
        return None
    digits = table.ids(column).str.strip_prefix(first[1])
    numbers = digits.cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
    places = numbers - (numbers.min() == 1)
    return places if np.array_equal(np.sort(places), np.arange(len(table))) else None


def ambiguous(
    table: Table, columns: Sequence[int], option: str, *, or_order: bool = False
) -> TableError:
    names = [table.names[index] or str(index) for index in columns]
    shown = [
        "the row numbers" if not index and table.has_row_numbers else f"column {name!r}"
        for index, name in zip(columns, names, strict=True)
    ]
    return TableError(
        f"Its rows may go by {' or '.join(shown[:5] + ['their order'] * or_order)}, which differ. "
        f"Set `{option}` to {'one of ' * (len(names) > 1)}{quote_some(names)}"
        f"{', or to false for their order' * or_order}.",
        {option: [*names, *[False] * or_order]},
    )
