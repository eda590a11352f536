"""The one way in which a job gets its outcome."""

import sqlalchemy as sa

from blockmotif.schema.resources import Problem, Status
from blockmotif.store import garbage, queue, tables, usage
from blockmotif.store.files import UPLOADS
from blockmotif.store.tables import DATASET, UNFINISHED, documents, inputs, jobs, now, tasks

REQUEST, RESULT, TABLES = "request", "result", "tables/"
"""The names of a job's documents."""


def end(
    connection: sa.Connection,
    job_id: str,
    status: Status,
    error: Problem | None = None,
    file_bytes: int = 0,
) -> None:
    """Does nothing to a job that has already ended."""
    if changes := _end(connection, job_id, status, error, file_bytes):
        grown = sum(size for _, size in changes)
        usage.add(connection, changes[0][0], unfinished=-len(changes), stored=grown)


def _end(
    connection: sa.Connection, job_id: str, status: Status, error: Problem | None, file_bytes: int
) -> list[tuple[str, int]]:
    """For each job that it ends, the owner and the change in stored bytes."""
    job = connection.execute(
        sa.select(*jobs.c["owner", "kind", "output_id", "status", "stored_bytes", "webhook_url"])
        .where(jobs.c.id == job_id)
        .with_for_update()
    ).first()
    if job is None or job.status not in UNFINISHED:
        return []
    sizes = sa.select(sa.func.length(documents.c.content)).filter_by(job_id=job_id)
    stored_bytes = file_bytes + sum(connection.scalars(sizes))
    connection.execute(
        jobs.update()
        .where(jobs.c.id == job_id)
        .values(
            status=status,
            stage=status,
            fraction=1 if status == "succeeded" else jobs.c.fraction,
            error=error and error.model_dump(),
            finished_at=now(),
            stored_bytes=stored_bytes,
            webhook_due_at=now() if job.webhook_url else None,
        )
    )
    for table in (tasks, tables.queue):
        connection.execute(table.delete().where(table.c.job_id == job_id))
    changes = [(job.owner, stored_bytes - job.stored_bytes)]
    if status != "succeeded":
        for folder in {job_id, job.output_id}:
            garbage.condemn(connection, folder)
        problem = input_problem(job_id, error.detail if error else None)
        for reader in unfinished_readers(connection, job_id):
            changes += _end(connection, reader, "failed", problem, 0)
    elif job.kind == DATASET:
        garbage.schedule(connection, f"{job_id}/{UPLOADS}")
        queue.refresh_readers(connection, job_id)
    return changes


def input_problem(dataset_id: str, cause: str | None) -> Problem:
    detail = f"Dataset {dataset_id} could not be read. {cause or 'It was cancelled.'}"
    return Problem(title="Dataset not read", status=422, detail=detail)


def unfinished_readers(connection: sa.Connection, dataset_id: str) -> list[str]:
    readers = (
        sa.select(jobs.c.id)
        .join(inputs)
        .where(inputs.c.dataset_id == dataset_id, jobs.c.status.in_(UNFINISHED))
        .order_by(jobs.c.created_at)
    )
    return list(connection.scalars(readers))


def add_document(connection: sa.Connection, job_id: str, name: str, content: bytes) -> None:
    connection.execute(documents.insert(), {"job_id": job_id, "name": name, "content": content})


def read_document(connection: sa.Connection, job_id: str, name: str) -> bytes | None:
    query = sa.select(documents.c.content).filter_by(job_id=job_id, name=name)
    content: bytes | None = connection.scalar(query)
    return content
