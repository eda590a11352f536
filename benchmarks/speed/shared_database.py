"""What each worker asks of the Postgres that they all share, which bounds how many there can be."""

import os
import subprocess
import time
from statistics import median

import pytest

from benchmarks.speed.growth import LONG_STUDY
from benchmarks.speed.measure import Bench, Rows, timed
from blockmotif.cli.processes import BLOCKMOTIF
from blockmotif.migrations.upgrade import migrate
from blockmotif.schema.power_study import PowerStudy
from blockmotif.store import entries, tasks
from blockmotif.store.handle import Store
from blockmotif.store.settings import Settings
from blockmotif.store.submission import submit_job
from support.servers import Postgres, program

HEADER = ["On Postgres", "Measured"]

_OWNER, _WORKERS, _PARTS = "bench", 100, 2000
_STUDY = PowerStudy(**LONG_STUDY)
_PARTS_AND_CONNECTIONS = """
SELECT (SELECT count(*) FROM tasks WHERE stage <> ''), count(*) FROM pg_stat_activity
WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
"""


class _DurablePostgres(Postgres):
    def command(self):
        return [word for word in super().command() if word != "-F"]


def postgres(bench: Bench) -> Rows:
    try:
        program("postgres")
    except pytest.skip.Exception as reason:
        yield ["Skipped", str(reason)]
        return
    with _DurablePostgres() as server:
        settings = Settings(database_url=server.url, data_dir=bench.new_folder())
        migrate(settings)
        store = Store(settings)
        yield from _real_worker(store, server.env | {"BLOCKMOTIF_DATA_DIR": str(settings.data_dir)})
        yield from _bookkeeping(store)
        store.close()


def _real_worker(store: Store, env: dict[str, str]) -> Rows:
    job = submit_job(store, _OWNER, _STUDY)
    command = [*BLOCKMOTIF, "worker", "--workers=1", "--attached"]
    counts = []
    streams = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | env, **streams):
        while not (job := entries.get(store, _OWNER, "job", job.id)).ended:
            with store.database.read() as connection:
                counts.append(connection.exec_driver_sql(_PARTS_AND_CONNECTIONS).one())
            time.sleep(0.5)
    assert job.status == "succeeded", job.error
    parts, connections = map(max, zip(*counts, strict=True))
    seconds = (job.finished_at - job.started_at).total_seconds()
    yield ["Connections held by a busy worker with one slot", str(connections)]
    yield ["Working on one part of a power study", f"{seconds / parts:.2f} s"]


def _bookkeeping(store: Store) -> Rows:
    """One caller plays every worker in turn, so nothing waits for a lock."""
    submit_job(store, _OWNER, _STUDY)
    tasks.split(store, tasks.claim_next(store), "stage", "label", _PARTS)
    claims = [tasks.claim_next(store) for _ in range(_WORKERS)]

    def next_part() -> None:
        tasks.finish_part(store, claims.pop(0), bytes(1000), _PARTS)
        claims.append(tasks.claim_next(store))

    def sweep() -> None:
        assert len(tasks.heartbeats(store)) == _WORKERS
        tasks.next_job(store, [], short_only=True)

    for name, step in {
        "Recording a part and claiming the next": next_part,
        "Renewing a lease": lambda: tasks.renew(store, claims[0], 1, None),
        f"A worker's sweep over {_WORKERS} leases": sweep,
    }.items():
        yield [name, f"{1000 * median(timed(step)[0] for _ in range(500)):.1f} ms"]
