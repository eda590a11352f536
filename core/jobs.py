"""Run a job of any kind, and put its answer in words."""

from typing import Any

from blockmotif.core.analyses.registry import analyse
from blockmotif.core.context import Context, Outcome
from blockmotif.schema.jobs import JobSpec


def run_job(spec: JobSpec, context: Context) -> Outcome[Any]:
    return analyse(spec, context)
