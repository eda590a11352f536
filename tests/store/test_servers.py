"""The servers that operators really have, and the variables that other programs leave set."""

import json
import os
import subprocess
import sys

import pytest
import sqlalchemy as sa

from blockmotif.store import entries, machine, tasks
from blockmotif.store.broker import TASK, Broker, celery_app
from blockmotif.store.settings import Settings
from blockmotif.store.submission import submit_job
from support.cluster import OWNER, Cluster, Script, at_once
from support.namespaces import Namespace
from support.servers import Redis, Server, program
from support.shared import ROOT


class TlsRedis(Redis):
    def prepare(self):
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
        names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        command = [program("openssl"), *make.split(), *names.split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def command(self):
        tls = "--tls-cert-file cert --tls-key-file key --tls-auth-clients no"
        return [*super().command(), *f"--port 0 --tls-port {self.port} {tls}".split()]

    def answers(self):
        return self.socket.exists()


class Sentinel(Redis):
    def __init__(self, master):
        self.master = master

    def command(self):
        watch = f"sentinel monitor main 127.0.0.1 {self.master.port} 1"
        (self.folder / "conf").write_text(f"bind 127.0.0.1\nport {self.port}\n{watch}\n")
        return [program("redis-server"), "conf", "--sentinel"]


class PgBouncer(Server):
    """In transaction mode, with fewer sessions than it has clients."""

    def __init__(self, postgres):
        self.postgres, self.user = postgres, postgres.user

    @property
    def url(self):
        return f"postgresql://tester@127.0.0.1:{self.port}/postgres"

    def command(self):
        self.folder.chmod(0o755)
        (self.folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres.port} user=tester\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        )
        return [program("pgbouncer"), "ini"]

    def answers(self):
        return type(self.postgres).answers(self)


def test_s3_takes_our_keys_or_else_the_aws_variables_or_else_the_role(tmp_path):
    more_and_more = [
        {"BLOCKMOTIF_S3_ENDPOINT": "{url}/ours", "AWS_ENDPOINT_URL_S3": "{url}/theirs"},
        {"AWS_ACCESS_KEY_ID": "aws", "AWS_SECRET_ACCESS_KEY": "s", "AWS_SESSION_TOKEN": "token"},
        {"BLOCKMOTIF_S3_ACCESS_KEY_ID": "ours", "BLOCKMOTIF_S3_SECRET_ACCESS_KEY": "s"},
    ]
    with Namespace("--net") as network:
        network.run(f"{program('ip')} link set lo up")
        script = [sys.executable, "-P", ROOT / "tests/support/aws.py", json.dumps(more_and_more)]
        env = {"BLOCKMOTIF_DATA_DIR": str(tmp_path)}
        writes = subprocess.check_output([*network.launcher, *script], env=env, text=True)
    assert writes.splitlines() == [
        "/ours/bucket/file role of-the-role",
        "/ours/bucket/file aws token",
        "/ours/bucket/file ours None",
    ]


def send(**settings):
    with celery_app(Settings(**settings)) as app:
        app.send_task(TASK, ignore_result=True)


def messages(redis):
    with redis.client() as client:
        return client.llen("blockmotif")


def test_celerys_own_variables_do_not_move_our_messages(tmp_path, monkeypatch):
    with Redis() as theirs:
        for name in ("BROKER_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
            monkeypatch.setenv(f"CELERY_{name}", theirs.url)
        send(data_dir=tmp_path)
        assert (messages(theirs), len(list(tmp_path.glob("messages/*")))) == (0, 1)


def test_rediss_checks_the_certificate_and_its_name():
    with TlsRedis() as redis:
        trusted = f"?ssl_ca_certs={redis.folder}/cert"

        def ping(host, query=""):
            Broker(Settings(broker_url=f"rediss://{host}:{redis.port}/0{query}")).ping()

        ping("127.0.0.1", trusted)
        ping("localhost", "?ssl_cert_reqs=none")
        for wrong in (["127.0.0.1"], ["localhost", trusted]):
            with pytest.raises(ConnectionError) as refusal:
                ping(*wrong)
            assert "CERTIFICATE_VERIFY_FAILED" in str(refusal.value.__cause__)


def test_a_sentinel_leads_to_its_master(tmp_path):
    with Redis() as master, Sentinel(master) as sentinel:
        url = f"sentinel://127.0.0.1:{sentinel.port}/0"
        with pytest.raises(ValueError, match="the name of its master"):
            Settings(broker_url=url)
        send(broker_url=url, sentinel_master="main")
        assert messages(master) == 1
        with Cluster(tmp_path, broker_url=url, sentinel_master="main") as cluster:
            cluster.worker()
            assert cluster.submit().ended().status == "succeeded"


def test_pgbouncer_may_give_each_transaction_another_session(tmp_path, postgres):
    def work():
        for _ in range(8):
            submit_job(store, OWNER, Script())
            tasks.succeed(store, tasks.claim_next(store), {})

    with PgBouncer(postgres) as pooler, Cluster(tmp_path, database_url=pooler.url) as cluster:
        store = cluster.store
        assert at_once(*[work] * 4) == [None] * 4
        assert len(entries.list_page(store, OWNER, "job", status="succeeded")[0]) == 32
        with store.database.write() as connection:
            connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


def test_a_refused_statement_is_no_outage(store):
    too_many = f"SELECT {','.join('1' * 3000)}"  # both drivers call this an OperationalError
    with pytest.raises(sa.exc.OperationalError), store.database.read() as connection:
        connection.exec_driver_sql(too_many)


def test_the_cores_are_those_that_the_process_may_use():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert machine.cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)
