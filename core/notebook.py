"""Run any job in this process, with no service."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any, Self
from weakref import WeakValueDictionary

from pydantic import TypeAdapter

from blockmotif.core.analyses import preview
from blockmotif.core.context import LocalContext, Outcome
from blockmotif.core.dataset import Dataset
from blockmotif.core.io.datasets import local, open_dataset
from blockmotif.core.io.datasets.storage import digest_of
from blockmotif.core.jobs import run_job
from blockmotif.core.present.figures import draw_figure
from blockmotif.core.present.report import render_report
from blockmotif.core.present.tables import scan_table, write_table
from blockmotif.schema.base import Spec
from blockmotif.schema.jobs import JobResult, JobSpec
from blockmotif.schema.model import Preview, PreviewRequest
from blockmotif.schema.shorthand import spell_out
from blockmotif.schema.validation import validated
from blockmotif.schema.views import Labels

__all__ = ["preview_model", "read_dataset", "run"]

_SPECS: TypeAdapter[JobSpec] = TypeAdapter(JobSpec)
_MADE: WeakValueDictionary[str, Dataset] = WeakValueDictionary()


class _DatasetId(str):
    """The id of a dataset that a job made, whose files last as long as this does."""

    __slots__ = ("dataset",)
    dataset: Dataset

    def __new__(cls, text: str, dataset: Dataset) -> Self:
        made = super().__new__(cls, text)
        made.dataset = dataset
        return made

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


@dataclass(frozen=True)
class _LocalViews:
    outcome: Outcome[Any]

    def table(self, name: str, file_format: Any, file: IO[bytes]) -> None:
        write_table(scan_table(self.outcome, name), file_format, file)

    def figure(self, name: str, file_format: Any, labels: Labels) -> bytes:
        return draw_figure(self.outcome, name, file_format, labels)

    def report(self, labels: Labels) -> str:
        return render_report(self.outcome, labels=labels)


def read_dataset(
    graphs: Any = (), nodes: Any = None, subjects: Any = None, **options: Any
) -> Dataset:
    """Takes all that the client's `upload` takes. `extends` is a dataset, or a job's `dataset`."""
    if isinstance(base := options.get("extends"), str):
        options["extends"] = LocalContext(dict(_MADE)).dataset(base)
    return local.read_dataset(graphs, nodes, subjects, **options)


def run(spec: Spec | Mapping[str, Any] | None = None, /, **fields: Any) -> JobResult:
    """The spec is that of `POST /v1/jobs`, with datasets from `read_dataset` in place of ids."""
    body, datasets = _with_ids(spec, fields)
    # With a seed, the same spec makes the same dataset, and gives it the same id.
    output_id = digest_of(body, body.get("seed") is None and uuid.uuid4())[:12]
    context = LocalContext(datasets, output_id=output_id)
    outcome = run_job(validated(_SPECS.validate_python, body), context)
    if outcome.dataset:
        held = _MADE.setdefault(output_id, open_dataset(context.output_files))
        outcome.result.dataset = _DatasetId(output_id, held)
    result: JobResult = outcome.result.with_views(_LocalViews(outcome))
    return result


def preview_model(data: Any, model: Any) -> Preview:
    body, datasets = _with_ids(None, {"data": data, "model": model})
    request = validated(PreviewRequest.model_validate, body)
    return preview.preview_model(request, LocalContext(datasets).dataset(request.data.dataset))


def _with_ids(
    spec: Spec | Mapping[str, Any] | None, fields: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Dataset]]:
    datasets = dict(_MADE)

    def register(dataset: object) -> str:
        if not isinstance(dataset, Dataset):
            return str(dataset)
        datasets[dataset.digest[:12]] = dataset
        return dataset.digest[:12]

    return spell_out(spec, fields, (Dataset, _DatasetId), register), datasets
