"""Which figures a result has, and the module that draws each."""

from functools import partial
from importlib import import_module
from typing import Any, Literal

from blockmotif.core.context import Outcome
from blockmotif.core.present.figures.material import Material
from blockmotif.schema.errors import InputError, quote_some

ImageFormat = Literal["png", "svg"]

FIGURE_TYPES: dict[ImageFormat, str] = {"png": "image/png", "svg": "image/svg+xml"}

_MODULES = {
    "rejections": "verdicts",
    "equivalence": "verdicts",
    "methods": "verdicts",
    "effects": "local_tests",
    "profile": "local_tests",
    "probabilities": "fits",
    "model": "fits",
    "truth": "fits",
    "sweep": "sweep",
    "ranking": "ranking",
    "power": "power",
    "errors": "power",
}


def figure_names(outcome: Outcome[Any]) -> list[str]:
    """In the order of the report."""
    result = outcome.result
    motif, tests = result.kind == "motif_test", result.kind in ("motif_test", "two_sample")
    has = {
        "rejections": tests,
        "equivalence": motif and result.tolerance is not None,
        "methods": motif and len(result.methods) > 1,
        "effects": tests,
        "profile": tests,
        "probabilities": tests,
        "model": motif,
        "truth": result.kind == "simulation",
        "sweep": tests and result.sweep is not None,
        "ranking": result.kind == "model_selection",
        "power": result.kind == "power_study",
        "errors": result.kind == "power_study",
    }
    return [name for name in _MODULES if has[name]]


def draw_figure(outcome: Outcome[Any], name: str, image_format: ImageFormat) -> bytes:
    if name not in (names := figure_names(outcome)):
        raise InputError(
            f"This result has no figure {name!r}; choose from {quote_some(names, 20)}."
        )
    return draw(Material(outcome), name, image_format)


def draw(material: Material, name: str, image_format: ImageFormat, dpi: float = 300) -> bytes:
    from blockmotif.core.present.figures.canvas import render

    function = getattr(import_module(f"blockmotif.core.present.figures.{_MODULES[name]}"), name)
    return render(partial(function, material), image_format, dpi)
