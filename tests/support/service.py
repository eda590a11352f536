"""The service as real processes, and fixtures that share one of each set-up in a session."""

import json
import os
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

import httpx
import pytest

from blockmotif.cli.processes import BLOCKMOTIF
from blockmotif.store.database import Database
from blockmotif.store.keys import create_key
from blockmotif.store.settings import Settings
from support.servers import Postgres, Redis, free_port, wait_until
from support.shared import data_path

WAIT = {"Prefer": "wait=120"}
MICE_MODEL = {"levels": ["hemisphere", "structure"], "motifs": {"side": ["L", "R"]}}

TINY_MODEL = {"levels": ["side", "region"], "repeat": "side"}
TINY_NODES = "node,side,region\n" + "".join(
    f"n{i},{'LR'[i // 6]},{'ab'[i % 2]}\n" for i in range(12)
)


def tiny_graph(number):
    pairs = [(i, j) for i in range(12) for j in range(i) if (i * i + j * (number + 3)) % 5 < 2]
    return "source,target\n" + "".join(f"n{i},n{j}\n" for i, j in pairs)


def tiny_files(numbers=range(3), nodes=TINY_NODES):
    graphs = [("graphs", (f"sub-{number}.csv", tiny_graph(number))) for number in numbers]
    return [*graphs, ("nodes", ("nodes.csv", nodes))] if nodes else graphs


def tiny_study(numbers=range(3)):
    """With an age for each subject."""
    ages = "".join(f"sub-{number},{20.5 + number**2}\n" for number in numbers)
    table = ("participants.csv", f"participant_id,age\n{ages}")
    return [*tiny_files(numbers), ("subjects", table)]


def tiny_spec(dataset_id, **fields):
    return {"kind": "motif_test", "data": {"dataset": dataset_id}, "model": TINY_MODEL, **fields}


def succeeded(response):
    work = response.json()
    assert work.get("status") == "succeeded", response.text
    return work


def refused(response, status):
    """The detail of a well-formed problem."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


class Api(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=150, trust_env=False)
        self.url, self.key = url, key

    def answers(self, path="/readyz"):
        with suppress(httpx.TransportError):
            return self.get(path).is_success

    def upload(self, files, headers=WAIT, **options):
        form = [*files, ("options", (None, json.dumps(options)))]
        return self.post("/v1/datasets", files=form, headers=headers)

    def submit(self, spec, headers=WAIT):
        return self.post("/v1/jobs", json=spec, headers=headers)

    def result(self, spec):
        return self.get(succeeded(self.submit(spec))["links"]["result"]).json()

    @cached_property
    def tiny(self):
        """The id of a dataset of three small graphs."""
        return succeeded(self.upload(tiny_files()))["id"]

    @cached_property
    def mice(self):
        folder = data_path("mice")
        paths = [("graphs", path) for path in sorted((folder / "graphs").iterdir())]
        paths += [("nodes", folder / "nodes.csv"), ("subjects", folder / "participants.csv")]
        files = [(field, (path.name, path.read_bytes())) for field, path in paths]
        return succeeded(self.upload(files))["id"]


class Site(ExitStack):
    """Processes that share their settings and a log. Leaving it ends them."""

    def __init__(self, folder, **env):
        super().__init__()
        own = {name: value for name, value in os.environ.items() if "BLOCKMOTIF_" not in name}
        self.data_dir, self.log = folder / "data", folder / "log"
        self.env = own | {"BLOCKMOTIF_DATA_DIR": str(self.data_dir)} | env

    def run(self, *arguments):
        command = [*BLOCKMOTIF, *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=120)

    def start(self, command, **options):
        with self.log.open("a") as log:
            process = subprocess.Popen(command, env=self.env, stderr=log, text=True, **options)
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def serve(self, *options, key=None, launcher=()):
        """An Api on a new `blockmotif serve`, which is its `process`."""
        command = [*launcher, *BLOCKMOTIF, "serve", "--port=0", *options]
        process = self.start(command, stdout=subprocess.PIPE)
        announcement = process.stdout.readline()
        assert announcement, self.log.read_text()
        api = self.enter_context(
            Api(f"http://127.0.0.1:{announcement.split(':')[-1].strip()}", key)
        )
        api.process, api.site = process, self
        return api

    def uvicorn(self):
        """An Api on plain uvicorn, which is still starting."""
        port, factory = free_port(), "blockmotif.service.app:create_app"
        options = [f"--port={port}", "--no-access-log"]
        self.start([sys.executable, "-m", "uvicorn", "--factory", factory, *options])
        return self.enter_context(Api(f"http://127.0.0.1:{port}"))

    def new_key(self, owner):
        url = self.env.get("BLOCKMOTIF_DATABASE_URL")
        database = Database(Settings(data_dir=self.data_dir, database_url=url))
        self.callback(database.engine.dispose)
        return create_key(database, owner)

    def new_caller(self, url):
        """An Api with the key of an owner who has nothing yet."""
        api = self.enter_context(Api(url, self.new_key(uuid.uuid4().hex)))
        api.site = self
        return api


@contextmanager
def deploy(folder):
    """Plain uvicorn and a separate worker, on Postgres and Redis."""
    with (
        Postgres() as postgres,
        Redis() as redis,
        Site(folder, **postgres.env, **redis.env) as site,
    ):
        site.start([*BLOCKMOTIF, "worker", "--workers=1"])
        url = site.uvicorn().url
        assert site.run("migrate").returncode == 0
        api = site.new_caller(url)
        api.postgres, api.redis = postgres, redis
        wait_until(api.answers)
        yield api


@pytest.fixture(scope="session")
def embedded_api(tmp_path_factory):
    """`blockmotif serve`, with no key. Tests must not make one."""
    with Site(tmp_path_factory.mktemp("embedded")) as site:
        yield site.serve("--workers=1")


@pytest.fixture(scope="session")
def deployed_api(tmp_path_factory):
    with deploy(tmp_path_factory.mktemp("deployed")) as api:
        yield api


@pytest.fixture(params=["embedded", "deployed"])
def api(request):
    return request.getfixturevalue(f"{request.param}_api")
