"""A job process: run one assignment after another. It never touches the database."""

import gc
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from blockmotif.schema.errors import InputError, LimitError
from blockmotif.schema.resources import Problem, Progress
from blockmotif.store.files import open_storage
from blockmotif.store.logs import configure_logging, log_context
from blockmotif.worker import problems
from blockmotif.worker.context import LeaveJob, WorkerContext
from blockmotif.worker.messages import Assignment, Failed, Succeeded

Perform = Callable[[Assignment, WorkerContext], Succeeded]

_MOST_STORED_BYTES = 480 * 2**20  # Postgres sends a value as hexadecimal, in at most 1 GiB

log = logging.getLogger("blockmotif.worker")


def serve(perform: Perform, warm_up: Iterable[object] = ()) -> None:
    """Takes a step of `warm_up` whenever no assignment is waiting."""
    threading.Thread(target=_end_with_worker, daemon=True).start()
    worker = Connection(int(sys.argv[1]))
    steps = (True for _ in warm_up)
    with suppress(EOFError, ConnectionError):
        settings, memory_bytes = worker.recv()
        configure_logging(settings.log_level)
        storage, limits = open_storage(settings), settings.limits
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
        _keep_scratch()
        return _storable(perform(assignment, context))
    except InputError as error:
        title = "Past a limit" if isinstance(error, LimitError) else "Invalid input"
        return Failed(Problem(title=title, status=422, detail=str(error), choices=error.choices))
    except MemoryError:
        return Failed(problems.out_of_memory(context.memory_bytes))
    except OSError:
        log.exception("The job could not use its files")
        return Failed(problems.NO_STORAGE, may_retry=True)
    except LeaveJob:
        raise
    except BaseException:  # a panic in a Rust library is no Exception
        log.exception("The job met a fault")
        return Failed(problems.UNEXPECTED)


def _keep_scratch() -> None:
    """A folder that has not been touched for long passes for abandoned."""
    scratch = Path(os.environ["TMPDIR"])
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch.touch()
    tempfile.tempdir = str(scratch)


def _storable(outcome: Succeeded) -> Succeeded:
    size = max(map(len, [outcome.result, *outcome.tables.values()]))
    if size > _MOST_STORED_BYTES:
        raise LimitError(
            f"Compressed, the result takes {size // 2**20:,} MiB, and at most "
            f"{_MOST_STORED_BYTES // 2**20} can be stored. Use fewer blocks or methods."
        )
    return outcome


def _end_with_worker() -> None:
    """Nothing is written to standard input, which closes however the worker ends."""
    os.read(0, 1)
    os._exit(1)
