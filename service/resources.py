"""Stored entries, as the API shows them."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from blockmotif.schema.base import Spec, Text
from blockmotif.schema.resources import Dataset, Job, Resource, Status
from blockmotif.store import entries
from blockmotif.store.entries import Entry, Noun
from blockmotif.store.handle import Store
from blockmotif.store.submission import describe
from blockmotif.store.tables import DATASET


def _within_reach(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:  # or turning it to UTC could overflow
        raise ValueError("give a year from 2 to 9998")
    return moment


Moment = Annotated[datetime, AfterValidator(_within_reach)]


class ListQuery(Spec):
    status: Status | None = None
    tag: Annotated[list[Text], Field(max_length=50)] = []  # noqa: RUF012
    """Keep what has every one of these tags."""
    search: Annotated[Text, Field(max_length=200)] | None = None
    """Keep what has each of these words in its name, headline or files, or in its datasets'."""
    created_after: Moment | None = None
    """A date or time, in UTC unless it gives a zone."""
    created_before: Moment | None = None
    page_size: Annotated[int, Field(ge=1, le=1000)] = 100
    page_token: Text | None = None
    """The `next_page_token` of the page before."""


def list_page(store: Store, owner: str, noun: Noun, query: ListQuery) -> dict[str, Any]:
    filters = query.model_dump(exclude={"tag"})
    found, token = entries.list_page(store, owner, noun, tags=query.tag, **filters)
    return {"items": [show(entry) for entry in found], "next_page_token": token}


def show(entry: Entry) -> Dataset | Job:
    """A dataset comes without its description, which can be long."""
    fields = {
        **vars(entry),
        "tags": entry.tags,
        "files": entry.files.split("\n") if entry.files else [],
        "progress": {"stage": entry.stage, "fraction": entry.fraction},
    }
    if entry.kind == DATASET:
        links = _links(f"/v1/datasets/{entry.id}", "download")
        return Dataset.model_validate({**fields, "options": entry.spec, "links": links})
    links = _links(f"/v1/jobs/{entry.id}", "result", "report", "tables", "figures", "cancel")
    return Job.model_validate({**fields, "links": links})


def show_described(store: Store, dataset: Entry) -> Resource:
    description = dict(describe(store, dataset)) if dataset.status == "succeeded" else {}
    return show(dataset).model_copy(update=description)


def _links(path: str, *names: str) -> dict[str, str]:
    return {"self": path} | {name: f"{path}/{name}" for name in names}
