"""The forms that flags take."""

import json
import re
from collections.abc import Iterable
from typing import Any

import click

Filters = dict[str, Any]

_BOUNDS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def names(values: Iterable[str]) -> list[str]:
    """Both `--levels a,b` and `--levels a --levels b`."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _split(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.partition("=")
    if not equals or not name.strip():
        raise click.BadParameter(f"{assignment!r} is not of the form NAME=VALUE.")
    return name.strip(), value


def parse_names(_: click.Context, __: click.Parameter, values: Iterable[str]) -> list[str]:
    return names(values)


def parse_filters(_: click.Context, __: click.Parameter, conditions: Iterable[str]) -> Filters:
    """`sex=F,M` lists values, and `age<20` sets a bound."""
    filters: Filters = {}
    for condition in conditions:
        rule: Any
        if bound := re.fullmatch(r"([^=<>]+)([<>]=?)(.*)", condition):
            name, rule = bound[1].strip(), {_BOUNDS[bound[2]]: click.FLOAT(bound[3])}
        else:
            name, values = _split(condition)
            rule = names([values])
        earlier = filters.get(name, type(rule)())
        if not isinstance(earlier, type(rule)):
            raise click.BadParameter(f"Give {name!r} either values or bounds, not both.")
        filters[name] = earlier + rule if isinstance(rule, list) else earlier | rule
    return filters


def _parse_labels(
    _: click.Context, __: click.Parameter, pairs: Iterable[tuple[str, str]]
) -> dict[str, str]:
    return dict(pairs)


label_option = click.option(
    "--label",
    "labels",
    nargs=2,
    multiple=True,
    callback=_parse_labels,
    metavar="OLD NEW",
    help="Another name for a label, in the figures and the report.",
)


def parse_fields(
    _: click.Context, __: click.Parameter, assignments: Iterable[str]
) -> dict[str, Any]:
    """`model.between=free` sets a nested field. A value that is not JSON is text."""
    fields: dict[str, Any] = {}
    for name, text in map(_split, assignments):
        try:
            value = json.loads(text)
        except ValueError:
            value = text
        for key in reversed(name.split(".")):
            value = {key: value}
        fields = merged(fields, value)
    return fields


def merged(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: merged(base.get(key), value) for key, value in override.items()}
