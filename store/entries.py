"""Find, list, cancel and delete an owner's jobs and datasets."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa

from blockmotif.schema.errors import InputError
from blockmotif.schema.resources import Status
from blockmotif.store import garbage, tables, usage
from blockmotif.store.compression import expand
from blockmotif.store.ending import RESULT, TABLES, end, read_document, unfinished_readers
from blockmotif.store.errors import ConflictError, NotFoundError, UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.tables import DATASET, UNFINISHED, documents, inputs, jobs

Noun = Literal["job", "dataset"]

_ID = "[0-9a-f]{32}"
_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


@dataclass(frozen=True)
class Entry:
    """A job or a dataset. A dataset's `spec` is the options that it was uploaded with."""

    id: str
    owner: str
    kind: str
    spec: dict[str, Any]
    status: Status
    stage: str
    fraction: float
    error: dict[str, Any] | None
    attempts: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    name: str | None
    headline: str | None
    files: str | None
    file_count: int
    stored_bytes: int
    datasets: dict[str, str | None]

    @property
    def tags(self) -> list[str]:
        return list(self.spec.get("tags", []))

    @property
    def ended(self) -> bool:
        return self.status not in UNFINISHED


ENTRIES = sa.select(*(jobs.c[field.name] for field in fields(Entry)))


def find(
    connection: sa.Connection, owner: str, noun: Noun, entry_id: str, *, lock: bool = False
) -> Entry:
    query = _owned(owner, noun).where(jobs.c.id == entry_id)
    if re.fullmatch(_ID, entry_id) and (
        row := connection.execute(query.with_for_update() if lock else query).first()
    ):
        return Entry(*row)
    raise NotFoundError(f"There is no {noun} {entry_id[:100]!r}. GET /v1/{noun}s lists yours.")


def get(store: Store, owner: str, noun: Noun, entry_id: str) -> Entry:
    with store.database.read() as connection:
        return find(connection, owner, noun, entry_id)


def list_page(
    store: Store,
    owner: str,
    noun: Noun,
    *,
    status: Status | None = None,
    kind: str | None = None,
    tags: Sequence[str] = (),
    dataset: str | None = None,
    search: str | None = None,
    created_after: datetime | None = None,
    created_before: datetime | None = None,
    page_size: int = 100,
    page_token: str | None = None,
) -> tuple[list[Entry], str | None]:
    """The newest first, with the next page's token. An entry must pass every filter."""
    query = _owned(owner, noun).order_by(jobs.c.created_at.desc(), jobs.c.id.desc())
    if status:
        query = query.where(jobs.c.status == status)
    if kind:
        query = query.where(jobs.c.kind == kind)
    for tag in tags:
        query = query.where(_has(tables.tags.c.tag, tag))
    if dataset:
        query = query.where(_has(inputs.c.dataset_id, dataset))
    for word in (search or "").split():
        query = query.where(_mentions(word))
    if created_after:
        query = query.where(jobs.c.created_at >= created_after)
    if created_before:
        query = query.where(jobs.c.created_at < created_before)
    if page_token:
        query = query.where(sa.tuple_(jobs.c.created_at, jobs.c.id) < _place_of(page_token))
    with store.database.read() as connection:
        found = [Entry(*row) for row in connection.execute(query.limit(page_size + 1))]
    if len(found) <= page_size:
        return found, None
    last = found[page_size - 1]
    return found[:page_size], f"{(last.created_at - _EPOCH) // _TICK}-{last.id}"


def cancel(store: Store, owner: str, noun: Noun, entry_id: str) -> Entry:
    """What has already ended keeps its outcome."""

    def cancel() -> Entry:
        with store.database.write() as connection:
            end(connection, find(connection, owner, noun, entry_id).id, "cancelled")
            return find(connection, owner, noun, entry_id)

    return store.database.even_when_full(cancel)


def delete(store: Store, owner: str, noun: Noun, entry_id: str) -> None:
    """Unfinished work is cancelled first."""

    def delete() -> None:
        with store.database.write() as connection:
            find(connection, owner, noun, entry_id, lock=True)
            if readers := unfinished_readers(connection, entry_id):
                raise ConflictError(
                    f"Dataset {entry_id} is in use by {len(readers):,} unfinished job(s) or "
                    f"dataset(s), such as {readers[0]}. Wait for them, or cancel them first."
                )
            end(connection, entry_id, "cancelled")
            freed = find(connection, owner, noun, entry_id).stored_bytes
            connection.execute(jobs.delete().where(jobs.c.id == entry_id))
            garbage.condemn(connection, entry_id)
            usage.add(connection, owner, stored=-freed)
            if store.database.sqlite:
                store.database.sqlite.count_deletion(connection)

    store.database.even_when_full(delete)
    with suppress(UnavailableError):  # it is scheduled
        garbage.erase(store, {entry_id})


def result(store: Store, entry: Entry) -> bytes:
    """A job's result or its outline, or a dataset's description, as JSON."""
    return _read(store, entry, RESULT)


def table_names(store: Store, entry: Entry) -> list[str]:
    """The tables that a job stored beside its result."""
    query = sa.select(documents.c.name).where(documents.c.job_id == entry.id)
    with store.database.read() as connection:
        names = sorted(connection.scalars(query))
    return [name.removeprefix(TABLES) for name in names if name.startswith(TABLES)]


def table(store: Store, entry: Entry, name: str) -> bytes | Path:
    """One of those tables, as Parquet. Of a long one the database has only the file's key."""
    stored = _read(store, entry, TABLES + name)
    return stored if stored.startswith(b"PAR1") else store.files(entry.id).path(stored.decode())


def unfinished_among(store: Store, ids: Collection[str]) -> set[str]:
    query = sa.select(jobs.c.id, jobs.c.status).where(jobs.c.id.in_(ids))
    with store.database.read() as connection:
        return {row.id for row in connection.execute(query) if row.status in UNFINISHED}


def with_files_among(store: Store, ids: Collection[str]) -> set[str]:
    """The jobs and datasets that exist, and the datasets that an unfinished job is making."""
    unfinished = jobs.c.status.in_(UNFINISHED)
    existing = sa.select(jobs.c.id).where(unfinished | (jobs.c.status == "succeeded"))
    listed, found = list(ids), set[str]()
    with store.database.read() as connection:
        for start in range(0, len(listed), 500):
            found.update(
                connection.scalars(existing.where(jobs.c.id.in_(listed[start : start + 500])))
            )
        if len(found) < len(listed):
            found.update(connection.scalars(sa.select(jobs.c.output_id).where(unfinished)))
    return found.intersection(ids)


def count_by_status(store: Store) -> dict[tuple[str, str], int]:
    """Of all owners, by kind and status."""
    keys = (jobs.c.kind, jobs.c.status)
    with store.database.read() as connection:
        rows = connection.execute(sa.select(*keys, sa.func.count()).group_by(*keys))
        return {(kind, status): count for kind, status, count in rows}


def _owned(owner: str, noun: Noun) -> sa.Select[*tuple[Any, ...]]:
    of_noun = jobs.c.kind == DATASET if noun == "dataset" else jobs.c.kind != DATASET
    return ENTRIES.where(jobs.c.owner == owner, of_noun)


def _has(column: sa.ColumnClause[str], value: str) -> sa.Exists:
    assert column.table is not None
    return sa.exists().where(column.table.c.job_id == jobs.c.id, column == value)


def _mentions(word: str) -> sa.ColumnElement[bool]:
    """In its own name, headline or files, or in those of a dataset that it reads."""

    def shows(entry: sa.FromClause) -> sa.ColumnElement[bool]:
        shown = entry.c["name", "headline", "files"]
        return sa.or_(*(column.icontains(word, autoescape=True) for column in shown))

    read = jobs.alias()
    return shows(jobs) | sa.exists().where(
        inputs.c.job_id == jobs.c.id, inputs.c.dataset_id == read.c.id, shows(read)
    )


def _place_of(page_token: str) -> tuple[datetime, str]:
    if not (place := re.fullmatch(f"([0-9]{{1,17}})-({_ID})", page_token)):
        raise InputError("page_token is not one of ours. Give a page's next_page_token as it is.")
    return _EPOCH + int(place[1]) * _TICK, place[2]


def _read(store: Store, entry: Entry, name: str) -> bytes:
    if entry.status != "succeeded":
        advice = (entry.error or {}).get("detail", "" if entry.ended else "Wait for it to end.")
        raise ConflictError(
            f"{entry.id} has no result: its status is {entry.status}. {advice}".strip()
        )
    with store.database.read() as connection:
        content = read_document(connection, entry.id, name)
    if content is None:
        raise NotFoundError(f"{entry.id} has no {name!r}.")
    return expand(content)
