"""A deployment, and the things that go wrong with it. A fault returns when it is over."""

import signal
import time
from contextlib import suppress

import psutil
from kombu.exceptions import OperationalError
from redis import RedisError

from blockmotif.store.broker import TASK, celery_app
from support.cluster import REAL_JOBS
from support.servers import free_ports

WORKERS = 2
_LONGEST_OUTAGE_SECONDS = 15


class Deployment:
    """Each worker is on a network of its own, and all processes share one small disk."""

    def __init__(self, cluster, disk, postgres, redis, rng):
        self.cluster, self.disk, self.postgres, self.redis = cluster, disk, postgres, redis
        self.rng = rng
        self.apis = {port: self._api(port) for port in free_ports(2)}
        self.workers = [self._worker(host) for host in range(WORKERS)]
        self.faults = [
            self.kill_job_processes,
            self.kill_worker,
            self.stop_worker,
            self.freeze_worker,
            self.partition_worker,
            self.kill_api,
            self.flush_redis,
            self.crash_redis,
            self.crash_postgres,
            self.duplicate_messages,
            self.fill_disk,
            self.lose_storage,
        ]

    def kill_job_processes(self):
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.rng.choice(self.workers).process.pid).children():
                child.kill()

    def kill_worker(self):
        self._replace_worker(0, signal.SIGKILL)

    def stop_worker(self):
        self._replace_worker(1, signal.SIGTERM)

    def freeze_worker(self):
        worker = self.rng.choice(self.workers)
        worker.signal(signal.SIGSTOP)
        self._last_up_to_two_leases()
        worker.signal(signal.SIGCONT)

    def partition_worker(self):
        with self.postgres.cut_off(self.rng.randrange(WORKERS)):
            self._last_up_to_two_leases()

    def kill_api(self):
        port = self.rng.choice(list(self.apis))
        self.apis[port].kill()
        self.apis[port] = self._api(port)

    def flush_redis(self):
        with self.redis.client() as client, suppress(RedisError):  # it may have crashed too
            client.flushall()

    def crash_redis(self):
        self._crash(self.redis)

    def crash_postgres(self):
        self._crash(self.postgres)

    def duplicate_messages(self):
        with celery_app(self.cluster.store.settings) as app, suppress(OperationalError):
            for _ in range(20):
                app.send_task(TASK, task_id="the same message")

    def fill_disk(self):
        with self.disk.full():
            until = time.monotonic() + self.rng.uniform(1, _LONGEST_OUTAGE_SECONDS)
            while time.monotonic() < until:
                time.sleep(0.2)
                self.disk.fill()  # with whatever has been freed

    def lose_storage(self):
        with self.disk.unmounted("files"):
            time.sleep(self.rng.uniform(1, _LONGEST_OUTAGE_SECONDS))

    def _api(self, port):
        return self.cluster.serve(port, launcher=self.disk.launcher)

    def _worker(self, host):
        env = {
            "BLOCKMOTIF_DATABASE_URL": self.postgres.url_from(host),
            "BLOCKMOTIF_BROKER_URL": f"redis+socket://{self.redis.socket}",
        }
        launcher = [*self.postgres.hosts[host].launcher, *self.disk.launcher]
        return self.cluster.worker(1, REAL_JOBS, env, launcher)

    def _replace_worker(self, host, number):
        self.workers[host].signal(number)
        self.workers[host] = self._worker(host)

    def _last_up_to_two_leases(self):
        time.sleep(self.rng.uniform(1, 2 * self.cluster.store.settings.lease_seconds))

    def _crash(self, server):
        server.stop()
        time.sleep(self.rng.uniform(0, 3))
        server.start()
