"""An association's terms in words: two levels, a slope, or how either depends on a second thing."""

from dataclasses import dataclass

from blockmotif.core.present.findings import Scale
from blockmotif.core.present.local_tests import LocalTestsView
from blockmotif.schema.association import Term


@dataclass(frozen=True)
class _Step:
    """What a coefficient compares: two levels of a predictor, or one unit more of a number."""

    name: str
    order: str
    up: str
    down: str
    is_slope: bool


def scale_of(view: LocalTestsView, term: Term) -> Scale:
    steps = [
        _step(view, predictor.name, pair)
        for predictor, pair in zip(view.result.predictors, term.contrasts, strict=True)
    ]
    inner, *others = sorted(steps, key=lambda step: not step.is_slope)
    what = view.value_name
    own = f"the slope of {what}" if inner.is_slope else f"the difference in {what}"
    if others:
        (outer,) = others
        part = f"slope with {inner.name}" if inner.is_slope else f"difference {inner.order}"
        above, below = _ways(outer, "higher", "lower")
        definition = f"how {own} with {inner.name} changes with {outer.name}"
        kind = f"Change in the {part}"
        return Scale(kind, outer.order, definition, below=below, above=above, part=part)
    above, below = _ways(inner, view.more, view.less)
    kind = "Slope" if inner.is_slope else "Difference"
    return Scale(kind, inner.order, own, below=below, above=above)


def _ways(step: _Step, more: str, less: str) -> tuple[str, str]:
    """What a positive and a negative coefficient mean."""
    return f"{more} {step.up}", f"{less if step.is_slope else more} {step.down}"


def _step(view: LocalTestsView, predictor: str, pair: list[str] | None) -> _Step:
    name = view.names.label(predictor)
    if pair is None:
        along = f"at greater {name}"
        return _Step(name, f"for each unit of {name}", along, along, is_slope=True)
    first, second = view.names.sides(predictor, pair)
    up, down = (f"{a.place} than {b.place}" for a, b in [(first, second), (second, first)])
    return _Step(name, f"{first.name} less {second.name}", up, down, is_slope=False)
