"""What the renderer's processes make. Only they import the numerical stack."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blockmotif.schema.errors import quote_some
from blockmotif.schema.model import PreviewRequest
from blockmotif.store import entries
from blockmotif.store.entries import Entry
from blockmotif.store.errors import NotFoundError
from blockmotif.store.handle import Store
from blockmotif.store.submission import describe

if TYPE_CHECKING:
    import polars as pl

    from blockmotif.core.context import Outcome
    from blockmotif.core.dataset import Dataset as Graphs

File = tuple[bytes, str]
"""Content, and its media type."""


@dataclass(frozen=True)
class OwnedJob:
    owner: str
    id: str


@dataclass(frozen=True)
class Rows:
    table: str
    filters: Mapping[str, Sequence[str]]
    sort: str | None


def list_tables(store: Store, job: OwnedJob) -> list[str]:
    from blockmotif.core.present.tables import table_names

    return table_names(_outcome(store, job))


def table_page(store: Store, job: OwnedJob, rows: Rows, start: int, size: int) -> bytes:
    from blockmotif.core.present.tables import page_of

    page, total = page_of(_table(store, job, rows.table), rows.filters, rows.sort, start, size)
    token = json.dumps(str(start + size) if start + size < total else None)
    return f'{{"items":{page.write_json()},"next_page_token":{token},"total":{total}}}'.encode()


def table_file(store: Store, job: OwnedJob, rows: Rows, format: Any, path: Path) -> str:
    from blockmotif.core.present.tables import TABLE_TYPES, select_rows, write_table

    write_table(select_rows(_table(store, job, rows.table), rows.filters, rows.sort), format, path)
    return TABLE_TYPES[format]


def result_file(store: Store, job: OwnedJob, path: Path) -> str:
    _outcome(store, job).result.save_json(path)
    return "application/json"


def list_figures(store: Store, job: OwnedJob) -> list[str]:
    from blockmotif.core.present.figures import figure_names

    return figure_names(_outcome(store, job))


def figure(store: Store, job: OwnedJob, name: str, format: Any, labels: Mapping[str, str]) -> File:
    from blockmotif.core.present.figures import FIGURE_TYPES, draw_figure

    _require(name, list_figures(store, job), "figure")
    return draw_figure(_outcome(store, job), name, format, labels), FIGURE_TYPES[format]


def report(store: Store, job: OwnedJob, labels: Mapping[str, str]) -> str:
    from blockmotif.core.present.report import render_report

    outcome, datasets = _outcome(store, job), {}
    for dataset_id in outcome.result.provenance.inputs:
        with suppress(NotFoundError):  # a result outlives its datasets
            dataset = entries.get(store, job.owner, "dataset", dataset_id)
            datasets[dataset_id] = describe(store, dataset)
    ended = entries.get(store, job.owner, "job", job.id).finished_at
    return render_report(outcome, datasets, labels=labels, ended=ended)


def preview(store: Store, dataset: Entry, request: PreviewRequest) -> str:
    from blockmotif.core.analyses.preview import preview_model

    graphs = open_read(store, dataset)
    return preview_model(request, graphs, store.settings.limits).model_dump_json()


def open_read(store: Store, dataset: Entry) -> "Graphs":
    from blockmotif.core.io.datasets import open_dataset

    entries.result(store, dataset)  # refuses a dataset that has not been read, with the reason
    return open_dataset(store.files(dataset.id))


def _table(store: Store, job: OwnedJob, name: str) -> "pl.LazyFrame":
    from blockmotif.core.present.tables import scan_table

    _require(name, list_tables(store, job), "table")
    return scan_table(_outcome(store, job), name)


def _outcome(store: Store, job: OwnedJob) -> "Outcome[Any]":
    from blockmotif.service.outcomes import open_outcome

    return open_outcome(store, job.owner, job.id)


def _require(name: str, names: Collection[str], noun: str) -> None:
    if name not in names:
        choice = f"choose from {quote_some(names, 30)}" if names else "it has none at all"
        raise NotFoundError(f"This job has no {noun} {name[:100]!r}; {choice}.")
