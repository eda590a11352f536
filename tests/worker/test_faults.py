"""Whatever is killed, accepted work ends in exactly one outcome."""

import os
import signal
import time

import pytest

from blockmotif.store.broker import TASK, celery_app
from blockmotif.store.errors import UnavailableError
from support.cluster import is_gone
from support.namespaces import RemotePostgres
from support.servers import S3, wait_until


def test_a_killed_job_process_costs_only_the_part_in_hand(either):
    cluster = either(lease_seconds=600)
    cluster.worker()
    job = cluster.submit(stages=["a"], parts=3, actions={"a-1": "wait"})
    os.kill(job.started("a-1"), signal.SIGKILL)
    job.started("a-1", times=2)
    job.go()
    assert job.result()["outputs"] == ["a-0", "a-1", "a-2"]
    assert len(job.starts("a-0")) == 1


def test_a_killed_idle_process_costs_nothing(embedded):
    cluster = embedded()
    cluster.worker()
    pid = cluster.submit().result()["pid"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: is_gone(pid))
    assert cluster.submit().ended().status == "succeeded"


def test_another_worker_takes_over_from_a_killed_one(deployed):
    cluster = deployed(lease_seconds=2)
    worker = cluster.worker()
    job = cluster.submit(stages=["a"], parts=3, actions={"a-1": "wait"})
    pid = job.started("a-1")
    worker.process.kill()
    cluster.worker()
    wait_until(lambda: is_gone(pid))
    job.go()
    assert job.result()["outputs"] == ["a-0", "a-1", "a-2"]
    assert [len(job.starts(step)) for step in ("a-0", "a-1")] == [1, 2]


def test_a_frozen_worker_that_wakes_late_changes_nothing(deployed):
    cluster = deployed(lease_seconds=2)
    frozen = cluster.worker()
    job = cluster.submit("wait")
    first = job.started()
    frozen.signal(signal.SIGSTOP)
    other = cluster.worker()
    job.go()
    outcome = job.ended(), job.result()
    assert job.result()["pid"] != first
    other.kill()
    frozen.signal(signal.SIGCONT)
    wait_until(lambda: frozen.said("gone to another worker"))
    assert (job.entry(), job.result()) == outcome
    assert cluster.submit().ended().status == "succeeded"


def test_work_survives_redis_being_flushed_and_restarted(deployed, redis):
    cluster = deployed()
    flushed = cluster.submit("wait")
    with redis.client() as client:
        wait_until(lambda: client.llen("blockmotif"))
        client.flushall()
    cluster.worker()
    flushed.started()
    redis.stop()
    while_down = cluster.submit()
    with pytest.raises(ConnectionError):
        cluster.store.broker.ping()
    flushed.go()
    assert flushed.ended().attempts == 1
    redis.start()
    assert while_down.ended().status == cluster.submit().ended().status == "succeeded"


def test_a_frozen_redis_does_not_hold_up_submissions(deployed, redis):
    cluster = deployed()
    cluster.worker()
    cluster.submit().ended()
    redis.process.send_signal(signal.SIGSTOP)
    began = time.monotonic()
    jobs = [cluster.submit() for _ in range(10)]
    assert time.monotonic() - began < 10  # waiting for Redis would take 3 s each
    redis.process.send_signal(signal.SIGCONT)
    assert {job.ended().status for job in jobs} == {"succeeded"}


def test_work_in_hand_survives_a_restart_of_postgres(deployed, postgres):
    cluster = deployed(lease_seconds=2)
    finishing, running = cluster.submit("wait"), cluster.submit("wait")
    cluster.worker(concurrency=2)
    finishing.started(), running.started()
    postgres.stop()
    try:
        with pytest.raises(UnavailableError):
            cluster.submit()
        finishing.go()
        time.sleep(3)  # longer than a lease
    finally:
        postgres.start()
    assert cluster.submit().ended().status == finishing.ended().status == "succeeded"
    running.go()
    assert running.ended().status == "succeeded"
    assert len(finishing.starts("main")) == len(running.starts("main")) == 1


def test_duplicate_messages_start_nothing_twice(either):
    cluster = either()
    job = cluster.submit("wait")
    cluster.worker(concurrency=2)
    with celery_app(cluster.store.settings) as app:
        for _ in range(10):
            app.send_task(TASK, task_id="the same message")
    job.started()
    cluster.submit().ended()  # whose message came after the copies
    job.go()
    assert job.ended().attempts == len(job.starts("main")) == 1


def test_a_half_written_message_is_passed_over(embedded):
    cluster = embedded()
    folder = cluster.store.settings.data_dir / "messages"
    folder.mkdir()
    (folder / f"0_{cluster.submit().id}.blockmotif.msg").touch()
    worker = cluster.worker()
    assert cluster.submit().ended().status == "succeeded"
    assert not worker.said("Traceback")


def test_messages_do_not_pile_up_behind_a_queue(deployed, redis):
    cluster = deployed(short_job_seconds=600)
    jobs = [cluster.submit("wait") for _ in range(5)]
    cluster.worker()
    wait_until(lambda: sum(len(job.starts("main")) for job in jobs) == 2)
    time.sleep(0.5)
    with redis.client() as client:
        client.config_resetstat()
        time.sleep(1.5)
        assert "cmdstat_lpush" not in client.info("commandstats")


def test_cancelling_as_a_job_finishes_leaves_one_outcome(either):
    cluster = either()
    cluster.worker()
    answers = []
    for delay in (0, 0.005, 0.01, 0.02, 0.2):
        job = cluster.submit("wait")
        job.started()
        job.go()
        time.sleep(delay)
        answers.append((job, job.cancel()))
    cluster.submit().ended()
    for job, answer in answers:
        assert job.entry() == answer
        assert answer.status == "cancelled" or job.result()["pid"] == job.started()


def test_a_worker_that_is_cut_off_from_postgres_changes_nothing_and_comes_back(embedded):
    with RemotePostgres(hosts=1) as postgres:
        cluster = embedded(database_url=postgres.url, lease_seconds=2)
        env = {"BLOCKMOTIF_DATABASE_URL": postgres.url_from(0)}
        remote = cluster.worker(env=env, launcher=postgres.hosts[0].launcher)
        job = cluster.submit("wait")
        first = job.started()
        with postgres.cut_off(0):
            job.go()
            near = cluster.worker()
            outcome = job.ended(), job.result()
            assert job.result()["pid"] != first
            near.kill()
        wait_until(lambda: remote.said("gone to another worker"))
        assert cluster.submit().ended().status == "succeeded"
        assert (job.entry(), job.result()) == outcome


def test_an_outage_of_s3_is_waited_out_though_a_reader_takes_it_for_a_bad_file(embedded):
    with S3() as s3:
        cluster = embedded(env=s3.env, max_attempts=1)
        job = cluster.submit("misread an outage")
        s3.stop()
        worker = cluster.worker()
        wait_until(lambda: job.entry().attempts > 1)
        assert worker.said("must wait for storage")
        s3.start()
        assert job.ended().status == "succeeded"
