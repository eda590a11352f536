"""Start and stop a worker: a Celery consumer whose threads each drive a job process."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import NoReturn

from blockmotif.migrations.upgrade import is_current
from blockmotif.store import machine
from blockmotif.store.broker import TASK, celery_app
from blockmotif.store.errors import UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.logs import configure_logging
from blockmotif.store.settings import Settings
from blockmotif.store.tidy import TIDY_SECONDS, tidy
from blockmotif.worker.processes import ProcessPool
from blockmotif.worker.run import work
from blockmotif.worker.slots import Slots
from blockmotif.worker.sweeper import SWEEP_SECONDS, LeaseWatch, repeat

_FILL_DELAY_SECONDS = 2  # starting every process at once would slow the first job

log = logging.getLogger(__name__)


def run_worker(
    settings: Settings, concurrency: int | None = None, program: str = "blockmotif.worker.perform"
) -> NoReturn:
    """Work until SIGTERM or SIGINT, then exit. `program` is the module that job processes run."""
    configure_logging(settings.log_level)
    concurrency = concurrency or min(machine.cores(), 8)
    with (
        closing(Store(settings)) as store,
        closing(ProcessPool(program, settings, concurrency)) as pool,
    ):
        slots = Slots(store, concurrency)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: slots.close())
        _await_database(store, slots)
        _in_background(partial(_consume, store, slots, pool), 1)
        _in_background(LeaseWatch(store).sweep, SWEEP_SECONDS)
        _in_background(lambda: store.broker.call_workers(slots.fillable()), SWEEP_SECONDS)
        _in_background(partial(tidy, store), TIDY_SECONDS)
        log.info("The worker is ready to run %d tasks at once", concurrency)
        fill_at = time.monotonic() + _FILL_DELAY_SECONDS
        while not slots.closing:
            pool.fill(concurrency + 1 if time.monotonic() > fill_at else 1)
            time.sleep(0.1)
        log.info("Stopping: running work may go on for %g s", settings.shutdown_seconds)
        slots.wait_until_empty()
    # The consumer holds nothing of value, and may be in a long wait for a broker that is down.
    os._exit(0)


def _await_database(store: Store, slots: Slots) -> None:
    tries = 0
    while not slots.closing:
        with suppress(UnavailableError):
            if is_current(store.database):
                return
        if (tries := tries + 1) % 100 == 50:
            log.warning("Waiting for the database. Is it up, and has `blockmotif migrate` run?")
        time.sleep(0.1)


def _consume(store: Store, slots: Slots, pool: ProcessPool) -> None:
    app = celery_app(store.settings)
    app.conf.update(
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_enable_remote_control=False,  # with it, losing Redis ends the consumer
        worker_prefetch_multiplier=0,  # a limit would stall it: threads acknowledge late
    )

    def task() -> None:
        work(store, slots, pool)

    app.task(task, name=TASK)
    app.WorkController(
        pool_cls="threads",
        concurrency=slots.concurrency + 1,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def _in_background(chore: Callable[[], object], seconds: float) -> None:
    threading.Thread(target=repeat, args=(chore, seconds), daemon=True).start()
