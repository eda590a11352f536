"""Upload datasets, run jobs and fetch their results."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast
from urllib.parse import quote

from tqdm import tqdm

from blockmotif.client.connection import Connection
from blockmotif.client.errors import ProblemError
from blockmotif.client.uploads import upload_fields
from blockmotif.client.views import RemoteViews
from blockmotif.schema.association import AssociationResult
from blockmotif.schema.base import Spec
from blockmotif.schema.discovery import DiscoveryResult
from blockmotif.schema.jobs import JobResult
from blockmotif.schema.model import Preview
from blockmotif.schema.motif import MotifResult
from blockmotif.schema.resources import Dataset, Job, Page, Problem
from blockmotif.schema.shorthand import spell_out
from blockmotif.schema.sources import upload_files
from blockmotif.schema.two_sample import TwoSampleResult

Work = TypeVar("Work", Dataset, Job)
SpecLike = Spec | Mapping[str, Any] | None

_POLL_SECONDS = 1  # the service answers sooner if the work ends
_PROGRESS_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"


class Client:
    """`url` and `key` default to BLOCKMOTIF_URL and BLOCKMOTIF_API_KEY.

    A request that meets an outage is retried for `patience` seconds, and never acts twice.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        progress: bool = True,
        patience: float = 120,
    ) -> None:
        url = url or os.environ.get("BLOCKMOTIF_URL", "http://127.0.0.1:8000")
        key = os.environ.get("BLOCKMOTIF_API_KEY") if key is None else key
        self._connection = Connection(url, key, patience)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def upload(
        self,
        graphs: Any = (),
        nodes: Any = None,
        subjects: Any = None,
        *,
        wait: bool = True,
        **options: Any,
    ) -> Dataset:
        """`graphs` is a path, folder, array, sparse matrix, networkx graph or data frame; a list
        of them; or a mapping from names to them. `options` are the dataset's options."""
        if isinstance(options.get("extends"), Dataset):
            options["extends"] = options["extends"].id
        with (
            tempfile.TemporaryDirectory() as scratch,
            self._bar("uploading", unit="B", unit_scale=True) as bar,
        ):
            found = upload_files(graphs, nodes, subjects, Path(scratch), options.get("files"))
            files = upload_fields(found, bar.update)
            bar.total = sum(file.size for _, (_, file) in files)
            form = [("options", (None, json.dumps(_plain(None, options)))), *files]
            response = self._connection.request("POST", "/v1/datasets", files=form)
        dataset = Dataset.model_validate_json(response.content)
        return self.wait(dataset) if wait else dataset

    def preview_model(self, data: Any, model: Any) -> Preview:
        body = _plain(None, {"data": data, "model": model})
        response = self._connection.request("POST", "/v1/models/preview", json=body)
        return Preview.model_validate_json(response.content)

    def motif_test(self, data: Any, model: Any, **fields: Any) -> MotifResult:
        return cast(MotifResult, self.run(kind="motif_test", data=data, model=model, **fields))

    def two_sample(self, a: Any, b: Any, blocks: Any = None, **fields: Any) -> TwoSampleResult:
        return cast(TwoSampleResult, self.run(kind="two_sample", a=a, b=b, blocks=blocks, **fields))

    def discovery(self, data: Any, **fields: Any) -> DiscoveryResult:
        return cast(DiscoveryResult, self.run(kind="discovery", data=data, **fields))

    def association(
        self, data: Any, predictor: Any, blocks: Any = None, **fields: Any
    ) -> AssociationResult:
        fields |= {"data": data, "predictor": predictor, "blocks": blocks}
        return cast(AssociationResult, self.run(kind="association", **fields))

    def run(self, spec: SpecLike = None, /, **fields: Any) -> JobResult:
        """Submit a job of any kind, and wait for its result."""
        return self.result(self._submit(spec, fields, _POLL_SECONDS))

    def submit(self, spec: SpecLike = None, /, **fields: Any) -> Job:
        return self._submit(spec, fields, wait=0)

    def result(self, job: Job | str) -> JobResult:
        job = self.wait(self.job(job) if isinstance(job, str) else job)
        views = RemoteViews(self._connection, _path(job))
        return views.result().with_views(views)

    def views(self, job: Job, kind: Literal["tables", "figures"]) -> list[str]:
        """The names of a finished job's tables or figures."""
        listed = self._connection.request("GET", f"{_path(job)}/{kind}").json()
        return [item["name"] for item in listed["items"]]

    def wait(self, work: Work) -> Work:
        """Return the dataset or job once it has succeeded; raise its problem if it does not."""
        with self._bar(work.progress.stage, total=1, bar_format=_PROGRESS_BAR) as bar:
            while not work.ended:
                response = self._connection.request("GET", _path(work), wait=_POLL_SECONDS)
                work = type(work).model_validate_json(response.content)
                bar.set_description_str(work.progress.stage, refresh=False)
                bar.update(work.progress.fraction - bar.n)
        if work.status != "succeeded":
            cancelled = Problem(title="Cancelled", status=409, detail=f"{work.id} was cancelled.")
            raise ProblemError(work.error or cancelled)
        return work

    def dataset(self, dataset_id: str) -> Dataset:
        response = self._connection.request("GET", f"/v1/datasets/{quote(dataset_id, safe='')}")
        return Dataset.model_validate_json(response.content)

    def job(self, job_id: str) -> Job:
        return Job.model_validate_json(self._connection.request("GET", _path(job_id)).content)

    def datasets(self, **filters: Any) -> Iterator[Dataset]:
        return self._list("/v1/datasets", Page[Dataset], filters)

    def jobs(self, **filters: Any) -> Iterator[Job]:
        return self._list("/v1/jobs", Page[Job], filters)

    def cancel(self, job: Job | str) -> Job:
        response = self._connection.request("POST", f"{_path(job)}/cancel")
        return Job.model_validate_json(response.content)

    def delete(self, work: Dataset | Job) -> None:
        self._connection.request("DELETE", _path(work))

    def _submit(self, spec: SpecLike, fields: Mapping[str, Any], wait: int) -> Job:
        body = _plain(spec, fields)
        response = self._connection.request("POST", "/v1/jobs", wait=wait, json=body)
        return Job.model_validate_json(response.content)

    def _list(self, path: str, form: type[Page[Work]], filters: dict[str, Any]) -> Iterator[Work]:
        query = {name: value for name, value in filters.items() if value is not None}
        while True:
            response = self._connection.request("GET", path, params=query)
            page = form.model_validate_json(response.content)
            yield from page.items
            if not page.next_page_token:
                return
            query["page_token"] = page.next_page_token

    def _bar(self, stage: str, **style: Any) -> "tqdm[Any]":
        return tqdm(
            desc=stage, delay=0.5, leave=False, miniters=0, disable=not self._progress, **style
        )


def _plain(spec: SpecLike, fields: Mapping[str, Any]) -> dict[str, Any]:
    return spell_out(spec, fields, Dataset, lambda dataset: dataset.id)


def _path(work: Dataset | Job | str) -> str:
    """A bare id is a job's."""
    collection = "datasets" if isinstance(work, Dataset) else "jobs"
    return f"/v1/{collection}/{quote(work if isinstance(work, str) else work.id, safe='')}"
