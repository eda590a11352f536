"""The program of a job process: call the core, and turn its outcome into bytes."""

import gc
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from pydantic import BaseModel, TypeAdapter

from blockmotif.core.jobs import run_job
from blockmotif.schema.datasets import Upload
from blockmotif.schema.jobs import JobSpec
from blockmotif.store.compression import compact
from blockmotif.store.files import DatasetFiles
from blockmotif.worker.context import WorkerContext
from blockmotif.worker.job_loop import serve
from blockmotif.worker.messages import Assignment, Succeeded
from blockmotif.worker.results import stored_result, stored_table


def perform(assignment: Assignment, context: WorkerContext) -> Succeeded:
    if assignment.reads_upload:
        from blockmotif.core.io.datasets import ingest

        return Succeeded(_json(ingest(Upload.model_validate_json(assignment.request), context)))
    outcome = run_job(_specs().validate_json(assignment.request), context)
    files = DatasetFiles(context.storage, assignment.job_id)
    return Succeeded(
        result=stored_result(outcome.result, files),
        tables={name: stored_table(table, files) for name, table in outcome.tables.items()},
        dataset=_json(outcome.dataset) if outcome.dataset else None,
        headline=getattr(outcome.result, "headline", "")
        or re.split(r"(?<=\.) ", outcome.result.summary, maxsplit=1)[0],
    )


def warm_up() -> Iterator[object]:
    """What the commonest jobs would otherwise wait for, in the order that they need it."""
    yield import_module("blockmotif.core.io.datasets")
    yield _specs()
    for kind in ("motif_test", "two_sample"):
        yield import_module(f"blockmotif.core.analyses.{kind}.job")


@cache
def _specs() -> TypeAdapter[JobSpec]:
    return TypeAdapter(JobSpec)


def _json(record: BaseModel) -> bytes:
    return compact(record.model_dump_json().encode())


if __name__ == "__main__":
    gc.set_threshold(20_000)  # a result is many small objects, and none of them garbage
    serve(perform, warm_up())
