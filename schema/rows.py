"""A long list of records, held as columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, get_args, overload

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from blockmotif.schema.base import Record
from blockmotif.schema.fields import fields_of, mappings_of

if TYPE_CHECKING:
    import polars as pl

Row = TypeVar("Row", bound=Record)

_MOST_RECORDS_KEPT = 20_000


class Rows(Sequence[Row]):
    """In JSON a list of objects, and in Python a read-only list of records or a data frame.

    It is made from either, and makes the other when that is asked for. A given frame may lack
    optional fields, at any depth, and have narrower types.
    """

    def __init__(self, kind: type[Row], source: "list[Row] | pl.DataFrame") -> None:
        self.kind = kind
        self._length = len(source)
        self._records = source if isinstance(source, list) else None
        if not isinstance(source, list):
            from blockmotif.schema import frames

            columns = frames.conforming(kind, source.schema)
            self.frame = frames.check(kind, source.with_columns(columns)[list(fields_of(kind))])

    @cached_property
    def frame(self) -> "pl.DataFrame":
        """A column for each field, by its JSON name, with structs for nested records."""
        from blockmotif.schema import frames

        return frames.from_records(self.kind, self._records or [])

    @property
    def has_columns(self) -> bool:
        """Whether the frame can be had without going through records."""
        return self._records is None or "frame" in vars(self)

    def lazy(self) -> "pl.LazyFrame":
        """The frame, of which a stored result reads only what a query needs."""
        return self.frame.lazy()

    def entry(self, mapping: str, key: str) -> "pl.Expr":
        """The column of one key of a mapping, null in the rows that lack it."""
        import polars as pl

        from blockmotif.schema import frames

        if key in frames.keys_of(self.lazy().collect_schema()[mapping]):
            return pl.col(mapping).struct[key]
        value = get_args(fields_of(self.kind)[mapping].annotation)[1]
        return pl.repeat(None, pl.len(), dtype=frames.dtype_of(value)).alias(key)

    def records(self, frame: "pl.DataFrame") -> Iterator[Row]:
        """The records of some of the frame's rows, such as those that a filter kept."""
        for row in frame.iter_rows(named=True):
            for name in mappings_of(self.kind):
                row[name] = {k: v for k, v in (row[name] or {}).items() if v is not None}
            yield self.kind.model_validate(row)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if self._records is not None:
            return self._records[index]
        if isinstance(index, slice):
            return list(self.records(self.frame[list(range(len(self))[index])]))
        return next(self.records(self.frame.slice(range(len(self))[index], 1)))

    def __iter__(self) -> Iterator[Row]:
        if self._records is None and len(self) <= _MOST_RECORDS_KEPT:
            self._records = list(self.records(self.frame))
        return self.records(self.frame) if self._records is None else iter(self._records)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rows | list):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __add__(self, other: Sequence[Row]) -> list[Row]:
        return [*self, *other]

    def __radd__(self, other: Sequence[Row]) -> list[Row]:
        return [*other, *self]

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.kind, self.frame if self._records is None else self._records)

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 20 else f"<{len(self):,} of {self.kind.__name__}>"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        (kind,) = get_args(source)
        listed = core_schema.list_schema(handler.generate_schema(kind))

        def hold(value: Any, as_list: core_schema.ValidatorFunctionWrapHandler) -> Any:
            if isinstance(value, Rows):
                return value
            return cls(kind, value if hasattr(value, "iter_rows") else as_list(value))

        dump = core_schema.wrap_serializer_function_ser_schema(
            lambda rows, as_list: as_list(list(rows)), schema=listed
        )
        return core_schema.json_or_python_schema(
            core_schema.no_info_after_validator_function(lambda rows: cls(kind, rows), listed),
            core_schema.no_info_wrap_validator_function(hold, listed),
            serialization=dump,
        )
