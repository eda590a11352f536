"""Watch over a job process, and speak to the database for it."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from blockmotif.schema.resources import Problem, Progress
from blockmotif.store import tasks
from blockmotif.store.ending import REQUEST, RESULT, TABLES, read_document
from blockmotif.store.errors import QuotaError, UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.logs import log_context
from blockmotif.store.tables import DATASET
from blockmotif.store.tasks import Claim, LeaseLostError
from blockmotif.worker import problems
from blockmotif.worker.messages import Assignment, AtStage, Failed, Succeeded
from blockmotif.worker.processes import JobProcess, ProcessPool
from blockmotif.worker.slots import Slots

_WATCH_SECONDS = 0.05
_RENEW_SECONDS = 0.5

Value = TypeVar("Value")
log = logging.getLogger(__name__)


def work(store: Store, slots: Slots, pool: ProcessPool) -> None:
    """Run tasks until there is none for this thread."""
    try:
        claim = slots.claim()
        while claim:
            with log_context(job_id=claim.job_id):
                claim = Run(store, slots, pool, claim).follow() or slots.claim()
    except UnavailableError as error:
        log.warning("%s %s", error, error.__cause__)
    finally:
        slots.release()


class _StopError(Exception):
    """The process must be killed. Without a failure, its task is merely handed back."""

    def __init__(self, failure: Failed | None = None) -> None:
        self.failure = failure


class Run:
    """One process's passage through one job, which may take in many of its tasks."""

    def __init__(self, store: Store, slots: Slots, pool: ProcessPool, claim: Claim) -> None:
        self._store, self._slots, self._pool, self._claim = store, slots, pool, claim
        self._progress: Progress | None = None
        self._renewed_at = time.monotonic()
        self._turn_began_at = self._renewed_at
        self._begun = False  # the time that a new process takes to start is not the job's

    def follow(self) -> Claim | None:
        """Returns a claim on another job, if one came up between this job's parts."""
        log.info("Working on a %s", self._claim.kind)
        try:
            try:
                with self._pool.lend() as process:
                    return self._converse(process)
            except _StopError as stop:
                self._record(stop.failure)
            except QuotaError as error:
                self._record(Failed(Problem(title="Past a limit", status=507, detail=str(error))))
            except (LeaseLostError, UnavailableError):
                raise
            except Exception:  # such as a statement that the database refuses
                log.exception("The worker met a fault")
                self._record(Failed(problems.UNEXPECTED))
        except LeaseLostError:
            log.info("Stopped: the job has ended, or has gone to another worker")
        return None

    def _converse(self, process: JobProcess) -> Claim | None:
        try:
            process.connection.send(self._insist(self._assignment))
            while isinstance(message := self._receive(process), AtStage):
                claim = self._advance(message)
                if claim is None or claim.job_id != self._claim.job_id:
                    with suppress(OSError):
                        process.connection.send(None)
                    return claim
                self._claim = claim
                process.connection.send(self._direct(message))
        except (EOFError, OSError):
            raise _StopError(Failed(problems.process_ended(process.kill()), "retry")) from None
        self._record(message)
        return None

    def _assignment(self) -> Assignment:
        claim = self._claim
        with self._store.database.read() as connection:
            request = read_document(connection, claim.job_id, REQUEST)
        if request is None:
            raise LeaseLostError
        return Assignment(claim.job_id, claim.kind == DATASET, request, claim.output_id)

    def _receive(self, process: JobProcess) -> Any:
        while True:
            self._watch(process)
            if process.connection.poll(_WATCH_SECONDS):
                message = process.connection.recv()
                if not isinstance(message, Progress):
                    return message
                if not self._begun:
                    self._begun = True
                    self._slots.start_clock()
                # On its way to a part, the process passes stages that the job has left behind.
                self._progress = None if self._claim.stage else message

    def _watch(self, process: JobProcess) -> None:
        if process.used_bytes > self._pool.memory_bytes:
            raise _StopError(Failed(problems.out_of_memory(self._pool.memory_bytes)))
        if time.monotonic() - self._renewed_at > _RENEW_SECONDS:
            with suppress(UnavailableError):
                self._renew()
        if self._slots.closed:
            raise _StopError
        if self._begun and self._slots.must_give_way():
            self._insist(self._renew)  # so that its working time marks the job as long
            raise _StopError

    def _renew(self) -> None:
        before, self._renewed_at = self._renewed_at, time.monotonic()
        elapsed_ms = round(1000 * (self._renewed_at - before)) if self._begun else 0
        worked_ms = tasks.renew(self._store, self._claim, elapsed_ms, self._progress)
        if worked_ms > 1000 * (limit := self._store.settings.job_time_limit_seconds):
            raise _StopError(Failed(problems.out_of_time(limit)))

    def _advance(self, at: AtStage) -> Claim | None:
        """Record how far the process has come, and return the claim to go on with."""
        store, claim = self._store, self._claim
        if at.output is not None:
            self._insist(tasks.finish_part, store, claim, at.output, at.count)
        elif claim.stage == at.key or self._insist(tasks.is_done, store, claim.job_id, at.key):
            return claim
        else:
            self._insist(tasks.split, store, claim, at.key, at.label, at.count)
            store.broker.call_workers(min(at.count - 1, self._slots.concurrency + 1))
        self._progress = None
        # Coming back to a job costs time, so it keeps its process for a whole turn.
        if time.monotonic() - self._turn_began_at < store.settings.short_job_seconds:
            return self._insist(self._slots.claim, claim.job_id)
        self._turn_began_at = time.monotonic()
        return self._insist(self._slots.claim)

    def _direct(self, at: AtStage) -> int | list[bytes]:
        if self._claim.stage == at.key:
            return self._claim.part
        outputs = self._insist(tasks.outputs, self._store, self._claim.job_id, at.key)
        if len(outputs) != at.count:
            raise LeaseLostError
        return outputs

    def _record(self, outcome: Succeeded | Failed | None) -> None:
        store, claim = self._store, self._claim
        if outcome is None:
            self._insist(tasks.hand_back, store, claim)
            log.info("Handed back")
        elif isinstance(outcome, Succeeded):
            tables = {TABLES + name: table for name, table in outcome.tables.items()}
            documents = {RESULT: outcome.result, **tables}
            listed = outcome.dataset, outcome.headline, outcome.file_bytes
            self._insist(tasks.succeed, store, claim, documents, *listed)
            log.info("Succeeded")
        elif outcome.then == "wait":
            self._insist(partial(tasks.hand_back, waiting_for="storage"), store, claim)
            time.sleep(_RENEW_SECONDS)  # rather than race through the whole queue
        elif outcome.then == "retry":
            pause = "storage" if outcome.problem == problems.NO_STORAGE else None
            self._insist(partial(tasks.hand_back, waiting_for=pause), store, claim, outcome.problem)
            log.warning("Lost an attempt: %s", outcome.problem.title)
        else:
            self._insist(tasks.fail, store, claim, outcome.problem)
            log.info("Failed: %s", outcome.problem.title)

    def _insist(self, action: Callable[..., Value], *arguments: Any) -> Value:
        """Outlast a database that is down, rather than lose the work in hand."""
        while not self._slots.closed:
            try:
                return action(*arguments)
            except UnavailableError:
                time.sleep(_RENEW_SECONDS)
            # A full disk may have room for this, and none for a result. Waiting is no work.
            with suppress(UnavailableError, LeaseLostError):
                tasks.renew(self._store, self._claim, 0, None)
            self._renewed_at = time.monotonic()
        return action(*arguments)
