"""Which tables a result has: one for each of its lists of records, and some that join them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl
import polars.selectors as cs
from pydantic import BaseModel

from blockmotif.core.context import Outcome
from blockmotif.core.present.tables import findings
from blockmotif.core.present.tables.records import flat, listed_kind, members, numbered, path
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.fields import fields_of
from blockmotif.schema.model import Cell
from blockmotif.schema.model_selection import GraphRanking
from blockmotif.schema.motif import Group
from blockmotif.schema.notes import Note
from blockmotif.schema.rows import Rows

Maker = Callable[[], pl.LazyFrame]

# The tables that come with a list of these records.
_JOINED: dict[type, dict[str, Callable[[Any], pl.LazyFrame]]] = {
    Group: {
        "groups": findings.groups,
        "cells": findings.group_cells,
        "tests": findings.group_tests,
    },
    GraphRanking: {"graph_scores": findings.graph_scores},
}


def table_names(outcome: Outcome[Any]) -> list[str]:
    return list(_makers(outcome))


def make_table(outcome: Outcome[Any], name: str) -> pl.DataFrame:
    return scan_table(outcome, name).collect()


def scan_table(outcome: Outcome[Any], name: str) -> pl.LazyFrame:
    makers = _makers(outcome)
    if name not in makers:
        raise InputError(
            f"This result has no table {name!r}; choose from {quote_some(makers, 20)}."
        )
    return makers[name]().with_columns(
        pl.when(cs.float().is_finite()).then(cs.float()),
        cs.integer().cast(pl.Int64),
        cs.enum().cast(pl.String),
    )


def _makers(outcome: Outcome[Any]) -> dict[str, Maker]:
    result = outcome.result
    makers = dict(_lists(result))
    if checks := getattr(result, "checks", None):
        makers.update(_lists(checks))
    if isinstance(test := getattr(result, "test", None), BaseModel):
        makers.update((f"test_{name}", maker) for name, maker in _lists(test))
    if sweep := getattr(result, "sweep", None):
        makers["sweep"] = dict(_lists(sweep))["steps"]
        makers["sweep_findings"] = partial(findings.sweep_findings, sweep)
    return makers | {name: partial(_handed_over, outcome, name) for name in outcome.tables}


def _lists(record: Any) -> Iterator[tuple[str, Maker]]:
    for name, field in fields_of(record.__class__).items():
        kind = listed_kind(field.annotation)
        if kind in (None, Note) or (items := getattr(record, name)) is None:
            continue
        rows = items if isinstance(items, Rows) else Rows(kind, items)
        of_cells = name == "cells" and issubclass(kind, Cell)
        yield name, partial(findings.cells, record, rows) if of_cells else partial(_flat, rows)
        if kind in _JOINED:
            yield from ((name, partial(make, record)) for name, make in _JOINED[kind].items())
            continue
        for inner, nested in fields_of(kind).items():
            if member := listed_kind(nested.annotation):
                owner = name.removesuffix("s")
                title = inner if of_cells else f"{owner}_{inner}"
                yield title, partial(_nested, rows, owner, inner, member)


def _flat(rows: Rows[Any]) -> pl.LazyFrame:
    return rows.lazy().select(flat(rows.kind))


def _nested(rows: Rows[Any], owner: str, name: str, kind: type[BaseModel]) -> pl.LazyFrame:
    """The records that each row lists, under that row's number and, if it is a cell, its ends."""
    ends = [path(pl.col(end)) for end in ("from", "to") if issubclass(rows.kind, Cell)]
    listed = members(numbered(rows.lazy(), owner).select(owner, *ends, name), name)
    return listed.select(pl.exclude(name), *flat(kind, pl.col(name)))


def _handed_over(outcome: Outcome[Any], name: str) -> pl.LazyFrame:
    return outcome.tables[name].lazy()
