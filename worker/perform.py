"""The program of a job process: call the core, and turn its outcome into bytes."""

import gc
import io
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

import polars as pl
from pydantic import BaseModel, TypeAdapter

from blockmotif.core.context import Context
from blockmotif.core.jobs import run_job
from blockmotif.schema.datasets import Upload
from blockmotif.schema.jobs import JobSpec
from blockmotif.store.compression import compact
from blockmotif.worker.job_loop import serve
from blockmotif.worker.messages import Assignment, Succeeded


def perform(assignment: Assignment, context: Context) -> Succeeded:
    if assignment.reads_upload:
        from blockmotif.core.io.datasets import ingest

        return Succeeded(_json(ingest(Upload.model_validate_json(assignment.request), context)))
    outcome = run_job(_specs().validate_json(assignment.request), context)
    return Succeeded(
        result=_json(outcome.result),
        tables={name: _parquet(table) for name, table in outcome.tables.items()},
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


def _parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()


if __name__ == "__main__":
    gc.set_threshold(20_000)  # a result is many small objects, and none of them garbage
    serve(perform, warm_up())
