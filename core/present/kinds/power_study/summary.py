"""A power study in plain sentences."""

from collections.abc import Iterator

from blockmotif.core.present.measures import measure_called
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, listed, percent
from blockmotif.schema.analysis import Interval
from blockmotif.schema.power_study import PowerStudyResult, SampleSize

_MOST_SETTINGS = 8

PowerView = View[PowerStudyResult]


def headline(view: PowerView) -> str:
    if sound := _sound(view):
        return _answer(view, sound[0])
    if view.result.sample_sizes:
        return (
            "No number of subjects can be given, as the test finds too much where there is nothing"
        )
    return "Nothing was changed, so this study shows only false alarms"


def sentences(view: PowerView) -> Iterator[str]:
    result, sound = view.result, _sound(view)
    for place, size in enumerate(sound[:_MOST_SETTINGS]):
        if place:
            yield f"{_answer(view, size)}."
        yield _seen(view, size)
    if len(sound) > _MOST_SETTINGS:
        yield "The table sample_sizes has the other settings."
    if kept := dict.fromkeys(f"`{size.method}`" for size in sound):
        yield (
            f"With nothing changed, {result.replicates:,} replicates show no excess of false "
            f"positives for {listed(kept)}."
        )
    yield view.weights_ignored()
    yield _assumption(view)


def unsound(view: PowerView) -> list[str]:
    methods = dict.fromkeys(s.method for s in view.result.sample_sizes if not s.holds_level)
    return [
        f"`{method}` rejects too often when nothing is changed, so do not trust it, or its power, "
        "on data like these."
        for method in methods
    ]


def change(view: PowerView, cells: int, effect: float | None) -> str:
    """What one setting gives a study to find."""
    spec = view.spec
    if not cells and spec.get("tolerance"):
        return f"equivalence within {percent(spec['tolerance'])}"
    if not cells:
        return "the differences in the stated probabilities"
    where = "one connection" if cells == 1 else f"{cells:,} connections"
    if effect is None:
        return f"a redrawn probability in {where}"
    size, way = abs(effect), "rise" if effect > 0 else "fall"
    amount = f"{size:g} SD" if spec.get("standardised") else percent(size)
    along = f" with {listed(spec['predictor'])}" if spec.get("predictor") else ""
    return f"a {way} of {amount}{along} in {where}"


def rate(share: Interval) -> str:
    return f"{share.estimate or 0:.0%} ({share.low or 0:.0%} to {share.high or 0:.0%})"


def measure(view: PowerView) -> str:
    return measure_called(view.spec.get("measure") or "density", signed=False).name


def _sound(view: PowerView) -> list[SampleSize]:
    return [size for size in view.result.sample_sizes if size.holds_level]


def _answer(view: PowerView, size: SampleSize) -> str:
    result, side = view.result, " a side" * (view.result.design == "two_sample")
    goal = (
        f"{percent(result.target_power)} power to show {change(view, size.corrupted, size.effect)}"
        + f" by the method {size.method}" * (len(result.methods) > 1)
    )
    if size.subjects is None:
        most = counted(max(view.spec["subjects"]), "subject")
        return f"It takes more than {most}{side} to have {goal}"
    if size.interpolated is None:
        return f"The fewest tried, {counted(size.subjects, 'subject')}{side}, already give {goal}"
    return f"About {counted(size.interpolated, 'subject')}{side} give {goal}"


def _seen(view: PowerView, size: SampleSize) -> str:
    setting = (size.method, size.effect, size.corrupted)
    points = view.result.points
    curve = {p.subjects: p.power for p in points if (p.method, p.effect, p.corrupted) == setting}
    subjects = size.subjects or max(curve)
    return f"With {subjects:,}, the power is {rate(power)}." if (power := curve[subjects]) else ""


def _assumption(view: PowerView) -> str:
    result = view.result
    if result.resampled:
        return (
            f"This plans a test of {measure(view)} on subjects drawn from the pilot's "
            f"{result.data[0].subjects:,}, and is only as sure as so many can make it."
        )
    if view.spec["variation"]:
        return "Subjects vary as `variation` states."
    if not result.data:
        return "Subjects differ only by edge noise, which is optimistic; set `variation` or `data`."
    if result.data[0].subjects > 1:
        return f"Subjects vary as much as the {result.data[0].graphs:,} fitted graphs do."
    return "One subject cannot show how subjects vary, so this is optimistic; set `variation`."
