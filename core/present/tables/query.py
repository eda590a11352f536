"""Filter, sort and page a table by text, as it comes in a query string."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import polars as pl

from blockmotif.schema.errors import InputError, quote_some

Filters = Mapping[str, Sequence[str]]
Table = TypeVar("Table", pl.DataFrame, pl.LazyFrame)

_COMPARISONS = {
    "lt": pl.Expr.lt,
    "le": pl.Expr.le,
    "gt": pl.Expr.gt,
    "ge": pl.Expr.ge,
    "ne": pl.Expr.ne_missing,
}
_PLACE = "\0place"  # no label holds a NUL


def select_rows(table: pl.LazyFrame, filters: Filters, sort: str | None = None) -> pl.LazyFrame:
    """Keep the rows that pass every filter.

    A column's name keeps rows with any of the values. With `.lt`, `.le`, `.gt`, `.ge` or `.ne`
    after it, it compares. `sort` is a column's name, with `-` before it to descend.
    """
    schema = table.collect_schema()
    table = table.filter(_conditions(schema, filters) or True)
    return _sorted(table, _column(schema, sort.removeprefix("-")), sort) if sort else table


def page_of(
    table: pl.LazyFrame, filters: Filters, sort: str | None, start: int, size: int
) -> tuple[pl.DataFrame, int]:
    """Some of the rows that `select_rows` gives, and the number of them all.

    The rows are found from the columns that the query names, and only then read whole.
    """
    schema = table.collect_schema()
    if not filters and not sort:
        total = table.select(pl.len()).collect().item()
        return table.slice(min(start, total), size).collect(), total
    key = [_column(schema, sort.removeprefix("-")).alias("key")] if sort else []
    found = table.with_row_index(_PLACE).filter(_conditions(schema, filters) or True)
    order = _sorted(found.select(_PLACE, *key).collect(), pl.col("key"), sort)[_PLACE]
    places, total = order[start : start + size], len(order)
    if places.is_empty():
        return pl.DataFrame(schema=schema), total
    first, last = places.sort()[[0, -1]]
    near = table.slice(first, last - first + 1).with_row_index(_PLACE, first)
    rows = near.filter(pl.col(_PLACE).is_in(places.implode())).collect()
    return rows.drop(_PLACE)[places.rank("ordinal") - 1], total


def _sorted(table: Table, key: pl.Expr, sort: str | None) -> Table:
    if not sort:
        return table
    return table.sort(key, descending=sort[0] == "-", nulls_last=True, maintain_order=True)


def _conditions(schema: pl.Schema, filters: Filters) -> list[pl.Expr]:
    conditions = []
    for key, texts in filters.items():
        name, _, comparison = key.rpartition(".")
        if key in schema or comparison not in _COMPARISONS:
            conditions.append(
                _column(schema, key).is_in(_values(key, schema[key], texts).implode())
            )
        else:
            column, compare = _column(schema, name), _COMPARISONS[comparison]
            conditions += [
                compare(column, pl.lit(value)) for value in _values(name, schema[name], texts)
            ]
    return conditions


def _column(schema: pl.Schema, name: str) -> pl.Expr:
    if name not in schema:
        raise InputError(f"The table has no column {name!r}; choose from {quote_some(schema, 60)}.")
    # Counted from the end, since polars reads some of the users' names as patterns.
    return pl.nth(schema.names().index(name) - len(schema))


def _values(name: str, dtype: pl.DataType, texts: Sequence[str]) -> pl.Series:
    given = pl.Series(texts, dtype=pl.String)
    if dtype == pl.Boolean:
        truths = {"true": True, "false": False}
        values = given.str.to_lowercase().replace_strict(truths, default=None)
        wanted = "true or false"
    else:
        values = given.cast(dtype, strict=False)
        wanted = "whole numbers" if dtype.is_integer() else "numbers"
    if values.has_nulls():
        wrong = quote_some(given.filter(values.is_null()))
        raise InputError(f"Column {name!r} holds {wanted}, so it cannot match {wrong}.")
    return values
