"""A job's view of the service, from inside its process."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from multiprocessing.connection import Connection

from blockmotif.core.dataset import Dataset
from blockmotif.core.files import Files
from blockmotif.schema.limits import Limits
from blockmotif.schema.resources import Progress
from blockmotif.store.files import DatasetFiles, Storage
from blockmotif.worker.messages import AtStage

_PROGRESS_SECONDS = 0.2
_VERSION = version("blockmotif")


class LeaveJob(BaseException):
    """The rest of the job is for other processes, or for later."""


@dataclass
class WorkerContext:
    worker: Connection
    storage: Storage
    limits: Limits
    memory_bytes: int
    output_id: str
    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _reported: tuple[str, float] = ("", 0.0)
    _stages_reached: int = 0
    _in_part: bool = False

    @property
    def output_files(self) -> Files:
        return DatasetFiles(self.storage, self.output_id)

    def dataset(self, dataset_id: str) -> Dataset:
        from blockmotif.core.io.datasets import open_dataset

        if dataset_id not in self._datasets:
            self._datasets[dataset_id] = open_dataset(DatasetFiles(self.storage, dataset_id))
        return self._datasets[dataset_id]

    def progress(self, stage: str, fraction: float) -> None:
        last_stage, last_time = self._reported
        is_news = stage != last_stage or time.monotonic() > last_time + _PROGRESS_SECONDS
        if is_news and not self._in_part:
            self._reported = stage, time.monotonic()
            self.worker.send(Progress(stage=stage, fraction=fraction))

    def run_parts(self, stage: str, work: Callable[[int], bytes], count: int) -> list[bytes]:
        if count <= 1 or self._in_part:
            self.progress(stage, 0)
            return [work(index) for index in range(count)]
        self._stages_reached += 1
        # Parts are only ever reused by the same version, cutting the same work in the same way.
        message = AtStage(f"{_VERSION}/{self._stages_reached}/{count}/{stage}", stage, count)
        self._in_part = True
        while True:
            self.worker.send(message)
            answer: int | list[bytes] | None = self.worker.recv()
            if answer is None:
                raise LeaveJob
            if isinstance(answer, list):
                self._in_part = False
                return answer
            message = replace(message, output=work(answer))
