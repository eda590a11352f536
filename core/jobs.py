"""Run a job of any kind, and put its answer in words."""

from dataclasses import replace
from typing import Any

from blockmotif.core.analyses.registry import analyse
from blockmotif.core.context import Context, Outcome
from blockmotif.core.present.kinds import view_of
from blockmotif.schema.jobs import JobSpec


def run_job(spec: JobSpec, context: Context) -> Outcome[Any]:
    outcome = analyse(spec, context)
    return replace(outcome, result=view_of(outcome).with_words())
