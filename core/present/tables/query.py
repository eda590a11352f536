"""Filter and sort a table by text, as it comes in a query string."""

from collections.abc import Mapping, Sequence

import polars as pl

from blockmotif.schema.errors import InputError, quote_some

_COMPARISONS = {
    "lt": pl.Series.lt,
    "le": pl.Series.le,
    "gt": pl.Series.gt,
    "ge": pl.Series.ge,
    "ne": pl.Series.ne_missing,
}


def select_rows(
    table: pl.DataFrame, filters: Mapping[str, Sequence[str]], sort: str | None = None
) -> pl.DataFrame:
    """Keep the rows that pass every filter.

    A column's name keeps rows with any of the values. With `.lt`, `.le`, `.gt`, `.ge` or `.ne`
    after it, it compares. `sort` is a column's name, with `-` before it to descend.
    """
    for key, texts in filters.items():
        name, _, comparison = key.rpartition(".")
        if key in table.columns or comparison not in _COMPARISONS:
            column = _column(table, key)
            table = table.filter(column.is_in(_values(column, texts).implode()))
        else:
            for value in _values(_column(table, name), texts):
                table = table.filter(_COMPARISONS[comparison](table[name], value))
    if sort:
        column = _column(table, sort.removeprefix("-"))
        order = pl.lit(column)
        table = table.sort(order, descending=sort[0] == "-", nulls_last=True, maintain_order=True)
    return table


def _column(table: pl.DataFrame, name: str) -> pl.Series:
    if name not in table.columns:
        raise InputError(
            f"The table has no column {name!r}; choose from {quote_some(table.columns, 60)}."
        )
    return table[name]


def _values(column: pl.Series, texts: Sequence[str]) -> pl.Series:
    given = pl.Series(texts, dtype=pl.String)
    if column.dtype == pl.Boolean:
        truths = {"true": True, "false": False}
        values = given.str.to_lowercase().replace_strict(truths, default=None)
        wanted = "true or false"
    else:
        values = given.cast(column.dtype, strict=False)
        wanted = "whole numbers" if column.dtype.is_integer() else "numbers"
    if values.has_nulls():
        wrong = quote_some(given.filter(values.is_null()))
        raise InputError(f"Column {column.name!r} holds {wanted}, so it cannot match {wrong}.")
    return values
