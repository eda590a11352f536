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
from blockmotif.core.present.figures.catalogue import draw, figure_names
from blockmotif.core.present.figures.material import Material
from blockmotif.core.present.report import inputs
from blockmotif.core.present.report.answer import answer
from blockmotif.core.present.report.captions import caption
from blockmotif.core.present.report.findings import findings
from blockmotif.core.present.report.methods import methods, source
from blockmotif.schema.datasets import DatasetDescription

_PIXELS_PER_POINT = 1.6  # brings a figure's lettering close to the page's
_DPI = 200


def render_report(
    outcome: Outcome[Any], datasets: Mapping[str, DatasetDescription] | None = None
) -> str:
    """`datasets`, by id, adds how their files were read."""
    material = Material(outcome)
    summary, cautions = _split_summary(outcome.result)
    return _template().render(
        answer=answer(material),
        sides=inputs.name_sides(material, datasets or {}),
        summary=summary,
        cautions=cautions,
        figures=[_figure(material, name) for name in figure_names(outcome)],
        findings=[table for table in findings(material) if table.rows],
        checks=inputs.check_sentences(material),
        check_tables=[table for table in inputs.check_tables(material) if table.rows],
        data=[table for table in inputs.data_tables(material, datasets or {}) if table.rows],
        methods=methods(material),
        source=source(material),
        provenance=inputs.provenance(material),
        spec=_compact_json(material.spec),
    )


def _split_summary(result: Any) -> tuple[str, list[str]]:
    """What the checks found stands apart from the answer, where it cannot be missed."""
    summary: str = result.summary
    cautions: list[str] = result.checks.notes if hasattr(result, "checks") else []
    for note in cautions:
        summary = summary.replace(note, "")
    return summary, cautions


def _figure(material: Material, name: str) -> dict[str, Any]:
    """As an image, an SVG keeps its ids and styles to itself and can run nothing."""
    svg = draw(material, name, "svg", _DPI)
    points = float(re.findall(rb'width="([\d.]+)pt"', svg[:1000])[0])
    title, text = caption(material, name)
    return {
        "name": name,
        "title": title,
        "caption": text,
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
