"""Records as the columns of a data frame. Importing this imports polars.

A column has its field's JSON name. A nested record is a struct. A mapping is a struct with a
field for each key in use, null in the rows that lack the key.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from io import BytesIO
from typing import Any, Literal, get_args, get_origin

import polars as pl
from pydantic import BaseModel, TypeAdapter

from blockmotif.schema.fields import fields_of, is_record, mappings_of, required

_SCALARS = {bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64(), str: pl.String()}


def dtype_of(annotation: Any, keys: tuple[str, ...] = ()) -> pl.DataType:
    annotation = required(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return _SCALARS[type(arguments[0])]
    if origin is list:
        return pl.List(dtype_of(arguments[0]))
    if origin is dict:  # Parquet holds no struct without fields
        return pl.Struct(dict.fromkeys(keys, dtype_of(arguments[1]))) if keys else pl.Null()
    return _struct(annotation) if is_record(annotation) else _SCALARS[annotation]


@cache
def _struct(kind: type[BaseModel]) -> pl.Struct:
    return pl.Struct(_schema(kind, {}))


def keys_of(dtype: pl.DataType | None) -> list[str]:
    return [field.name for field in dtype.fields] if isinstance(dtype, pl.Struct) else []


def from_records(kind: type[BaseModel], records: Sequence[BaseModel]) -> pl.DataFrame:
    keys = {
        name: dict.fromkeys(key for record in records for key in getattr(record, name))
        for name in mappings_of(kind)
    }
    schema = _schema(kind, keys)
    if not records:
        return pl.DataFrame(schema=schema)
    keyless = {name for name in keys if not keys[name]}
    text = _lists_of(kind).dump_json(records, exclude={"__all__": keyless})
    return pl.read_json(BytesIO(text), schema=schema)


def conforming(kind: type[BaseModel], given: Mapping[str, pl.DataType]) -> list[pl.Expr]:
    """Select these to get the record's columns, in its order, with its types and defaults."""
    return _fields(kind, given, None)


def check(kind: type[BaseModel], frame: pl.DataFrame) -> pl.DataFrame:
    for name, field in fields_of(kind).items():
        may_lack = required(field.annotation) != field.annotation or name in mappings_of(kind)
        if not may_lack and frame[name].has_nulls():
            raise ValueError(f"{kind.__name__}.{name} needs a value in every row")
    return frame


def to_json(kind: type[BaseModel], frame: pl.DataFrame) -> bytes:
    """The rows as objects with commas between them, without the brackets of a list."""
    if not mappings_of(kind):
        buffer = BytesIO()
        frame.write_json(buffer)
        return bytes(buffer.getbuffer()[1:-1])
    members = [
        _mapping(name, dtype) if name in mappings_of(kind) else _member(pl.col(name))
        for name, dtype in frame.schema.items()
    ]
    rows = pl.concat_str(pl.lit("{"), pl.concat_str(members, separator=","), pl.lit("}"))
    text: bytes = frame.select(rows.str.join(",").cast(pl.Binary)).item()
    return text


def _member(value: pl.Expr) -> pl.Expr:
    return pl.struct(value).struct.json_encode().str.strip_prefix("{").str.strip_suffix("}")


def _mapping(name: str, dtype: pl.DataType) -> pl.Expr:
    values = [pl.col(name).struct[key] for key in keys_of(dtype)]
    entries = [pl.when(value.is_not_null()).then(_member(value)) for value in values]
    inside = pl.concat_str(entries or [pl.lit("")], separator=",", ignore_nulls=True)
    return pl.concat_str(pl.lit(f'"{name}":{{'), inside, pl.lit("}"))


def _schema(kind: type[BaseModel], keys: Mapping[str, Iterable[str]]) -> dict[str, pl.DataType]:
    return {
        name: dtype_of(field.annotation, tuple(keys.get(name, ())))
        for name, field in fields_of(kind).items()
    }


def _fields(
    kind: type[BaseModel], given: Mapping[str, Any], parent: pl.Expr | None
) -> list[pl.Expr]:
    if unknown := given.keys() - fields_of(kind).keys():
        raise ValueError(f"{kind.__name__} has no field {sorted(unknown)}")
    columns = []
    for name, field in fields_of(kind).items():
        if name in given:
            column = pl.col(name) if parent is None else parent.struct[name]
            columns.append(_conform(column, field.annotation, given[name]).alias(name))
            continue
        if field.is_required() and required(field.annotation) == field.annotation:
            raise ValueError(f"{kind.__name__}.{name} is missing")
        default = None if field.is_required() or field.default == {} else field.default
        columns.append(pl.lit(default, dtype_of(field.annotation)).alias(name))
    return columns


def _conform(column: pl.Expr, annotation: Any, given: Any) -> pl.Expr:
    annotation = required(annotation)
    keys = keys_of(given) if get_origin(annotation) is dict else []
    wanted = dtype_of(annotation, tuple(keys))
    if given == wanted:
        return column
    if isinstance(given, pl.Array):
        return _conform(column.arr.to_list(), annotation, pl.List(given.inner))
    if isinstance(given, pl.List):
        return column.list.eval(_conform(pl.element(), get_args(annotation)[0], given.inner))
    if not isinstance(given, pl.Struct):
        return column.cast(wanted)
    inner = given.to_schema()
    if keys:
        value = get_args(annotation)[1]
        return pl.struct(_conform(column.struct[k], value, inner[k]).alias(k) for k in keys)
    return pl.when(column.is_not_null()).then(pl.struct(_fields(annotation, inner, column)))


@cache
def _lists_of(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[kind])
