"""A long list of records, held as columns."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, get_args, overload

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from blockmotif.schema.base import Record

if TYPE_CHECKING:
    import polars as pl

Row = TypeVar("Row", bound=Record)


class Rows(Sequence[Row]):
    """In JSON a list of objects. A data frame has a column for each field, by its JSON name, and
    a struct for a nested record. Records are made only when they are asked for."""

    def __init__(self, kind: type[Row], frame: "pl.DataFrame") -> None:
        self.kind, self.frame = kind, frame

    def __len__(self) -> int:
        return len(self.frame)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return list(Rows(self.kind, self.frame[index]))
        return self.kind.model_validate(self.frame.row(range(len(self))[index], named=True))

    def __iter__(self) -> Iterator[Row]:
        return map(self.kind.model_validate, self.frame.iter_rows(named=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        (kind,) = get_args(source)
        listed = core_schema.list_schema(handler.generate_schema(kind))

        def hold(value: Any, as_list: core_schema.ValidatorFunctionWrapHandler) -> Any:
            if isinstance(value, Rows):
                return value
            return cls(kind, value) if hasattr(value, "iter_rows") else as_list(value)

        dump = core_schema.wrap_serializer_function_ser_schema(
            lambda rows, as_list: as_list(list(rows)), schema=listed
        )
        return core_schema.no_info_wrap_validator_function(hold, listed, serialization=dump)
