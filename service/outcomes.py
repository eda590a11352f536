"""A stored result, opened in a renderer's process. Its long lists and tables stay in their files.

A result never changes, so it is cached. The route checks that it still exists, and whose it is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import polars as pl
from pydantic import TypeAdapter

from blockmotif.core.context import Outcome
from blockmotif.schema.jobs import JobResult
from blockmotif.schema.outline import Outline
from blockmotif.store import entries
from blockmotif.store.entries import Entry
from blockmotif.store.handle import Store


def open_outcome(store: Store, owner: str, job_id: str) -> Outcome[Any]:
    result, outline, tables = _read(store, owner, job_id)
    if outline:
        files, rows = store.files(job_id), outline.rows
        result = outline.filled(result, lambda place: files.path(rows[place].file))
    return Outcome(result, tables)


@dataclass(frozen=True, eq=False)
class _Tables(Mapping[str, pl.LazyFrame]):
    store: Store
    entry: Entry
    names: Sequence[str]

    def __getitem__(self, name: str) -> pl.LazyFrame:
        if name not in self.names:
            raise KeyError(name)
        parquet = entries.table(self.store, self.entry, name)
        return pl.scan_parquet(parquet, glob=False, hive_partitioning=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


@lru_cache(maxsize=2)
def _read(store: Store, owner: str, job_id: str) -> tuple[JobResult, Outline | None, _Tables]:
    entry = entries.get(store, owner, "job", job_id)
    stored, results = entries.result(store, entry), _results()
    outline = Outline.within(stored)
    result = results.validate_python(outline.outline) if outline else results.validate_json(stored)
    return result, outline, _Tables(store, entry, entries.table_names(store, entry))


@cache
def _results() -> TypeAdapter[JobResult]:
    return TypeAdapter(JobResult)
