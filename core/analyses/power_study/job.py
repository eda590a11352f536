"""The `power_study` job: run real tests on simulated counts, over a grid of settings."""

import math
from itertools import product

import numpy as np

from blockmotif.core.analyses.cohorts.study import require_estimable, study_of
from blockmotif.core.analyses.power_study.advice import sample_size
from blockmotif.core.analyses.power_study.pilot import Pilot
from blockmotif.core.analyses.power_study.rates import Scores, moments, rate
from blockmotif.core.analyses.power_study.simulated import Simulated
from blockmotif.core.analyses.power_study.trials import run_trial
from blockmotif.core.analyses.simulation.changes import Changes, named_cells
from blockmotif.core.analyses.simulation.population import population_of, stream
from blockmotif.core.arrays import Floats, pack, unpack
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.measures import default_measure
from blockmotif.core.graphs.selection import select
from blockmotif.core.models.ties import Model, compile_model
from blockmotif.core.stats.local import RESAMPLED_CORRECTIONS
from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.power_study import PowerPoint, PowerStudy, PowerStudyResult

# Work is measured in counts tested. These must not depend on the machine, since parts fix the
# random streams.
_WORK_PER_CALL, _WORK_PER_PART, _MOST_WORK = 10_000, 5_000_000, 10**11
_PERMUTED_PER_COUNT = 20
_BYTES_PER_COUNT = 160
_LEAST_PILOT = 4


def run(spec: PowerStudy, context: Context) -> Outcome[PowerStudyResult]:
    source = _source(spec, context)
    settings = _settings(spec, source.model)
    summed = _simulate(spec, source, settings, context)
    holds_level: dict[str, bool] = {
        method: _holds_level(spec, summed[0, index]) for index, method in enumerate(spec.studied)
    }
    curves = [
        _curve(spec, method, changes, summed[setting, index])
        for index, method in enumerate(spec.studied)
        for setting, changes in enumerate(settings)
    ]
    points = [point for curve in curves for point in curve]
    sizes = [
        sample_size(curve, spec, holds_level=holds_level[curve[0].method])
        for curve in curves
        if curve[0].power
    ]
    result = PowerStudyResult(
        data=[source.data] if source.data else [],
        design=spec.design,
        methods=list(spec.studied),
        alpha=spec.alpha,
        target_power=spec.target_power,
        replicates=spec.replicates,
        parameters=source.model.parameters,
        resampled=isinstance(source, Pilot),
        notes=source.study.notes if isinstance(source, Pilot) else [],
        points=points,
        sample_sizes=sizes,
    )
    corrections = {spec.correction_for(method) for method in spec.studied}
    shared = corrections.pop() if len(corrections) == 1 else None
    measure = source.measure if isinstance(source, Pilot) else "density"
    return Outcome(
        result, defaults={"methods": spec.studied, "correction": shared, "measure": measure}
    )


def _source(spec: PowerStudy, context: Context) -> Pilot | Simulated:
    """A block model of densities where that is all that the job would look at."""
    if not (spec.data and spec.takes_weights):
        return Simulated(spec, population_of(spec, context))
    selected = select(
        context.dataset(spec.data.dataset), spec.data, spec.model.levels, context.limits
    )
    measure = spec.measure or default_measure([selected])
    if measure == "density" and not spec.needs_pilot:
        return Simulated(spec, population_of(spec, context))
    counts = count(selected, context, weights=measure != "density")
    require_memory(context, _BYTES_PER_COUNT * counts.edges.size, "Use fewer blocks or graphs.")
    study = study_of(spec, [counts], spec.predictor or [])
    if (units := study.clusters.max() + 1) < _LEAST_PILOT:
        raise InputError(
            f"The pilot has {units} independent subjects, and this study draws its subjects from "
            f"them, which takes at least {_LEAST_PILOT}."
        )
    require_estimable(study, "the predictor")
    model = compile_model(spec.model, counts.blocks, counts.pairs.max(axis=0) > 0)
    signed = selected.signed and measure in ("mean_weight", "mean_edge_weight")
    return Pilot(spec, study, measure, signed, model, data_used(selected, counts))


def _settings(spec: PowerStudy, model: Model) -> list[Changes]:
    """No change comes first."""
    cells = named_cells(spec.cells, model)
    counts = [len(cells)] if cells is not None else sorted(set(spec.corrupted or [1]) - {0})
    grid = product(dict.fromkeys(spec.effects), counts)
    ties_only = spec.design == "motif_test"
    return [Changes(), *(Changes(many, effect, cells, ties_only) for effect, many in grid)]


def _simulate(
    spec: PowerStudy, source: Pilot | Simulated, settings: list[Changes], context: Context
) -> Floats:
    """The moments of each rate, by setting, method and number of subjects."""
    cells, sides = source.model.blocks.cell_count, 2 if spec.design == "two_sample" else 1
    needed = _BYTES_PER_COUNT * sides * max(spec.subjects) * cells
    require_memory(context, needed, "Use fewer subjects or fewer blocks.")
    work_each = _work_per_replicate(spec, sides * cells)
    if (work := work_each * spec.replicates * len(settings)) > _MOST_WORK:
        raise LimitError(
            f"This study would test about {work:.1e} counts, and the limit is {_MOST_WORK:.0e}. "
            "Use fewer replicates, settings, subjects or blocks."
        )
    batches = min(spec.replicates, math.ceil(work_each * spec.replicates / _WORK_PER_PART))

    def part(index: int) -> bytes:
        # Settings take turns, so that one which cannot be planted fails early.
        batch, setting = divmod(index, len(settings))
        rng, replicates = stream(spec.seed, index), range(batch, spec.replicates, batches)
        scores = [
            [
                [run_trial(spec, trial, method, rng) for method in spec.studied]
                for trial in source.trials(settings[setting], rng)
            ]
            for _ in replicates
        ]
        return pack(summed=moments(np.array(scores).swapaxes(1, 2)))

    parts = context.run_parts("simulating", part, batches * len(settings))
    each = np.stack([unpack(packed)["summed"] for packed in parts])
    summed: Floats = each.reshape(batches, len(settings), *each.shape[1:]).sum(axis=0)
    return summed


def _work_per_replicate(spec: PowerStudy, cells: int) -> float:
    rows = len(spec.studied) * sum(spec.subjects)
    if "permutation" in spec.studied or spec.correction in RESAMPLED_CORRECTIONS:
        draws = max(spec.permutations, cells / spec.alpha)
        rows += len(spec.subjects) * math.ceil(draws / _PERMUTED_PER_COUNT)
    return rows * cells + _WORK_PER_CALL * len(spec.studied) * len(spec.subjects)


def _curve(spec: PowerStudy, method: str, changes: Changes, summed: Floats) -> list[PowerPoint]:
    return [
        PowerPoint.model_validate(
            {"method": method, "subjects": subjects}
            | {"effect": changes.effect, "corrupted": changes.corrupted}
            | dict(zip(Scores._fields, map(rate, rates), strict=True))
        )
        for subjects, rates in zip(spec.subjects, summed, strict=True)
    ]


def _holds_level(spec: PowerStudy, unchanged: Floats) -> bool:
    """Within 1.2 times alpha, by three standard errors since there are many chances to fail."""
    names = ["level"] if spec.correction == "none" else ["level", "false_discovery_rate"]
    rates = (
        rate(each[Scores._fields.index(name)], alpha=0.0027) for each in unchanged for name in names
    )
    return all((each.low or 0) <= 1.2 * spec.alpha for each in rates if each)
