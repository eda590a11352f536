"""Progress, parts, cancelling and limits, on real workers."""

import json
import signal
import time

import pytest

from blockmotif.store import entries
from blockmotif.store.submission import submit_job
from support.cluster import Script, is_gone
from support.servers import wait_until


def test_each_failure_has_its_reason_and_the_worker_goes_on(embedded):
    cluster = embedded(job_memory_bytes=200 * 2**20, max_attempts=2)
    expected = {
        "refuse": ("Line 3 has no target.", 1),
        "bug": ("a fault in blockmotif", 1),
        "lose a file": ("could not read or write", 2),
        "allocate": ("ran out of memory: it may use 0.2 GiB", 1),
        "hog": ("ran out of memory: it may use 0.2 GiB", 1),
        "die": ("runs out of memory", 2),
    }
    jobs = {action: cluster.submit(action) for action in expected}
    worker = cluster.worker()
    for action, (reason, attempts) in expected.items():
        entry = jobs[action].ended()
        assert reason in entry.error["detail"]
        assert entry.attempts == len(jobs[action].starts("main")) == attempts
    assert cluster.submit().ended().status == "succeeded"

    assert "private" not in str(jobs["bug"].entry())
    lines = [json.loads(line) for line in worker.log.read_text().splitlines()]
    (logged,) = [line for line in lines if "a private detail" in line.get("exception", "")]
    assert logged["job_id"] == jobs["bug"].id


def test_a_job_fails_with_the_dataset_that_it_waited_for(embedded):
    cluster = embedded()
    dataset = cluster.upload("refuse")
    job = cluster.submit(reads=[dataset.id])
    cluster.worker()
    assert job.ended().error["detail"].endswith("could not be read. Line 3 has no target.")
    assert not job.starts("main")


def test_cancelling_stops_native_code_within_two_seconds(either):
    cluster = either()
    cluster.worker()
    job = cluster.submit("native")
    pid = job.started()
    wait_until(lambda: (job.entry().stage, job.entry().fraction) == ("at main", 0.25))
    assert job.cancel().status == "cancelled"
    wait_until(lambda: is_gone(pid), 2)
    assert cluster.submit().ended().status == "succeeded"


def test_the_time_limit_stops_native_code(embedded):
    cluster = embedded(job_time_limit_seconds=2)
    cluster.worker()
    job = cluster.submit("native")
    assert "time limit of 2 seconds" in job.ended().error["detail"]
    assert all(map(is_gone, job.starts("main")))


def test_a_job_that_outlasts_its_lease_starts_once(deployed):
    cluster = deployed(lease_seconds=2)
    job = cluster.submit("native")
    workers = [cluster.worker(), cluster.worker()]
    job.started()
    wait_until(lambda: all(worker.said("is ready") for worker in workers))
    time.sleep(4)
    assert (len(job.starts("main")), job.entry().attempts) == (1, 1)


def test_parts_spread_over_workers_and_nobody_waits_for_them(either):
    cluster = either()
    job = cluster.submit(stages=["a", "b"], parts=3, actions={"a-0": "wait"})
    cluster.worker(), cluster.worker()
    assert job.started("a-0") != job.started("a-2")
    wait_until(lambda: job.entry().fraction == pytest.approx(2 / 3))
    assert job.entry().stage == "a"
    # The process that did the other parts is free again.
    wait_until(lambda: cluster.submit().result()["pid"] == job.started("a-2"))
    job.go()
    steps = ["a-0", "a-1", "a-2", "b-0", "b-1", "b-2"]
    assert job.result()["outputs"] == steps
    assert [len(job.starts(step)) for step in [*steps, "main"]] == [1] * 7


def test_a_short_job_passes_long_ones(either):
    cluster = either(short_job_seconds=1)
    first = cluster.submit("wait")
    cluster.worker()
    first.started()
    second = cluster.submit("wait")
    second.started()
    assert cluster.submit().ended().status == "succeeded"
    assert not first.entry().ended
    assert not second.entry().ended
    first.go(), second.go()
    assert first.ended().status == second.ended().status == "succeeded"
    assert len(first.starts("main")) == 1


def test_on_sigterm_work_finishes_or_is_handed_back(either):
    cluster = either(shutdown_seconds=2, max_attempts=1, lease_seconds=600)
    nearly_done, long = cluster.submit("wait"), cluster.submit("wait")
    worker = cluster.worker(concurrency=2)
    nearly_done.started(), long.started()
    worker.signal(signal.SIGTERM)
    wait_until(lambda: worker.said("Stopping"))
    untouched = cluster.submit()
    nearly_done.go()
    assert worker.process.wait(30) == 0
    assert is_gone(long.started())
    assert not worker.said("Traceback")
    assert (nearly_done.entry().status, untouched.entry().status) == ("succeeded", "queued")
    long.go()
    cluster.worker()
    assert long.ended().status == "succeeded"


def test_a_jobs_child_process_is_measured_and_stopped_with_it(embedded):
    cluster = embedded(job_memory_bytes=200 * 2**20)
    cluster.worker()
    hog = cluster.submit("child hog")
    assert "ran out of memory" in hog.ended().error["detail"]
    cancelled = cluster.submit("child native")
    children = [hog.started("child"), cancelled.started("child")]
    cancelled.cancel()
    wait_until(lambda: all(map(is_gone, children)), 10)  # they would sleep for minutes


def test_a_long_job_and_a_flood_of_another_owners_both_get_on(embedded):
    cluster = embedded(short_job_seconds=0.2)
    nap = {"folder": str(cluster.submit().folder), "actions": {"main": "nap"}}
    flood = [submit_job(cluster.store, "other", Script(**nap)).id for _ in range(300)]
    long = cluster.submit(stages=["a"], parts=10, actions={f"a-{n}": "nap" for n in range(10)})
    cluster.worker()
    assert long.ended().status == "succeeded"
    assert 200 < len(entries.unfinished_among(cluster.store, flood)) < 300


def test_a_result_past_the_quota_fails_its_job_and_leaves_no_file(embedded):
    cluster = embedded(max_stored_bytes=3 * 2**20)
    cluster.worker()
    first = cluster.upload("store").ended()
    assert 2**21 < first.stored_bytes < 2**21 + 1000
    assert "quota of 3,145,728 bytes" in cluster.upload("store").ended().error["detail"]
    wait_until(lambda: [path.name for path in cluster.store.storage.root.iterdir()] == [first.id])
