"""Claim work, keep its lease and record its end.

A job starts as one task. When it reaches a stage of parts, they take its place; when the last of
them is done, one task again stands for the rest of the job. Every transaction locks the job's row
before its tasks, and writes only while the claim's lease still stands.
"""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from blockmotif.schema.resources import Problem, Progress
from blockmotif.store import queue, usage
from blockmotif.store.ending import RESULT, add_document, end
from blockmotif.store.handle import Store
from blockmotif.store.submission import insert_job
from blockmotif.store.tables import DATASET, RUNNING, UNFINISHED, jobs, now, tasks


class LeaseLostError(Exception):
    """The job has ended, or the task has gone to another worker."""


@dataclass(frozen=True)
class Claim:
    job_id: str
    owner: str
    kind: str
    output_id: str
    stage: str
    part: int
    lease: str


def claim_next(
    store: Store, served: list[str] | None = None, *, short_only: bool = False
) -> Claim | None:
    """`served` lists owners in the order that the caller last claimed for them, and is kept so."""
    served = [] if served is None else served
    while job_id := next_job(store, served, short_only=short_only):
        if claim := claim_from(store, job_id):
            served[:] = [*(owner for owner in served if owner != claim.owner), claim.owner]
            return claim
    return None


def next_job(store: Store, served: list[str], *, short_only: bool) -> str | None:
    with store.database.read() as connection:
        return queue.next_job(connection, served, short_only=short_only)


def claim_from(store: Store, job_id: str) -> Claim | None:
    """The job's next task, if it has one that is queued."""
    with store.database.write() as connection:
        claim = _claim_from(connection, job_id)
        queue.refresh(connection, job_id)
    return claim


def renew(store: Store, claim: Claim, worked_ms: int, progress: Progress | None) -> int:
    """Add to the job's working time, and return the total."""
    turn_ms = 1000 * store.settings.short_job_seconds
    with _holding(store, claim) as connection:
        before: int = _read_job(connection, claim, "worked_ms").worked_ms
        _update_job(connection, claim, worked_ms=before + worked_ms, **dict(progress or {}))
        if (before + worked_ms) // turn_ms > before // turn_ms:
            queue.give_way(connection, claim.job_id)
    return before + worked_ms


def split(store: Store, claim: Claim, stage: str, label: str, count: int) -> None:
    """Replace what is left of the job by the parts of a stage."""
    # A stage that is cut short goes whole, so that it cannot later pass for done.
    replaced = tasks.c.stage.in_([claim.stage, stage])
    parts = [{"job_id": claim.job_id, "stage": stage, "part": part} for part in range(count)]
    with _holding(store, claim) as connection:
        connection.execute(tasks.delete().where(tasks.c.job_id == claim.job_id, replaced))
        connection.execute(tasks.insert(), parts)
        _update_job(connection, claim, stage=label, fraction=0)
        queue.refresh(connection, claim.job_id)


def finish_part(store: Store, claim: Claim, output: bytes, count: int) -> None:
    unfinished = sa.select(sa.func.count()).where(
        tasks.c.job_id == claim.job_id, tasks.c.status.in_(UNFINISHED)
    )
    with _holding(store, claim) as connection:
        connection.execute(_update_task(claim).values(status="done", lease=None, output=output))
        left = connection.execute(unfinished).scalar_one()
        _update_job(connection, claim, fraction=1 - left / count)
        if not left:
            connection.execute(tasks.insert(), {"job_id": claim.job_id, "stage": "", "part": 0})
            queue.refresh(connection, claim.job_id)


def is_done(store: Store, job_id: str, stage: str) -> bool:
    statuses = sa.select(tasks.c.status).distinct().filter_by(job_id=job_id, stage=stage)
    with store.database.read() as connection:
        return set(connection.scalars(statuses)) == {"done"}


def outputs(store: Store, job_id: str, stage: str) -> list[bytes]:
    """Of the stage's finished parts, in order."""
    query = (
        sa.select(tasks.c.output)
        .where(tasks.c.job_id == job_id, tasks.c.stage == stage, tasks.c.status == "done")
        .order_by(tasks.c.part)
    )
    with store.database.read() as connection:
        return list(connection.scalars(query))


def succeed(
    store: Store,
    claim: Claim,
    documents: Mapping[str, bytes],
    dataset: bytes | None = None,
    headline: str | None = None,
    file_bytes: Mapping[str, int] | None = None,
) -> None:
    """`dataset` describes the one that the job made, which appears along with its result.

    `file_bytes` is what lies under the job's id and the dataset's. Raises QuotaError.
    """
    sizes = Counter(file_bytes)
    needed = sizes.total() + sum(map(len, [*documents.values(), dataset or b""]))
    with _holding(store, claim) as connection:
        job = _read_job(connection, claim, "spec", "stored_bytes")
        if needed - job.stored_bytes > usage.room_in_bytes(connection, store.settings, claim.owner):
            raise usage.over_quota(store.settings)
        for name, content in documents.items():
            add_document(connection, claim.job_id, name, content)
        if headline:
            _update_job(connection, claim, headline=headline.replace("\0", ""))
        end(connection, claim.job_id, "succeeded", file_bytes=sizes[claim.job_id])
        if dataset is not None:
            _add_dataset(connection, claim, job.spec, dataset, sizes[claim.output_id])


def fail(store: Store, claim: Claim, problem: Problem) -> None:
    with _holding(store, claim) as connection:
        end(connection, claim.job_id, "failed", problem)


def hand_back(
    store: Store, claim: Claim, loss: Problem | None = None, *, waiting_for: str | None = None
) -> None:
    """Queue the task again. A loss counts against it, and the last allowed fails the job."""
    with _holding(store, claim) as connection:
        losses = connection.execute(sa.select(tasks.c.losses).filter_by(lease=claim.lease))
        lost = losses.scalar_one() + (loss is not None)
        if loss and lost >= store.settings.max_attempts:
            end(connection, claim.job_id, "failed", loss)
            return
        connection.execute(_update_task(claim).values(status="queued", lease=None, losses=lost))
        _update_job(connection, claim, attempts=jobs.c.attempts + 1)
        queue.refresh(connection, claim.job_id)
        if waiting_for:
            _update_job(connection, claim, stage=f"waiting for {waiting_for}")
            queue.back_off(connection, claim.job_id)


def heartbeats(store: Store) -> set[tuple[Claim, int]]:
    """Each claim that stands, with a number that rises while its worker lives."""
    # Given a join, SQLite would walk the jobs.
    of_job = (
        sa.select(column).where(jobs.c.id == tasks.c.job_id).scalar_subquery()
        for column in jobs.c["owner", "kind", "output_id"]
    )
    query = sa.select(tasks.c.job_id, *of_job, *tasks.c["stage", "part", "lease", "beats"])
    with store.database.read() as connection:
        return {(Claim(*row[:-1]), row.beats) for row in connection.execute(query.where(RUNNING))}


def _claim_from(connection: sa.Connection, job_id: str) -> Claim | None:
    job = connection.execute(
        sa.select(*jobs.c["owner", "kind", "output_id", "status"])
        .where(jobs.c.id == job_id)
        .with_for_update()
    ).first()
    task = connection.execute(
        sa.select(tasks.c.stage, tasks.c.part)
        .where(tasks.c.job_id == job_id, tasks.c.status == "queued")
        .order_by(tasks.c.part)
        .limit(1)
    ).first()
    if job is None or task is None:
        return None
    lease = secrets.token_hex(16)
    claim = Claim(job_id, job.owner, job.kind, job.output_id, task.stage, task.part, lease)
    connection.execute(
        tasks.update()
        .filter_by(job_id=job_id, stage=task.stage, part=task.part)
        .values(status="running", lease=claim.lease)
    )
    if job.status == "queued":
        _update_job(
            connection, claim, status="running", stage="running", attempts=1, started_at=now()
        )
    return claim


@contextmanager
def _holding(store: Store, claim: Claim) -> Iterator[sa.Connection]:
    with store.database.write() as connection:
        connection.execute(sa.select(jobs.c.id).where(jobs.c.id == claim.job_id).with_for_update())
        if not connection.execute(_update_task(claim).values(beats=tasks.c.beats + 1)).rowcount:
            raise LeaseLostError
        yield connection


def _update_task(claim: Claim) -> sa.Update:
    return tasks.update().where(tasks.c.lease == claim.lease)


def _update_job(connection: sa.Connection, claim: Claim, **values: object) -> None:
    connection.execute(jobs.update().where(jobs.c.id == claim.job_id).values(values))


def _read_job(connection: sa.Connection, claim: Claim, *names: str) -> Any:
    return connection.execute(sa.select(*jobs.c[names]).where(jobs.c.id == claim.job_id)).one()


def _add_dataset(
    connection: sa.Connection, claim: Claim, spec: Any, description: bytes, file_bytes: int
) -> None:
    size = file_bytes + len(description)
    row = {
        "id": claim.output_id,
        "output_id": claim.output_id,
        "owner": claim.owner,
        "kind": DATASET,
        "spec": {key: spec[key] for key in ("name", "tags") if key in spec},
        "status": "succeeded",
        "stage": "succeeded",
        "fraction": 1,
        "stored_bytes": size,
        **dict.fromkeys(["created_at", "started_at", "finished_at"], now()),
    }
    insert_job(connection, row)
    add_document(connection, claim.output_id, RESULT, description)
    usage.add(connection, claim.owner, stored=size)
