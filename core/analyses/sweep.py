"""Repeat an analysis at each threshold of a list, and show what depends on the threshold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from blockmotif.core.analyses.registry import Runner
from blockmotif.core.arrays import Floats, nullable, pack, unpack
from blockmotif.core.context import Context, Outcome
from blockmotif.core.graphs.measures import default_measure
from blockmotif.core.graphs.selection import select
from blockmotif.schema.analysis import Overall
from blockmotif.schema.errors import InputError
from blockmotif.schema.model import Cell
from blockmotif.schema.motif import MotifResult, MotifTest
from blockmotif.schema.selection import Selection
from blockmotif.schema.sweep import SweepFinding, SweepResult, SweepStep
from blockmotif.schema.two_sample import TwoSample, TwoSampleResult

Parameter = Literal["min_weight", "top_fraction"]
Result = MotifResult | TwoSampleResult


def run_sweep(spec: MotifTest | TwoSample, context: Context, run: Runner) -> Outcome[Any]:
    """The result is that of the spec as it stands, with the steps in `sweep`."""
    assert spec.sweep is not None
    parameter: Parameter = "min_weight" if spec.sweep.min_weight else "top_fraction"
    thresholds = list(dict.fromkeys(getattr(spec.sweep, parameter)))

    if spec.measure is None and spec.takes_weights:  # one measure for all the steps
        sides = [
            select(context.dataset(x.dataset), x, by, context.limits) for x, by in spec.inputs()
        ]
        spec = spec.model_copy(update={"measure": default_measure(sides)})

    def run_step(index: int) -> bytes:
        try:
            result = run(_at_threshold(spec, parameter, thresholds[index]), context).result
        except InputError as error:
            raise type(error)(f"At {parameter} {thresholds[index]:g}: {error}") from None
        return _pack_step(result, thresholds[index])

    parts = [unpack(part) for part in context.run_parts("sweep", run_step, len(thresholds))]
    outcome = run(spec, context)
    steps = [SweepStep.model_validate_json(part["step"].item()) for part in parts]
    sweep = SweepResult(
        parameter=parameter,
        steps=steps,
        findings=_findings(outcome.result, np.stack([p["tests"] for p in parts], -1), spec.alpha),
        overall=_across(steps, spec.alpha),
    )
    result = outcome.result.model_copy(update={"sweep": sweep})
    return replace(
        outcome, result=result, defaults={**outcome.defaults, "measure": spec.measure or "density"}
    )


def _at_threshold(
    spec: MotifTest | TwoSample, parameter: Parameter, threshold: float
) -> MotifTest | TwoSample:
    def filtered(data: Selection) -> Selection:
        edges = data.edges.model_copy(update={parameter: threshold})
        return data.model_copy(update={"edges": edges})

    if isinstance(spec, TwoSample):
        return spec.model_copy(update={"a": filtered(spec.a), "b": filtered(spec.b)})
    # A step reports only the method that gives the verdict.
    lean = dict.fromkeys(["deviations", "penalty", "tolerance", "epsilon"])
    methods = spec.methods and spec.methods[:1]
    return spec.model_copy(update={"data": filtered(spec.data), "methods": methods, **lean})


def _pack_step(result: Result, threshold: float) -> bytes:
    """The step, and a column for each group or cell: adjusted p-value, verdict and effect."""
    rows: list[tuple[Any, Any]]
    if isinstance(result, MotifResult):
        rows = [(group.tests.get(result.methods[0]), group.effect) for group in result.groups]
    else:
        rows = [(cell, cell.difference) for cell in result.cells]
    values = [(t and t.p_adjusted, bool(t and t.rejected), e and e.estimate) for t, e in rows]
    tests = np.array(values, float).reshape(-1, 3).T
    step = SweepStep(
        threshold=threshold,
        edges=sum(data.edges for data in result.data),
        tested=np.isfinite(tests[0]).sum(),
        rejected=tests[1].sum(),
        overall=result.overall,
    )
    return pack(step=step.model_dump_json().encode(), tests=tests)


def _findings(result: Result, tests: Floats, alpha: float) -> list[SweepFinding]:
    """Groups and cells come from the nodes alone, so they line up at every threshold."""
    cells: Sequence[Cell]
    cells = [g.cells[0] for g in result.groups] if isinstance(result, MotifResult) else result.cells
    p_adjusted, rejected, effect = tests
    across = np.minimum(np.fmin.reduce(p_adjusted, axis=1) * p_adjusted.shape[1], 1)
    return [
        SweepFinding(
            from_=cells[index].from_,
            to=cells[index].to,
            index=index,
            p_adjusted=nullable(p_adjusted[index]),
            rejected=(rejected[index] > 0).tolist(),
            effect=nullable(effect[index]),
            p_across=across[index],
            rejected_across=across[index] <= alpha,
        )
        for index in np.flatnonzero(rejected.any(axis=1)).tolist()
    ]


def _across(steps: list[SweepStep], alpha: float) -> Overall:
    """Bonferroni's correction, which holds however the thresholds depend on each other."""
    tested = [step.overall for step in steps if step.overall.log10_p is not None]
    if not tested:
        return steps[0].overall
    log10_p = min(min(each.log10_p or 0 for each in tested) + np.log10(len(steps)), 0)
    p_value = 10**log10_p
    update = {"p_value": float(p_value), "log10_p": float(log10_p)}
    return tested[0].model_copy(update={**update, "rejected": bool(p_value <= alpha)})
