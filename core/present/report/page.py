"""Put the report's sections together."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from blockmotif.core.context import Outcome
from blockmotif.core.present import checks, methods
from blockmotif.core.present.figures.catalogue import drawer
from blockmotif.core.present.kinds import view_of
from blockmotif.core.present.parts import Table
from blockmotif.core.present.report import inputs
from blockmotif.core.present.view import View
from blockmotif.schema.datasets import DatasetDescription

_PIXELS_PER_POINT = 1.6  # brings a figure's lettering close to the page's
_SMALLEST_LETTERS = 9  # pixels; a narrow screen scrolls a figure sooner than shrink it further
_DPI = 200


def render_report(
    outcome: Outcome[Any],
    datasets: Mapping[str, DatasetDescription] | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    ended: datetime | None = None,
) -> str:
    """`datasets`, by id, adds what was cleaned in reading. `ended` is when the job did."""
    view = view_of(outcome, labels)
    found = view.checks
    return _template().render(
        view=view,
        date=(ended or datetime.now(UTC)).astimezone(UTC),
        files=inputs.files(view.result.data),
        findings=_filled(view.findings()),
        figures=[_figure(view, name) for name in view.figures()],
        checks=checks.screening(found, view.result.data) if found else [],
        check_tables=_filled([checks.unusual_graphs(found)] if found else []),
        data=_filled(inputs.data_tables(view, datasets or {})),
        methods=methods.paragraph(view),
        provenance=inputs.provenance(view),
        spec=_compact_json(view.spec),
    )


def _filled(tables: Iterable[Table]) -> list[Table]:
    return [table for table in tables if table.rows]


def _figure(view: View[Any], name: str) -> dict[str, Any]:
    """As an image, an SVG keeps its ids and styles to itself and can run nothing."""
    from blockmotif.core.present.figures.canvas import render_each

    svg, png = render_each(drawer(view, name), ["svg", "png"], _DPI)
    points = float(re.findall(rb'width="([\d.]+)pt"', svg[:1000])[0])
    letters = min(map(float, re.findall(rb'style="font[^"]*?([\d.]+)px', svg)), default=8)
    return {
        "name": name,
        "drawing": view.figures()[name],
        "svg": f"data:image/svg+xml;base64,{b64encode(svg).decode()}",
        "png": f"data:image/png;base64,{b64encode(png).decode()}",
        "width": round(points * max(_PIXELS_PER_POINT, _SMALLEST_LETTERS / letters)),
        "least_width": round(points * _SMALLEST_LETTERS / letters),
    }


def _compact_json(spec: Mapping[str, Any]) -> str:
    """A field to a line."""
    fields = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in spec.items())
    return "{\n" + ",\n".join(fields) + "\n}"


def _with_code(text: str) -> Markup:
    """Summaries put the names of options between backticks."""
    return Markup(re.sub(r"`([a-z_][a-z0-9_.]*)`", r"<code>\1</code>", str(escape(text))))


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    return environment.get_template("report.html")
