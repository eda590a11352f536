"""A power study in plain sentences."""

from collections.abc import Sequence

from blockmotif.schema.power_study import PowerPoint, PowerStudy, PowerStudyResult, SampleSize

_MOST_SENTENCES = 8


def summarise(spec: PowerStudy, result: PowerStudyResult) -> str:
    points, sizes = result.points, result.sample_sizes
    holds_level = {size.method: size.holds_level for size in sizes}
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
    return " ".join([*sentences, _assumption(spec, result)])


def _answer(spec: PowerStudy, size: SampleSize, points: Sequence[PowerPoint]) -> str:
    setting = (size.method, size.effect, size.corrupted)
    curve = {p.subjects: p for p in points if (p.method, p.effect, p.corrupted) == setting}
    shown = curve[size.subjects or max(curve)]
    goal = f"{spec.target_power * 100:g}% power to see {_change(spec, size)}"
    seen = _power_in_words(shown)
    unit = "subjects a side" if spec.design == "two_sample" else "subjects"
    if size.subjects is None:
        return f"{size.method} does not reach {goal}: {seen}. Try more {unit}."
    if size.interpolated is None:
        return f"{size.method} has {goal} with the fewest {unit} tried: {seen}."
    return f"{size.method} needs about {size.interpolated:,} {unit} for {goal}: {seen}."


def _change(spec: PowerStudy, size: SampleSize) -> str:
    if size.corrupted == 0 and spec.tolerance:
        return f"that a connection is equivalent within {spec.tolerance * 100:g}%"
    if size.corrupted == 0:
        return "the differences in the stated probabilities"
    what = "a redrawn probability"
    if size.effect is not None:
        amount, way = abs(size.effect), "rise" if size.effect > 0 else "fall"
        what = f"a {way} of {amount:g} SD" if spec.standardised else f"a {amount * 100:g}% {way}"
        what += f" with {' and '.join(spec.predictor)}" if spec.predictor else ""
    return f"{what} in " + ("one cell" if size.corrupted == 1 else f"{size.corrupted:,} cells")


def _power_in_words(point: PowerPoint) -> str:
    low, high = (point.power.low, point.power.high) if point.power else (0, 0)
    power = (point.power and point.power.estimate) or 0
    return f"with {point.subjects:,}, its power is {power:.0%} ({low:.0%} to {high:.0%})"


def _assumption(spec: PowerStudy, result: PowerStudyResult) -> str:
    if result.resampled:
        measure = (spec.measure or "density").replace("_", " ")
        return (
            f"This plans a test of {measure} on subjects drawn from the pilot's "
            f"{result.data[0].subjects:,}, and is only as sure as so many can make it."
        )
    if spec.variation:
        return "Subjects vary as `variation` states."
    if not result.data:
        return "Subjects differ only by edge noise, which is optimistic; set `variation` or `data`."
    if result.data[0].subjects > 1:
        return f"Subjects vary as much as the {result.data[0].graphs:,} fitted graphs do."
    return "One subject cannot show how subjects vary, so this is optimistic; set `variation`."
