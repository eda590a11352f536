"""A store with real worker processes, and handles on the scripted jobs that they run."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from blockmotif.migrations.upgrade import migrate
from blockmotif.schema.analysis import JobSpecBase
from blockmotif.schema.datasets import DatasetOptions, Upload, UploadedFile
from blockmotif.schema.selection import Selection
from blockmotif.store import entries
from blockmotif.store.errors import UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.settings import Settings
from blockmotif.store.submission import draft_dataset, new_id, submit_job
from support.servers import settings_of, wait_until

OWNER = "lab"
REAL_JOBS = "blockmotif.worker.perform"
_WORKER = """
import sys
from blockmotif.store.settings import Settings
from blockmotif.worker.main import run_worker
run_worker(Settings(), int(sys.argv[1]), sys.argv[2])
"""


class Script(JobSpecBase):
    """See `support.scripted`. A step is "main" or STAGE-PART."""

    kind: Literal["script"] = "script"
    folder: str = "unused"
    stages: list[str] = []  # noqa: RUF012
    parts: int = 0
    actions: dict[str, str] = {}  # noqa: RUF012
    reads: list[str] = []  # noqa: RUF012

    def inputs(self):
        return [(Selection(dataset=dataset), []) for dataset in self.reads]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def at_once(*actions):
    """Each action's value or exception, with all of them started at the same moment."""
    barrier = threading.Barrier(len(actions))

    def run(action):
        barrier.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as threads:
        futures = [threads.submit(run, action) for action in actions]
    return [future.exception() or future.result() for future in futures]


def upload(store, content=b"a,b\n", *, owner=OWNER, idempotency_key=None, **options):
    with draft_dataset(store) as draft:
        path = draft.folder / "0"
        path.write_bytes(content)
        file = UploadedFile(
            name="g.csv",
            key=draft.add(path),
            size=len(content),
            sha256=hashlib.sha256(content).hexdigest(),
        )
        return draft.submit(
            owner, Upload(graphs=[file], options=DatasetOptions(**options)), idempotency_key
        )


class Group:
    """A process and its children, which can be signalled together."""

    def __init__(self, arguments, env, log, launcher=()):
        self.log = log
        inherited = {name: value for name, value in os.environ.items() if "BLOCKMOTIF_" not in name}
        paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [*launcher, sys.executable, "-P", *arguments],
                env=inherited | env | {"PYTHONPATH": os.pathsep.join(paths)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.killed = False

    def signal(self, number):
        with suppress(psutil.NoSuchProcess):
            if not self.killed:
                leader = psutil.Process(self.process.pid)
                for process in [leader, *leader.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.send_signal(number)

    def kill(self):
        if not self.killed:
            self.signal(signal.SIGKILL)
            self.process.wait()
            self.killed = True

    def said(self, text):
        return text in self.log.read_text()


@dataclass
class Handle:
    store: Store
    noun: str
    id: str
    folder: Path

    def entry(self):
        return entries.get(self.store, OWNER, self.noun, self.id)

    def ended(self, seconds=60):
        def look():
            with suppress(UnavailableError):
                return (entry := self.entry()).ended and entry

        return wait_until(look, seconds)

    def result(self):
        return json.loads(entries.result(self.store, self.ended()))

    def starts(self, step):
        """The process that made each start on the step."""
        lines = [line.split() for line in (self.folder / "starts").read_text().splitlines()]
        return [int(pid) for name, pid in lines if name == step]

    def started(self, step="main", times=1):
        return wait_until(lambda: self.starts(step)[times - 1 :])[0]

    def go(self):
        (self.folder / "go").touch()

    def cancel(self):
        return entries.cancel(self.store, OWNER, self.noun, self.id)


class Cluster:
    def __init__(self, folder, env=None, **settings):
        self.folder = folder
        settings = {"data_dir": folder / "data", **settings_of(env or {}), **settings}
        self.env = {
            f"BLOCKMOTIF_{name.upper()}": str(value)
            for name, value in settings.items()
            if value is not None
        }
        migrate(Settings(**settings))
        self.store = Store(Settings(**settings))
        self.groups = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for group in self.groups:
            group.kill()
        self.store.close()

    def start(self, *arguments, env=None, launcher=()):
        log = self.folder / f"{len(self.groups)}.log"
        self.groups.append(Group(arguments, self.env | (env or {}), log, launcher))
        return self.groups[-1]

    def worker(self, concurrency=1, program="support.scripted", env=None, launcher=()):
        return self.start("-c", _WORKER, str(concurrency), program, env=env, launcher=launcher)

    def serve(self, port, workers=0, env=None, launcher=()):
        options = [f"--port={port}", f"--workers={workers}"]
        return self.start("-m", "blockmotif.cli", "serve", *options, env=env, launcher=launcher)

    def submit(self, main=None, **fields):
        script = self._script(main, fields)
        return self._handle("job", submit_job(self.store, OWNER, script), script)

    def upload(self, main=None, **fields):
        script = self._script(main, fields)
        return self._handle(
            "dataset", upload(self.store, script.model_dump_json().encode()), script
        )

    def _script(self, main, fields):
        folder = self.folder / new_id()
        folder.mkdir()
        (folder / "starts").touch()
        return Script(
            **{"folder": str(folder), "actions": {"main": main} if main else {}, **fields}
        )

    def _handle(self, noun, entry, script):
        return Handle(self.store, noun, entry.id, Path(script.folder))
