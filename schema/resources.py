"""Datasets, jobs, pages and problems, as the API shows them."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import Field

from blockmotif.schema.base import Record
from blockmotif.schema.datasets import AttributeValues, GraphDescription
from blockmotif.schema.reading import Reading

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Item = TypeVar("Item")


class Problem(Record):
    """An error, in the form of RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """Names the file, line or field, and the fix."""
    choices: dict[str, list[Any]] = Field(default={}, exclude_if=lambda choices: not choices)
    """The upload options that would settle it, such as `columns.weight`, with their values."""


class Progress(Record):
    stage: str
    fraction: float


class Resource(Record):
    id: str
    name: str | None = None
    status: Status
    progress: Progress
    error: Problem | None = None
    tags: list[str]
    stored_bytes: int = 0
    """What it counts towards the owner's quota."""
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    links: dict[str, str]

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class Dataset(Resource):
    """The description is filled in once the dataset has been read. Lists leave it out."""

    files: list[str] = []
    """The names of the files that were uploaded: the first 100."""
    file_count: int = 0
    options: dict[str, Any] = {}
    digest: str | None = None
    directed: bool | None = None
    directed_reason: str | None = None
    graphs: list[GraphDescription] = []
    node_attributes: dict[str, AttributeValues] = {}
    graph_attributes: dict[str, AttributeValues] = {}
    notes: list[str] = []
    reading: Reading | None = None


class Job(Resource):
    kind: str
    spec: dict[str, Any]
    """As it was submitted, with its seed."""
    attempts: int
    headline: str | None = None
    """The finding in a sentence, once the job has succeeded."""
    datasets: dict[str, str | None] = {}
    """The name of each dataset that it reads, by id. They outlive the datasets."""


class Page(Record, Generic[Item]):
    items: list[Item]
    next_page_token: str | None = None
    """Give it as `page_token` for the next page; null on the last."""


class TablePage(Page[dict[str, Any]]):
    total: int
    """The rows that pass the filters, on all pages."""


class Link(Record):
    name: str
    links: dict[str, str]
    """By format."""
