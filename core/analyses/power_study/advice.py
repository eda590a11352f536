"""From power curves to a number of subjects, in figures and in words."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from blockmotif.core.analyses.simulation.population import Population
from blockmotif.core.analyses.simulation.variation import FittedVariation
from blockmotif.schema.power_study import PowerPoint, PowerStudy, SampleSize

_MOST_SENTENCES = 8


def sample_size(curve: Sequence[PowerPoint], spec: PowerStudy, *, holds_level: bool) -> SampleSize:
    """`curve` is one method in one setting, by increasing number of subjects."""
    subjects, power = [point.subjects for point in curve], np.array([*map(_power, curve)])
    first = int(np.flatnonzero(power < spec.target_power).max(initial=-1)) + 1
    interpolated = None
    if 0 < first < len(curve):
        # A normal test's power is a straight line on these two scales.
        least = 0.5 / spec.replicates
        probits = ndtri(power[first - 1 : first + 1].clip(least, 1 - least))
        roots = np.sqrt(subjects[first - 1 : first + 1])
        crossing = math.ceil(np.interp(ndtri(spec.target_power), probits, roots) ** 2 - 1e-9)
        interpolated = max(crossing, subjects[first - 1] + 1)
    return SampleSize(
        method=curve[0].method,
        effect=curve[0].effect,
        corrupted=curve[0].corrupted,
        subjects=subjects[first] if first < len(curve) else None,
        interpolated=interpolated,
        holds_level=holds_level,
    )


def _power(point: PowerPoint) -> float:
    return (point.power and point.power.estimate) or 0.0


def summarise(
    spec: PowerStudy,
    population: Population,
    points: Sequence[PowerPoint],
    sizes: Sequence[SampleSize],
    holds_level: dict[str, bool],
) -> str:
    sizes = [size for size in sizes if size.holds_level]
    sentences = [_answer(spec, size, points) for size in sizes[:_MOST_SENTENCES]]
    if len(sizes) > _MOST_SENTENCES:
        sentences.append("The table sample_sizes has the other settings.")
    sentences += [
        f"{method} rejects too often when nothing is changed, so do not trust it, or its power, "
        "on data like these."
        for method, holds in holds_level.items()
        if not holds
    ]
    if kept := [method for method, holds in holds_level.items() if holds]:
        sentences.append(
            f"With nothing changed, {spec.replicates:,} replicates show no excess of false "
            f"positives for {', '.join(kept)}."
        )
    return " ".join([*sentences, _assumption(population)])


def _answer(spec: PowerStudy, size: SampleSize, points: Sequence[PowerPoint]) -> str:
    setting = (size.method, size.effect, size.corrupted)
    curve = {p.subjects: p for p in points if (p.method, p.effect, p.corrupted) == setting}
    shown = curve[size.subjects or max(curve)]
    goal = f"{spec.target_power * 100:g}% power to see {_change(size)}"
    seen = _power_in_words(shown)
    unit = "subjects a side" if spec.design == "two_sample" else "subjects"
    if size.subjects is None:
        return f"{size.method} does not reach {goal}: {seen}. Try more {unit}."
    if size.interpolated is None:
        return f"{size.method} has {goal} with the fewest {unit} tried: {seen}."
    return f"{size.method} needs about {size.interpolated:,} {unit} for {goal}: {seen}."


def _change(size: SampleSize) -> str:
    if size.corrupted == 0:
        return "the differences in the stated probabilities"
    what = "a redrawn probability"
    if size.effect is not None:
        what = f"a {abs(size.effect) * 100:g}% {'rise' if size.effect > 0 else 'fall'}"
    return f"{what} in " + ("one cell" if size.corrupted == 1 else f"{size.corrupted:,} cells")


def _power_in_words(point: PowerPoint) -> str:
    low, high = (point.power.low, point.power.high) if point.power else (0, 0)
    return f"with {point.subjects:,}, its power is {_power(point):.0%} ({low:.0%} to {high:.0%})"


def _assumption(population: Population) -> str:
    if isinstance(population.variation, FittedVariation) and population.data:
        if population.data.subjects > 1:
            return f"Subjects vary as much as the {population.data.graphs:,} fitted graphs do."
        return "One subject cannot show how subjects vary, so this is optimistic; set `variation`."
    if population.variation is None:
        return "Subjects differ only by edge noise, which is optimistic; set `variation` or `data`."
    return "Subjects vary as `variation` states."
