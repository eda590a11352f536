"""What a record's annotations say about its fields."""

from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo


def required(annotation: Any) -> Any:
    """The type without its `| None`."""
    if get_origin(annotation) in (Union, UnionType, Annotated):
        return required(next(each for each in get_args(annotation) if each is not NoneType))
    return annotation


def is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


@cache
def fields_of(kind: type[BaseModel]) -> dict[str, FieldInfo]:
    """By their names in JSON."""
    return {field.alias or name: field for name, field in kind.model_fields.items()}


@cache
def mappings_of(kind: type[BaseModel]) -> list[str]:
    return [name for name, field in fields_of(kind).items() if get_origin(field.annotation) is dict]
