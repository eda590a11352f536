"""Accept jobs and uploads. Once these functions return, the work will reach an outcome."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from blockmotif.schema.analysis import JobSpecBase
from blockmotif.schema.datasets import DatasetDescription, Upload
from blockmotif.schema.errors import InputError
from blockmotif.schema.references import check_references
from blockmotif.store import entries, garbage, scratch, usage
from blockmotif.store.ending import REQUEST, add_document, input_problem
from blockmotif.store.entries import ENTRIES, Entry
from blockmotif.store.errors import (
    ConflictError,
    KeyReusedError,
    NotFoundError,
    QueueFullError,
    QuotaError,
)
from blockmotif.store.files import UPLOADS
from blockmotif.store.handle import Store
from blockmotif.store.tables import DATASET, inputs, jobs, queue, tags, tasks

_REFUSALS = (ConflictError, InputError, KeyReusedError, NotFoundError, QueueFullError, QuotaError)
_LISTED_FILES = 100
_ABANDONED_SECONDS = 24 * 3600


def new_id() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class _Request:
    owner: str
    idempotency_key: str | None
    fingerprint: str


def submit_job(
    store: Store, owner: str, spec: JobSpecBase, idempotency_key: str | None = None
) -> Entry:
    # Only what was sent is kept, as a later version may have more fields.
    sent = spec.model_dump(mode="json", include={"kind"}) | spec.model_dump(
        mode="json", exclude_unset=True
    )
    request = _Request(owner, idempotency_key, _fingerprint(sent))
    if earlier := _replay(store, request):
        return earlier
    datasets = [
        entries.get(store, owner, "dataset", dataset_id)
        for dataset_id in {selection.dataset for selection, _ in spec.inputs()}
    ]
    read = [dataset for dataset in datasets if dataset.status == "succeeded"]
    check_references(spec, {dataset.id: describe(store, dataset) for dataset in read})
    fields = sent | {"seed": secrets.randbits(32) if spec.seed is None else spec.seed}
    row = {"id": new_id(), "output_id": new_id(), "kind": fields["kind"], "spec": fields}
    return _accept(store, request, row, json.dumps(fields), datasets)


def describe(store: Store, dataset: Entry) -> DatasetDescription:
    return DatasetDescription.model_validate_json(entries.result(store, dataset))


class Draft:
    """A dataset whose files are still arriving."""

    def __init__(self, store: Store) -> None:
        self.id = new_id()
        self.folder = scratch.new_path(store.settings)
        """Where to write each file before it is added."""
        self.offered = False
        self._store = store

    def add(self, path: Path) -> str:
        """Store a whole file durably, and return its key. Threads may add side by side."""
        key = f"{UPLOADS}/{path.name}"
        self._store.files(self.id).put(key, path)
        path.unlink()
        return key

    def submit(self, owner: str, upload: Upload, idempotency_key: str | None = None) -> Entry:
        contents = upload.model_dump(
            mode="json",
            exclude_defaults=True,
            exclude={"graphs": {"__all__": {"key"}}, "nodes": {"key"}, "subjects": {"key"}},
        )
        request = _Request(owner, idempotency_key, _fingerprint(contents))
        if earlier := _replay(self._store, request):
            return earlier
        base = upload.options.extends
        datasets = [entries.get(self._store, owner, "dataset", base)] if base else []
        options = upload.options.model_dump(mode="json", exclude_unset=True)
        files = [file for file in (*upload.graphs, upload.nodes, upload.subjects) if file]
        row = {
            "id": self.id,
            "output_id": self.id,
            "kind": DATASET,
            "spec": options,
            "files": "\n".join(file.name for file in files[:_LISTED_FILES]),
            "file_count": len(files),
            "stored_bytes": sum(file.size for file in files),
        }
        # From here a lost connection may hide a commit, so only the database knows what to keep.
        self.offered = True
        try:
            entry = _accept(self._store, request, row, upload.model_dump_json(), datasets)
        except _REFUSALS:
            self.offered = False
            raise
        self.offered = entry.id == self.id
        return entry


@contextmanager
def draft_dataset(store: Store) -> Iterator[Draft]:
    """Whatever is not submitted is removed: on leaving, or after a crash, a day later."""
    draft = Draft(store)
    with store.database.write() as connection:
        garbage.schedule(connection, draft.id, after_seconds=_ABANDONED_SECONDS)
    try:
        with scratch.holding(draft.folder):
            yield draft
    finally:
        if not draft.offered:
            with suppress(OSError):
                store.storage.remove(draft.id)


def room_for_upload(store: Store, owner: str, idempotency_key: str | None) -> int:
    """In bytes. A retry is not kept, so what its first try stored does not count against it."""
    with store.database.read() as connection:
        first = sa.select(jobs.c.id).filter_by(owner=owner, idempotency_key=idempotency_key)
        if idempotency_key and connection.scalar(first):
            return store.settings.max_stored_bytes
        return usage.room_in_bytes(connection, store.settings, owner)


def insert_job(connection: sa.Connection, row: dict[str, Any]) -> None:
    connection.execute(jobs.insert(), row | {"name": row["spec"].get("name")})
    if names := set(row["spec"].get("tags", [])):
        connection.execute(tags.insert(), [{"job_id": row["id"], "tag": name} for name in names])


def _accept(
    store: Store, request: _Request, row: dict[str, Any], document: str, datasets: list[Entry]
) -> Entry:
    with store.database.write() as connection:
        store.database.lock(connection, f"owner {request.owner}")
        if earlier := _earlier(connection, request):
            return earlier
        waiting = _hold_inputs(connection, datasets)
        if row["kind"] == DATASET and not garbage.reprieve(connection, row["id"]):
            raise ConflictError("The upload took too long, and was given up. Send it again.")
        size = row.get("stored_bytes", 0) + len(document.encode())
        state = {
            "status": "queued",
            "stage": "waiting for a dataset" if waiting else "queued",
            "datasets": {dataset.id: dataset.name for dataset in datasets},
            "webhook_url": row["spec"].get("webhook"),
            "stored_bytes": size,
        }
        insert_job(connection, row | vars(request) | state)
        add_document(connection, row["id"], REQUEST, document.encode())
        for dataset in datasets:
            connection.execute(inputs.insert(), {"job_id": row["id"], "dataset_id": dataset.id})
        connection.execute(tasks.insert(), {"job_id": row["id"], "stage": "", "part": 0})
        place = {"job_id": row["id"], "owner": request.owner, "ready": not waiting}
        connection.execute(queue.insert(), place)
        entry = Entry(*connection.execute(ENTRIES.where(jobs.c.id == row["id"])).one())
        usage.admit(connection, store.settings, request.owner, size)
    store.broker.call_workers()
    return entry


def _fingerprint(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _replay(store: Store, request: _Request) -> Entry | None:
    """A retry gets its first answer, whatever has become of its datasets since."""
    with store.database.read() as connection:
        return _earlier(connection, request)


def _earlier(connection: sa.Connection, request: _Request) -> Entry | None:
    if request.idempotency_key is None:
        return None
    row = connection.execute(
        ENTRIES.add_columns(jobs.c.fingerprint).where(
            jobs.c.owner == request.owner, jobs.c.idempotency_key == request.idempotency_key
        )
    ).first()
    if row and row.fingerprint != request.fingerprint:
        raise KeyReusedError(
            f"This Idempotency-Key was used for a different request, which made {row.id}. "
            "Use a new key for each new request."
        )
    return Entry(*row[:-1]) if row else None


def _hold_inputs(connection: sa.Connection, datasets: list[Entry]) -> bool:
    """Keep them from ending or being deleted until the job is in. Is any still being read?"""
    held = [
        entries.find(connection, dataset.owner, "dataset", dataset.id, lock=True)
        for dataset in sorted(datasets, key=lambda dataset: dataset.created_at)
    ]
    for dataset in held:
        if dataset.ended and dataset.status != "succeeded":
            raise InputError(input_problem(dataset.id, (dataset.error or {}).get("detail")).detail)
    return not all(dataset.ended for dataset in held)
