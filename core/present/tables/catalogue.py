"""Which tables a result has: one for each of its lists of records, and some that join them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, get_args, get_origin

import polars as pl
import polars.selectors as cs
from pydantic import BaseModel

from blockmotif.core.context import Outcome
from blockmotif.core.present.tables import findings
from blockmotif.core.present.tables.records import flatten, is_record, required
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.model_selection import ModelSelectionResult
from blockmotif.schema.motif import MotifResult
from blockmotif.schema.rows import Rows
from blockmotif.schema.two_sample import TwoSampleResult

Maker = Callable[[], pl.DataFrame]


def table_names(outcome: Outcome[Any]) -> list[str]:
    return list(_makers(outcome))


def make_table(outcome: Outcome[Any], name: str) -> pl.DataFrame:
    makers = _makers(outcome)
    if name not in makers:
        raise InputError(
            f"This result has no table {name!r}; choose from {quote_some(makers, 20)}."
        )
    return makers[name]().with_columns(pl.when(cs.float().is_finite()).then(cs.float()))


def _makers(outcome: Outcome[Any]) -> dict[str, Maker]:
    result = outcome.result
    makers = dict(_lists(result))
    if isinstance(result, MotifResult):
        makers["groups"] = partial(findings.groups, result)
        makers["cells"] = partial(findings.group_cells, result)
        makers["tests"] = partial(findings.group_tests, result)
    if isinstance(result, TwoSampleResult):
        makers["cells"] = partial(findings.compared_cells, result)
    if isinstance(result, ModelSelectionResult):
        makers["graph_scores"] = partial(findings.graph_scores, result)
    if checks := getattr(result, "checks", None):
        makers.update(_lists(checks))
    if sweep := getattr(result, "sweep", None):
        makers["sweep"] = partial(findings.sweep_steps, sweep)
        makers["sweep_findings"] = partial(findings.sweep_findings, sweep)
    return makers | {name: partial(outcome.tables.__getitem__, name) for name in outcome.tables}


def _lists(record: BaseModel) -> Iterator[tuple[str, Maker]]:
    for name, field in type(record).model_fields.items():
        annotation, items = required(field.annotation), getattr(record, name)
        if get_origin(annotation) in (list, Rows) and items is not None:
            (kind,) = get_args(annotation)
            if is_record(kind):
                yield name, partial(flatten, items, kind)
