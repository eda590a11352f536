"""What a job needs from whatever runs it: a worker, or the caller's own process."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Protocol, TypeVar

import polars as pl
import psutil

from blockmotif.core.dataset import Dataset
from blockmotif.core.files import Files, TemporaryFiles
from blockmotif.schema.analysis import ResultBase
from blockmotif.schema.datasets import DatasetDescription
from blockmotif.schema.errors import InputError, LimitError, quote_some
from blockmotif.schema.limits import Limits

Result_co = TypeVar("Result_co", bound=ResultBase, covariant=True)


class Context(Protocol):
    @property
    def limits(self) -> Limits: ...

    @property
    def memory_bytes(self) -> int:
        """The memory that one job may use."""

    @property
    def output_id(self) -> str:
        """The id of the dataset that this job makes, if it makes one."""

    @property
    def output_files(self) -> Files:
        """That dataset's files. An upload's files are already among them."""

    def dataset(self, dataset_id: str) -> Dataset: ...

    def progress(self, stage: str, fraction: float) -> None:
        """Cheap enough to call for every graph."""

    def run_parts(self, stage: str, work: Callable[[int], bytes], count: int) -> list[bytes]:
        """Return `work(0)` to `work(count - 1)`, spread over the workers.

        A worker reaches its part by running the job's function again from the top, and leaves it
        by an exception that is no `Exception`. So what comes before must be cheap and
        deterministic, and `stage` unique in the job. A single part, or a call from inside a part,
        runs in place.
        """


@dataclass(frozen=True)
class Outcome(Generic[Result_co]):
    result: Result_co
    tables: Mapping[str, pl.DataFrame | pl.LazyFrame] = field(default_factory=dict)
    """Tables that cannot be derived from the result, because they are too long for it."""
    dataset: DatasetDescription | None = None
    """Describes the dataset that the job wrote to its output files."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    """The spec's fields whose default the data decided, for the provenance."""


def require_memory(context: Context, needed_bytes: float, remedy: str) -> None:
    if needed_bytes > context.memory_bytes:
        raise LimitError(
            f"This needs about {needed_bytes / 2**30:.1f} GiB of memory, and a job may use "
            f"{context.memory_bytes / 2**30:.1f} GiB. {remedy}"
        )


@dataclass
class LocalContext:
    """Runs a job in this process, on datasets that the caller names."""

    datasets: Mapping[str, Dataset] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    memory_bytes: int = field(default_factory=lambda: psutil.virtual_memory().total)
    output_id: str = "output"

    @cached_property
    def output_files(self) -> Files:
        return TemporaryFiles()

    def dataset(self, dataset_id: str) -> Dataset:
        if dataset_id not in self.datasets:
            raise InputError(
                f"There is no dataset {dataset_id!r}; choose from {quote_some(self.datasets)}."
            )
        return self.datasets[dataset_id]

    def progress(self, stage: str, fraction: float) -> None:
        """Nobody is watching."""

    def run_parts(self, stage: str, work: Callable[[int], bytes], count: int) -> list[bytes]:
        return [work(index) for index in range(count)]
