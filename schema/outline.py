"""A large result in pieces: an outline in JSON, and a Parquet file for each long list."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial, reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from blockmotif.schema.base import Record
from blockmotif.schema.rows import Row, Rows

if TYPE_CHECKING:
    import polars as pl

MEDIA_TYPE = "application/vnd.blockmotif.outline+json"
ROWS_AT_ONCE = 32_768
"""In a row group of Parquet, and in a piece of JSON."""

Model = TypeVar("Model", bound=BaseModel)


class RowsFile(Record):
    file: str
    length: int


class Outline(Record):
    outline: dict[str, Any]
    """The result, with the lists that `rows` names left empty."""
    rows: dict[str, RowsFile]
    """By the list's place in the result, such as `cells` or `sweep.findings`."""

    @classmethod
    def of(cls, result: BaseModel, files: Mapping[str, RowsFile]) -> Self:
        emptied = _replaced(result, {place: [] for place in files})
        return cls(outline=emptied.model_dump(mode="json"), rows=dict(files))

    @classmethod
    def within(cls, stored: bytes) -> Self | None:
        """None if the stored result is whole."""
        return cls.model_validate_json(stored) if stored.startswith(b'{"outline":') else None

    def filled(self, emptied: Model, parquet: Callable[[str], Path | bytes]) -> Model:
        """`parquet` is asked for a list's file, by its place, whenever the list is read."""
        kinds = {place: rows.kind for place, rows in rows_in(emptied)}
        lists = {
            place: _StoredRows(kinds[place], stored.length, partial(parquet, place))
            for place, stored in self.rows.items()
        }
        return _replaced(emptied, lists)


class _StoredRows(Rows[Row]):
    def __init__(self, kind: type[Row], length: int, parquet: Callable[[], Path | bytes]) -> None:
        self.kind, self._length, self._records, self._parquet = kind, length, None, parquet

    @cached_property
    def frame(self) -> "pl.DataFrame":
        return self.lazy().collect()

    def lazy(self) -> "pl.LazyFrame":
        import polars as pl

        from blockmotif.schema import frames

        if "frame" in vars(self):
            return self.frame.lazy()
        stored = pl.scan_parquet(self._parquet(), glob=False, hive_partitioning=False)
        return stored.select(frames.conforming(self.kind, stored.collect_schema()))


def rows_in(record: BaseModel, parent: str = "") -> Iterator[tuple[str, Rows[Any]]]:
    """Those that are held as columns, or are empty, by their places."""
    for name, value in record:
        if isinstance(value, Rows) and (value.has_columns or not value):
            yield parent + name, value
        elif isinstance(value, BaseModel):
            yield from rows_in(value, f"{parent}{name}.")


def json_pieces(result: BaseModel) -> Iterator[bytes]:
    """The result's JSON, made without a record for each row or the whole text in memory."""
    lists = {place: rows for place, rows in rows_in(result) if rows}
    outline = _replaced(result, {place: [] for place in lists}).model_dump(mode="json")
    mark = uuid.uuid4().hex
    for place in lists:
        *parents, name = place.split(".")
        reduce(getitem, parents, outline)[name] = [mark]
    first, *between = to_json(outline, inf_nan_mode="null").split(to_json(mark))
    yield first
    for rows, after in zip(lists.values(), between, strict=True):
        from blockmotif.schema import frames

        for start in range(0, len(rows), ROWS_AT_ONCE):
            yield b"," if start else b""
            yield frames.to_json(rows.kind, rows.lazy().slice(start, ROWS_AT_ONCE).collect())
        yield after


def _replaced(record: Model, values: Mapping[str, object]) -> Model:
    for place, value in values.items():
        name, _, inner = place.partition(".")
        new = _replaced(getattr(record, name), {inner: value}) if inner else value
        record = record.model_copy(update={name: new})
    return record
