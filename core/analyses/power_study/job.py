"""The `power_study` job: run real tests on simulated counts, over a grid of settings."""

import math
from itertools import product

import numpy as np

from blockmotif.core.analyses.power_study.advice import sample_size
from blockmotif.core.analyses.power_study.rates import Scores, moments, rate
from blockmotif.core.analyses.power_study.trials import run_replicate
from blockmotif.core.analyses.simulation.changes import Changes, named_cells
from blockmotif.core.analyses.simulation.population import Population, population_of, stream
from blockmotif.core.arrays import Floats, pack, unpack
from blockmotif.core.context import Context, Outcome, require_memory
from blockmotif.schema.errors import LimitError
from blockmotif.schema.power_study import PowerPoint, PowerStudy, PowerStudyResult

# Work is measured in counts tested. These must not depend on the machine, since parts fix the
# random streams.
_WORK_PER_CALL, _WORK_PER_PART, _MOST_WORK = 10_000, 5_000_000, 10**11
_PERMUTED_PER_COUNT = 20
_BYTES_PER_COUNT = 160


def run(spec: PowerStudy, context: Context) -> Outcome[PowerStudyResult]:
    population = population_of(spec, context)
    settings = _settings(spec, population)
    summed = _simulate(spec, population, settings, context)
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
        data=[population.data] if population.data else [],
        design=spec.design,
        methods=list(spec.studied),
        alpha=spec.alpha,
        target_power=spec.target_power,
        replicates=spec.replicates,
        parameters=population.model.parameters,
        points=points,
        sample_sizes=sizes,
    )
    corrections = {spec.correction_for(method) for method in spec.studied}
    shared = corrections.pop() if len(corrections) == 1 else None
    return Outcome(result, defaults={"methods": spec.studied, "correction": shared})


def _settings(spec: PowerStudy, population: Population) -> list[Changes]:
    """No change comes first."""
    cells = named_cells(spec.cells, population.model)
    counts = [len(cells)] if cells is not None else sorted(set(spec.corrupted or [1]) - {0})
    grid = product(dict.fromkeys(spec.effects), counts)
    ties_only = spec.design == "motif_test"
    return [Changes(), *(Changes(count, effect, cells, ties_only) for effect, count in grid)]


def _simulate(
    spec: PowerStudy, population: Population, settings: list[Changes], context: Context
) -> Floats:
    """The moments of each rate, by setting, method and number of subjects."""
    cells, sides = population.blocks.cell_count, 1 if spec.design == "motif_test" else 2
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
        scores = [run_replicate(spec, population, settings[setting], rng) for _ in replicates]
        return pack(summed=moments(np.array(scores).swapaxes(1, 2)))

    parts = context.run_parts("simulating", part, batches * len(settings))
    each = np.stack([unpack(packed)["summed"] for packed in parts])
    summed: Floats = each.reshape(batches, len(settings), *each.shape[1:]).sum(axis=0)
    return summed


def _work_per_replicate(spec: PowerStudy, cells: int) -> float:
    rows = len(spec.studied) * sum(spec.subjects)
    if "permutation" in spec.studied:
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
    rates = (rate(each[Scores._fields.index(name)], z=3) for each in unchanged for name in names)
    return all((each.low or 0) <= 1.2 * spec.alpha for each in rates if each)
