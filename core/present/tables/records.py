"""Records as flat columns. Types come from the schema, so an empty table has them too."""

from collections.abc import Iterator, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import polars as pl
from pydantic import BaseModel

from blockmotif.core.graphs.blocks import PATH_SEPARATOR

_TYPES = {bool: pl.Boolean, int: pl.Int64, float: pl.Float64, str: pl.String}


def flatten(records: Sequence[BaseModel | None], kind: type[BaseModel]) -> pl.DataFrame:
    """A nested record's fields take its name as a prefix. Nested lists of records are left out."""
    return pl.DataFrame(list(_columns(records, kind, "")))


def required(annotation: Any) -> Any:
    """The type without its `| None`."""
    if get_origin(annotation) in (Union, UnionType):
        return next(each for each in get_args(annotation) if each is not NoneType)
    return annotation


def is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _columns(records: Sequence[Any], kind: type[BaseModel], parent: str) -> Iterator[pl.Series]:
    blank = dict.fromkeys(kind.model_fields)
    rows = [blank if record is None else record.__dict__ for record in records]
    for key, field in kind.model_fields.items():
        values = [row[key] for row in rows]
        name = field.alias or key
        if parent:
            name = parent if key == "estimate" else f"{parent}_{name}"
        annotation = required(field.annotation)
        if get_origin(annotation) is Literal:
            annotation = type(get_args(annotation)[0])
        if is_record(annotation):
            yield from _columns(values, annotation, name)
        elif annotation in _TYPES:
            yield pl.Series(name, values, _TYPES[annotation])
        elif annotation == list[str]:
            yield pl.Series(
                name, [PATH_SEPARATOR.join(v) if v else None for v in values], pl.String
            )
        elif annotation == list[list[str]]:
            paths = ["; ".join(map(PATH_SEPARATOR.join, v)) if v else None for v in values]
            yield pl.Series(name, paths, pl.String)
