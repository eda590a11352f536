"""Run a job of any kind. Kind K is the function `run` of `blockmotif.core.analyses.K.job`."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module, metadata
from typing import Any

from blockmotif.core.context import Context, Outcome
from blockmotif.schema.analysis import Provenance
from blockmotif.schema.jobs import JobSpec

Runner = Callable[[Any, Context], Outcome[Any]]


def runner_of(kind: str) -> Runner:
    """Imported on demand, so that a job loads only the libraries that it uses."""
    run: Runner = import_module(f"blockmotif.core.analyses.{kind}.job").run
    return run


def analyse(spec: JobSpec, context: Context) -> Outcome[Any]:
    seed = secrets.randbits(32) if spec.seed is None else spec.seed
    spec = spec.model_copy(update={"seed": seed})
    run = runner_of(spec.kind)
    outcome: Outcome[Any]
    if getattr(spec, "sweep", None):
        outcome = import_module("blockmotif.core.analyses.sweep").run_sweep(spec, context, run)
    else:
        outcome = run(spec, context)
    return with_provenance(outcome, spec, context)


def with_provenance(outcome: Outcome[Any], spec: JobSpec, context: Context) -> Outcome[Any]:
    provenance = Provenance(
        spec={**spec.model_dump(mode="json", exclude={"webhook"}), **outcome.defaults},
        seed=spec.seed or 0,
        inputs={data.dataset: context.dataset(data.dataset).digest for data, _ in spec.inputs()},
        versions=_versions(),
    )
    return replace(outcome, result=outcome.result.model_copy(update={"provenance": provenance}))


@cache
def _versions() -> dict[str, str]:
    packages = ["blockmotif", "numpy", "scipy", "statsmodels", "polars"]
    return {package: metadata.version(package) for package in packages}
