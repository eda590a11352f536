from functools import partial

import pytest

from blockmotif.store import entries, garbage, tasks
from blockmotif.store.compression import compact
from blockmotif.store.ending import RESULT
from blockmotif.store.submission import submit_job
from blockmotif.store.tasks import LeaseLostError
from blockmotif.worker.problems import WORKER_LOST
from support.cluster import OWNER, Script, at_once, upload


def submit(store, **fields):
    return submit_job(store, OWNER, Script(**fields)).id


def job(store, job_id):
    return entries.get(store, OWNER, "job", job_id)


def test_each_task_goes_to_one_claimant(store):
    submitted = [submit(store) for _ in range(5)]
    claims = at_once(*[partial(tasks.claim_next, store)] * 8)
    assert sorted(claim.job_id for claim in claims if claim) == sorted(submitted)


def test_a_claim_that_was_taken_back_can_write_nothing(store):
    job_id = submit(store)
    stale = tasks.claim_next(store)
    tasks.hand_back(store, stale, WORKER_LOST)
    fresh = tasks.claim_next(store)
    for write, *arguments in [
        (tasks.renew, 1, None),
        (tasks.split, "stage", "label", 2),
        (tasks.finish_part, b"", 2),
        (tasks.succeed, {RESULT: b"stale"}),
        (tasks.fail, WORKER_LOST),
        (tasks.hand_back,),
    ]:
        with pytest.raises(LeaseLostError):
            write(store, stale, *arguments)
    tasks.succeed(store, fresh, {RESULT: b"fresh"})
    assert entries.result(store, job(store, job_id)) == b"fresh"
    assert job(store, job_id).attempts == 2


def test_only_losses_count_against_a_job(store):
    store.settings.max_attempts = 2
    job_id = submit(store)
    for loss in (None, None, WORKER_LOST, None, WORKER_LOST):
        assert not job(store, job_id).ended
        tasks.hand_back(store, tasks.claim_next(store), loss)
    assert job(store, job_id).error == WORKER_LOST.model_dump()


def test_of_a_cancel_and_a_finish_exactly_one_wins(store):
    for _ in range(20):
        job_id = submit(store)
        finished, answered = at_once(
            partial(tasks.succeed, store, tasks.claim_next(store), {RESULT: b"", "tables/t": b""}),
            partial(entries.cancel, store, OWNER, "job", job_id),
        )
        assert answered == job(store, job_id)
        assert (answered.status, type(finished), entries.table_names(store, answered)) in [
            ("succeeded", type(None), ["t"]),
            ("cancelled", LeaseLostError, []),
        ]


def test_parts_that_end_together_resume_their_job_once(store):
    job_id = submit(store)
    tasks.split(store, tasks.claim_next(store), "stage", "shuffling", 4)
    claims = [tasks.claim_next(store) for _ in range(4)]
    tasks.finish_part(store, claims.pop(), b"\3", 4)
    assert (job(store, job_id).stage, job(store, job_id).fraction) == ("shuffling", 0.25)
    assert not tasks.is_done(store, job_id, "stage")
    at_once(*(partial(tasks.finish_part, store, claim, bytes([claim.part]), 4) for claim in claims))
    assert tasks.outputs(store, job_id, "stage") == [b"\0", b"\1", b"\2", b"\3"]
    assert tasks.claim_next(store).stage == ""
    assert tasks.claim_next(store) is None


def test_a_stage_that_is_cut_differently_starts_afresh(store):
    job_id = submit(store)
    tasks.split(store, tasks.claim_next(store), "old version", "shuffling", 3)
    tasks.finish_part(store, tasks.claim_next(store), b"old", 3)
    tasks.split(store, tasks.claim_next(store), "new version", "shuffling", 2)
    assert tasks.outputs(store, job_id, "old version") == []
    assert [tasks.claim_next(store).stage for _ in range(2)] == ["new version"] * 2
    assert tasks.claim_next(store) is None


def test_a_job_waits_until_its_dataset_is_read(store):
    dataset = upload(store)
    job_id = submit(store, reads=[dataset.id])
    reading = tasks.claim_next(store)
    assert tasks.claim_next(store) is None
    store.files(dataset.id).put("edges", b"read")
    tasks.succeed(store, reading, {RESULT: b"{}"})
    assert tasks.claim_next(store).job_id == job_id
    garbage.collect(store)
    assert [path.name for path in (store.storage.root / dataset.id).iterdir()] == ["edges"]


def test_the_dataset_that_a_job_makes_exists_only_if_the_job_succeeds(store):
    maker, _ = submit(store, tags=["null"]), submit(store)
    made, spoilt = tasks.claim_next(store), tasks.claim_next(store)
    for claim in (made, spoilt):
        store.files(claim.output_id).put("edges", b"")
    tasks.succeed(store, made, {RESULT: b"{}"}, b"description")
    tasks.fail(store, spoilt, WORKER_LOST)
    entries.delete(store, OWNER, "job", maker)
    garbage.collect(store)
    (dataset,), _ = entries.list_page(store, OWNER, "dataset", tags=["null"])
    assert entries.result(store, dataset) == b"description"
    assert [path.name for path in store.storage.root.iterdir()] == [dataset.id] == [made.output_id]


def test_a_large_result_is_stored_compressed_and_read_whole(store):
    job_id, result = submit(store), b"[" + b"0.123456789," * 3_000_000 + b"0]"
    stored = compact(result)
    tasks.succeed(store, tasks.claim_next(store), {RESULT: stored})
    assert len(stored) < len(result) / 10
    assert entries.result(store, job(store, job_id)) == result
