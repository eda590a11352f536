"""Records as flat columns. Types come from the schema, so an empty table has them too."""

from collections.abc import Iterator
from typing import Any, get_args, get_origin

import polars as pl

from blockmotif.core.graphs.blocks import PATH_SEPARATOR
from blockmotif.schema.fields import fields_of, is_record, required


def flat(kind: Any, record: pl.Expr | None = None, parent: str = "") -> Iterator[pl.Expr]:
    """The columns of a frame of records, or of one struct column `record`.

    A nested record's fields take its name as a prefix. Mappings and most lists are left out.
    """
    for key, field in fields_of(kind).items():
        column = pl.col(key) if record is None else record.struct[key]
        name = key if not parent else parent if key == "estimate" else f"{parent}_{key}"
        annotation = required(field.annotation)
        if is_record(annotation):
            yield from flat(annotation, column, name)
        elif annotation == list[str]:
            yield pl.when(column.list.len() > 0).then(path(column)).alias(name)
        elif annotation == list[list[str]]:
            paths = column.list.eval(path(pl.element())).list.join("; ")
            yield pl.when(column.list.len() > 0).then(paths).alias(name)
        elif get_origin(annotation) not in (list, dict):
            yield column.alias(name)


def path(steps: pl.Expr) -> pl.Expr:
    return steps.list.join(PATH_SEPARATOR)


def listed_kind(annotation: Any) -> Any:
    """The record that this is a list of, or None."""
    annotation = required(annotation)
    listed = get_args(annotation) if get_origin(annotation) is not dict else ()
    return listed[0] if listed and is_record(listed[0]) else None


def numbered(rows: pl.LazyFrame, name: str) -> pl.LazyFrame:
    return rows.with_row_index(name).with_columns(pl.col(name).cast(pl.Int64))


def members(rows: pl.LazyFrame, *lists: str) -> pl.LazyFrame:
    """A row for each member of these lists, which are equally long."""
    return rows.explode(lists, empty_as_null=False, keep_nulls=False)
