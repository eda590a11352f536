"""Claim work, keep its lease and record its end.

A job starts as one task. When it reaches a stage of parts, they take its place; when the last of
them is done, one task again stands for the rest of the job. Every transaction locks the job's row
before its tasks, and writes only while the claim's lease still stands.
"""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sa

from blockmotif.schema.resources import Problem, Progress
from blockmotif.store.ending import RESULT, add_document, end
from blockmotif.store.handle import Store
from blockmotif.store.submission import insert_job
from blockmotif.store.tables import DATASET, UNFINISHED, inputs, jobs, now, tasks


class LeaseLostError(Exception):
    """The job has ended, or the task has gone to another worker."""


@dataclass(frozen=True)
class Claim:
    job_id: str
    kind: str
    output_id: str
    stage: str
    part: int
    lease: str


def _has_task(status: str) -> sa.Exists:
    return sa.exists().where(tasks.c.job_id == jobs.c.id, tasks.c.status == status)


_dataset = jobs.alias("dataset")
_QUANTUM = sa.bindparam("quantum", type_=sa.BigInteger)
_READY = sa.select(jobs.c.id).where(
    jobs.c.status.in_(UNFINISHED),
    _has_task("queued"),
    ~sa.exists().where(
        inputs.c.job_id == jobs.c.id,
        inputs.c.dataset_id == _dataset.c.id,
        _dataset.c.status != "succeeded",
    ),
)
# First come, first served, except that long jobs take turns and give way to new ones.
_NEXT = _READY.order_by(jobs.c.worked_ms // _QUANTUM, jobs.c.created_at).limit(1)
# The newest first, or a short job would wait while each long one ahead of it proves to be long.
_NEXT_SHORT = (
    _READY.where(jobs.c.worked_ms < _QUANTUM, ~_has_task("running"))
    .order_by(jobs.c.created_at.desc())
    .limit(1)
)


def next_job(store: Store, *, short_only: bool) -> str | None:
    query = _NEXT_SHORT if short_only else _NEXT
    quantum = max(1, int(store.settings.short_job_seconds * 1000))
    with store.database.read() as connection:
        job_id: str | None = connection.scalar(query, {"quantum": quantum})
    return job_id


def claim_next(store: Store, *, short_only: bool = False) -> Claim | None:
    while job_id := next_job(store, short_only=short_only):
        with store.database.write() as connection:
            if claim := _claim_from(connection, job_id):
                return claim
    return None


def renew(store: Store, claim: Claim, worked_ms: int, progress: Progress | None) -> int:
    """Add to the job's working time, and return the total."""
    with _holding(store, claim) as connection:
        total: int = connection.execute(
            jobs.update()
            .where(jobs.c.id == claim.job_id)
            .values(worked_ms=jobs.c.worked_ms + worked_ms, **dict(progress or {}))
            .returning(jobs.c.worked_ms)
        ).scalar_one()
    return total


def split(store: Store, claim: Claim, stage: str, label: str, count: int) -> None:
    """Replace what is left of the job by the parts of a stage."""
    # A stage that is cut short goes whole, so that it cannot later pass for done.
    replaced = tasks.c.stage.in_([claim.stage, stage])
    parts = [{"job_id": claim.job_id, "stage": stage, "part": part} for part in range(count)]
    with _holding(store, claim) as connection:
        connection.execute(tasks.delete().where(tasks.c.job_id == claim.job_id, replaced))
        connection.execute(tasks.insert(), parts)
        _update_job(connection, claim, stage=label, fraction=0)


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
) -> None:
    """`dataset` describes the one that the job made, which appears along with its result."""
    with _holding(store, claim) as connection:
        for name, content in documents.items():
            add_document(connection, claim.job_id, name, content)
        if dataset is not None:
            _add_dataset(connection, claim, dataset)
        if headline:
            _update_job(connection, claim, headline=headline.replace("\0", ""))
        end(connection, claim.job_id, "succeeded")


def fail(store: Store, claim: Claim, problem: Problem) -> None:
    with _holding(store, claim) as connection:
        end(connection, claim.job_id, "failed", problem)


def hand_back(store: Store, claim: Claim, loss: Problem | None = None) -> None:
    """Queue the task again. A loss counts against it, and the last allowed fails the job."""
    with _holding(store, claim) as connection:
        losses = connection.execute(
            _update_task(claim)
            .values(status="queued", lease=None, losses=tasks.c.losses + int(loss is not None))
            .returning(tasks.c.losses)
        ).scalar_one()
        if loss and losses >= store.settings.max_attempts:
            end(connection, claim.job_id, "failed", loss)
        else:
            _update_job(connection, claim, attempts=jobs.c.attempts + 1)


def heartbeats(store: Store) -> set[tuple[Claim, int]]:
    """Each claim that stands, with a number that rises while its worker lives."""
    query = (
        sa.select(
            jobs.c.id, jobs.c.kind, jobs.c.output_id, *tasks.c["stage", "part", "lease", "beats"]
        )
        .join(tasks)
        .where(tasks.c.lease.is_not(None))
    )
    with store.database.read() as connection:
        return {(Claim(*row[:-1]), row.beats) for row in connection.execute(query)}


def _claim_from(connection: sa.Connection, job_id: str) -> Claim | None:
    job = connection.execute(
        sa.select(*jobs.c["kind", "output_id", "status"])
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
    claim = Claim(job_id, job.kind, job.output_id, task.stage, task.part, secrets.token_hex(16))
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


def _add_dataset(connection: sa.Connection, claim: Claim, description: bytes) -> None:
    maker = connection.execute(jobs.select().where(jobs.c.id == claim.job_id)).one()
    row = {
        "id": claim.output_id,
        "output_id": claim.output_id,
        "owner": maker.owner,
        "kind": DATASET,
        "spec": {key: maker.spec[key] for key in ("name", "tags") if key in maker.spec},
        "status": "succeeded",
        "stage": "succeeded",
        "fraction": 1,
        **dict.fromkeys(["created_at", "started_at", "finished_at"], now()),
    }
    insert_job(connection, row)
    add_document(connection, claim.output_id, RESULT, description)
