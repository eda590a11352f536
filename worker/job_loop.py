"""A job process: run one assignment after another. It never touches the database."""

import gc
import logging
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.resources import Problem, Progress
from blockmotif.store import scratch
from blockmotif.store.children import attach
from blockmotif.store.errors import is_storage_outage
from blockmotif.store.files import UPLOADS, Storage, open_storage, require_room
from blockmotif.store.logs import configure_logging, log_context
from blockmotif.worker import problems
from blockmotif.worker.context import LeaveJob, WorkerContext
from blockmotif.worker.messages import Assignment, Failed, Succeeded

Perform = Callable[[Assignment, WorkerContext], Succeeded]

_MOST_STORED_BYTES = 480 * 2**20  # Postgres sends a value as hexadecimal, in at most 1 GiB

_held = ExitStack()
log = logging.getLogger("blockmotif.worker")


def serve(perform: Perform, warm_up: Iterable[object] = ()) -> None:
    """Takes a step of `warm_up` whenever no assignment is waiting."""
    worker = attach()
    steps = (True for _ in warm_up)
    with suppress(EOFError, ConnectionError):
        settings, memory_bytes = worker.recv()
        configure_logging(settings.log_level)
        storage, limits = open_storage(settings, create=False), settings.limits
        while True:
            while not worker.poll() and next(steps, False):
                gc.freeze()  # or each full collection would walk the libraries again
            assignment = worker.recv()
            with log_context(job_id=assignment.job_id), suppress(LeaveJob):
                context = WorkerContext(worker, storage, limits, memory_bytes, assignment.output_id)
                worker.send(Progress(stage="running", fraction=0))
                worker.send(_attempt(perform, assignment, context))


def _attempt(
    perform: Perform, assignment: Assignment, context: WorkerContext
) -> Succeeded | Failed:
    try:
        _take_scratch()
        outcome = _storable(perform(assignment, context))
        return replace(outcome, file_bytes=_file_bytes(assignment, outcome, context.storage))
    except LeaveJob:
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        if cause := error if is_storage_outage(error) else _storage_fault(context.storage):
            log.warning("The job must wait for storage: %r", cause)
            return Failed(problems.NO_STORAGE, then="wait")
        return _failure(error, context.memory_bytes)


def _failure(error: BaseException, memory_bytes: int) -> Failed:
    if isinstance(error, InputError):
        title = "Past a limit" if isinstance(error, LimitError) else "Invalid input"
        return Failed(Problem(title=title, status=422, detail=str(error), choices=error.choices))
    if isinstance(error, MemoryError):
        return Failed(problems.out_of_memory(memory_bytes))
    log.error("The job met a fault", exc_info=error)
    if isinstance(error, OSError):
        return Failed(problems.NO_STORAGE, then="retry")
    return Failed(problems.UNEXPECTED)


def _storage_fault(storage: Storage) -> OSError | None:
    """No failure is believed while storage is down, whatever a library made of the cause."""
    try:
        storage.ping()
        require_room(_take_scratch())
    except OSError as error:
        return error
    return None


@cache
def _take_scratch() -> Path:
    """Held for the life of the process."""
    tempfile.tempdir = os.environ["TMPDIR"]
    return _held.enter_context(scratch.holding(Path(tempfile.tempdir)))


def _file_bytes(assignment: Assignment, outcome: Succeeded, storage: Storage) -> dict[str, int]:
    folders = [assignment.job_id, *([assignment.output_id] if outcome.dataset else [])]
    sizes = {folder: storage.size(folder) for folder in folders}
    if assignment.reads_upload:  # these are about to go
        sizes[assignment.job_id] -= storage.size(f"{assignment.job_id}/{UPLOADS}")
    return sizes


def _storable(outcome: Succeeded) -> Succeeded:
    size = max(map(len, [outcome.result, *outcome.tables.values()]))
    if size > _MOST_STORED_BYTES:
        raise LimitError(
            f"Compressed, the result takes {size // 2**20:,} MiB, and at most "
            f"{_MOST_STORED_BYTES // 2**20} can be stored. Use fewer blocks or methods."
        )
    return outcome
