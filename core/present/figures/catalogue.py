"""Which figures a result has, and the module that draws each."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any, Literal

from blockmotif.core.context import Outcome
from blockmotif.core.present.kinds import view_of
from blockmotif.core.present.view import View
from blockmotif.schema.errors import InputError, quote_some

ImageFormat = Literal["png", "svg"]

FIGURE_TYPES: dict[ImageFormat, str] = {"png": "image/png", "svg": "image/svg+xml"}


def figure_names(outcome: Outcome[Any]) -> list[str]:
    """In the order of the report."""
    return list(view_of(outcome).figures())


def draw_figure(
    outcome: Outcome[Any],
    name: str,
    image_format: ImageFormat,
    labels: Mapping[str, str] | None = None,
) -> bytes:
    return draw(view_of(outcome, labels), name, image_format)


def draw(view: View[Any], name: str, image_format: ImageFormat, dpi: float = 300) -> bytes:
    from blockmotif.core.present.figures.canvas import render

    return render(drawer(view, name), image_format, dpi)


def drawer(view: View[Any], name: str) -> Callable[[], Any]:
    if name not in (figures := view.figures()):
        raise InputError(
            f"This result has no figure {name!r}; choose from {quote_some(figures, 20)}."
        )
    module, function = figures[name].function.split(".")
    return partial(getattr(import_module(f"{__package__}.{module}"), function), view)
