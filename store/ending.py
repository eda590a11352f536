"""The one way in which a job gets its outcome."""

import sqlalchemy as sa

from blockmotif.schema.resources import Problem, Status
from blockmotif.store import garbage
from blockmotif.store.tables import DATASET, UNFINISHED, documents, inputs, jobs, now, tasks

REQUEST, RESULT, TABLES = "request", "result", "tables/"
"""The names of a job's documents."""
UPLOADS = "uploads"
"""Where a dataset keeps its files as they came, until they have been read."""


def end(
    connection: sa.Connection, job_id: str, status: Status, error: Problem | None = None
) -> None:
    """Does nothing to a job that has already ended."""
    ended = connection.execute(
        jobs.update()
        .where(jobs.c.id == job_id, jobs.c.status.in_(UNFINISHED))
        .values(
            status=status,
            stage=status,
            fraction=1 if status == "succeeded" else jobs.c.fraction,
            error=error and error.model_dump(),
            finished_at=now(),
        )
        .returning(jobs.c.kind, jobs.c.output_id)
    ).first()
    if ended is None:
        return
    connection.execute(tasks.delete().where(tasks.c.job_id == job_id))
    if status != "succeeded":
        for folder in {job_id, ended.output_id}:
            garbage.condemn(connection, folder)
        problem = input_problem(job_id, error.detail if error else None)
        for reader in unfinished_readers(connection, job_id):
            end(connection, reader, "failed", problem)
    elif ended.kind == DATASET:
        garbage.schedule(connection, f"{job_id}/{UPLOADS}")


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
