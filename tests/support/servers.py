"""Real Postgres, Redis and S3 servers of the tests' own, on free loopback ports."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import redis

from blockmotif.store.bucket import Bucket
from blockmotif.store.settings import Settings
from support.shared import unavailable


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def free_port():
    return free_ports(1)[0]


def wait_until(condition, seconds=60, *, every=0.02):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(every)
    return value


def program(name):
    # Debian keeps servers' programs off the PATH.
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or max(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None
    )
    return str(found) if found else unavailable(f"{name} is not installed")


class Server:
    """Runs inside `with`, and keeps its port and data across `stop` and `start`."""

    user = None
    stop_signal = signal.SIGKILL

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="blockmotif-test-"))
        self.process = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        """Runs once, before the first start."""

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=output, stderr=output
            )

        def ready():
            assert self.process.poll() is None, log.read_text()
            with suppress(OSError, psycopg.OperationalError, redis.RedisError):
                return self.answers()

        wait_until(ready, 120)

    def stop(self):
        """As a crash would: without saving anything."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()


class Postgres(Server):
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    stop_signal = signal.SIGQUIT

    @property
    def url(self):
        return f"postgresql://tester@127.0.0.1:{self.port}/postgres"

    @property
    def env(self):
        return {"BLOCKMOTIF_DATABASE_URL": self.url}

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make and remove than a database."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def prepare(self):
        initdb = program("initdb")
        if self.user:
            shutil.chown(self.folder, self.user)
        subprocess.run(
            [initdb, "data", "--username=tester", "--auth=trust", "--no-sync", "--encoding=UTF8"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def command(self):
        # The tests crash the server but never the machine, so they need no fsync.
        options = f"-D data -h 127.0.0.1 -p {self.port} -F -c unix_socket_directories="
        return [program("postgres"), *options.split()]

    def answers(self):
        with psycopg.connect(self.url):
            return True


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    @property
    def env(self):
        return {"BLOCKMOTIF_BROKER_URL": self.url}

    @property
    def socket(self):
        return self.folder / "socket"

    def command(self):
        options = f"--bind 127.0.0.1 --port {self.port} --unixsocket {self.socket} --save"
        return [program("redis-server"), *options.split(), ""]

    def client(self):
        return redis.Redis.from_url(self.url)

    def answers(self):
        with self.client() as client:
            return client.ping()


class S3(Server):
    """SeaweedFS, which makes the bucket on the first write."""

    url = "s3://blockmotif/files"

    @property
    def env(self):
        return {
            "BLOCKMOTIF_STORAGE_URL": self.url,
            "BLOCKMOTIF_S3_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "BLOCKMOTIF_S3_ACCESS_KEY_ID": "tester",
            "BLOCKMOTIF_S3_SECRET_ACCESS_KEY": self.secret,
        }

    def prepare(self):
        self.secret = secrets.token_hex(16)
        self.port, *self.inner_ports = free_ports(8)
        identity = {
            "name": "tester",
            "credentials": [{"accessKey": "tester", "secretKey": self.secret}],
            "actions": ["Admin", "Read", "List", "Write"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def command(self):
        parts = ["master", "volume", "filer"]
        names = ["s3.port.grpc", *(f"{part}.port{end}" for part in parts for end in ("", ".grpc"))]
        return [
            program("weed"),
            *f"server -dir={self.folder} -ip=127.0.0.1 -ip.bind=127.0.0.1".split(),
            *f"-s3 -s3.config=s3.json -s3.port={self.port} -s3.port.iceberg=0".split(),
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=32",
            f"-filer.localSocket={self.folder}/filer.sock",
            f"-s3.localSocket={self.folder}/s3.sock",
            *(f"-{name}={port}" for name, port in zip(names, self.inner_ports, strict=True)),
        ]

    def stop(self):
        super().stop()
        for port in getattr(self, "inner_ports", []):
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()

    def answers(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        bucket = Bucket(Settings(data_dir=self.folder / "client", **settings_of(self.env)))
        bucket.put("ready", b"yes")
        return True


def settings_of(env):
    """BLOCKMOTIF_* variables as arguments of Settings."""
    return {name.removeprefix("BLOCKMOTIF_").lower(): value for name, value in env.items()}
