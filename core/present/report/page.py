"""Put the report's sections together."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from blockmotif.core.context import Outcome
from blockmotif.core.present import checks, methods
from blockmotif.core.present.figures.catalogue import draw
from blockmotif.core.present.kinds import view_of
from blockmotif.core.present.report import inputs
from blockmotif.core.present.view import View
from blockmotif.schema.datasets import DatasetDescription

_PIXELS_PER_POINT = 1.6  # brings a figure's lettering close to the page's
_DPI = 200


def render_report(
    outcome: Outcome[Any], datasets: Mapping[str, DatasetDescription] | None = None
) -> str:
    """`datasets`, by id, adds how their files were read."""
    view = view_of(outcome)
    return _template().render(
        answer={"kind": view.title, "headline": view.headline(), "facts": view.facts()},
        sides=inputs.name_sides(view, datasets or {}),
        summary=view.account() if view.result.headline else view.result.summary,
        cautions=view.cautions(),
        figures=[_figure(view, name) for name in view.figures()],
        findings=[table for table in view.findings() if table.rows],
        checks=checks.screening(view.checks, view.result.data) if view.checks else [],
        check_tables=[checks.unusual_graphs(view.checks)]
        if view.checks and view.checks.unusual_graphs
        else [],
        data=[table for table in inputs.data_tables(view, datasets or {}) if table.rows],
        methods=methods.paragraph(view),
        source=view.source,
        provenance=inputs.provenance(view),
        spec=_compact_json(view.spec),
    )


def _figure(view: View[Any], name: str) -> dict[str, Any]:
    """As an image, an SVG keeps its ids and styles to itself and can run nothing."""
    svg = draw(view, name, "svg", _DPI)
    points = float(re.findall(rb'width="([\d.]+)pt"', svg[:1000])[0])
    drawing = view.figures()[name]
    return {
        "name": name,
        "title": drawing.title,
        "caption": drawing.caption,
        "svg": b64encode(svg).decode(),
        "width": round(_PIXELS_PER_POINT * points),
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
