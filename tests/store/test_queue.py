"""Owners take turns, and a turn costs the same however long the queue is."""

from datetime import timedelta
from functools import partial

import pytest
import sqlalchemy as sa

from blockmotif.store import entries, queue, tables, tasks
from blockmotif.store.ending import RESULT
from blockmotif.store.errors import QuotaError
from blockmotif.store.submission import new_id, submit_job
from blockmotif.worker.problems import WORKER_LOST
from support.cluster import OWNER, Script, at_once, upload


def submit(store, owner=OWNER, **fields):
    return submit_job(store, owner, Script(**fields)).id


def finish(store, claim, **given):
    tasks.succeed(store, claim, {RESULT: b"{}"}, **given)
    return claim


def test_one_slot_goes_round_the_owners(store):
    for owner in "aaaabcc":
        submit(store, owner)
    served = []
    claims = [finish(store, tasks.claim_next(store, served)) for _ in range(7)]
    assert "".join(claim.owner for claim in claims) == "abcacaa"


def test_a_free_slot_goes_to_the_owner_who_holds_the_fewest(store):
    submit(store, "a")
    tasks.split(store, tasks.claim_next(store), "stage", "label", 50)
    assert [tasks.claim_next(store).part for _ in range(3)] == [0, 1, 2]
    for _ in range(5):
        submit(store, "b")
    served = []
    assert "".join(tasks.claim_next(store, served).owner for _ in range(6)) == "bbbaba"


def test_a_long_job_gives_way_to_what_is_queued_and_no_more(store):
    long = submit(store)
    claim = tasks.claim_next(store)
    older, newer = submit(store), submit(store)
    tasks.renew(store, claim, 60_000, None)
    tasks.hand_back(store, claim)
    assert tasks.next_job(store, [], short_only=True) == newer
    later = submit(store)
    assert [tasks.claim_next(store).job_id for _ in range(2)] == [older, newer]
    assert tasks.claim_next(store, short_only=True).job_id == later
    assert tasks.claim_next(store, short_only=True) is None
    submit(store)
    assert tasks.claim_next(store).job_id == long


def test_a_job_starts_though_its_datasets_are_read_at_the_same_moment(store):
    for _ in range(10):
        job = submit(store, reads=[upload(store).id, upload(store).id])
        at_once(*(partial(finish, store, tasks.claim_next(store)) for _ in range(2)))
        assert finish(store, tasks.claim_next(store)).job_id == job


def test_waiting_for_storage_pauses_a_job_and_never_fails_it(store, monkeypatch):
    job, moment, pauses = submit(store), tables.now(), []
    monkeypatch.setattr(queue, "now", lambda: moment)
    claim = tasks.claim_next(store)
    for _ in range(7):
        tasks.hand_back(store, claim, waiting_for="storage")
        pauses.append(0)
        while not (claim := tasks.claim_next(store)):
            moment += timedelta(seconds=1)
            pauses[-1] += 1
    assert pauses == [1, 2, 4, 8, 15, 15, 15]
    assert entries.get(store, OWNER, "job", job).stage == "waiting for storage"


def test_the_totals_follow_every_way_in_and_out(store):
    def totals():
        jobs = tables.jobs.c
        counted = sa.select(
            sa.func.count() - sa.func.count(jobs.finished_at), sa.func.sum(jobs.stored_bytes)
        )
        with store.database.read() as connection:
            kept = tuple(connection.execute(tables.owners.select()).one())[1:]
            assert kept == tuple(total or 0 for total in connection.execute(counted).one())
        return kept

    store.settings.max_stored_bytes = 50_000
    dataset = upload(store, bytes(30_000))
    with pytest.raises(QuotaError, match="50,000 bytes"):
        upload(store, bytes(30_000))
    submit(store, reads=[dataset.id]), submit(store, reads=[dataset.id])
    assert totals()[0] == 3
    tasks.fail(store, tasks.claim_next(store), WORKER_LOST)
    assert totals()[0] == 0
    assert totals()[1] < 2_000
    submit(store)
    claim = tasks.claim_next(store)
    with pytest.raises(QuotaError):
        finish(store, claim, dataset=b"{}", file_bytes={claim.output_id: 50_000})
    finish(store, claim, dataset=b"{}", file_bytes={claim.job_id: 1_000, claim.output_id: 40_000})
    assert 41_000 < totals()[1] < 43_000
    for noun in ("job", "dataset"):
        for entry in entries.list_page(store, OWNER, noun)[0]:
            entries.delete(store, OWNER, noun, entry.id)
    assert totals() == (0, 0)


def copy_job(store, job_id, times):
    """As that many submissions would, in far less time."""
    ids = [new_id() for _ in range(times)]
    with store.database.write() as connection:
        for table, key in [(tables.jobs, "id"), (tables.tasks, "job_id"), (tables.queue, "job_id")]:
            row = connection.execute(table.select().where(table.c[key] == job_id)).one()
            connection.execute(table.insert(), [row._asdict() | {key: each} for each in ids])


def effort(store, action):
    """Steps of SQLite's machine, or rows that Postgres reads, on the one connection in use."""
    read = "SELECT sum(pg_stat_get_tuples_returned(oid)) FROM pg_class"
    read += " WHERE relnamespace = current_schema()::regnamespace"

    def rows_read():
        with store.database.read() as connection:
            connection.exec_driver_sql("SELECT pg_stat_force_next_flush()")
            return int(connection.exec_driver_sql(read).scalar())

    if not store.database.sqlite:
        before = rows_read()
        action()
        return rows_read() - before
    steps = []
    with store.database.read() as connection:
        connection.connection.set_progress_handler(partial(steps.append, 1), 1)
    action()
    return len(steps)


@pytest.mark.parametrize("analysed", [False, True])
def test_a_job_costs_the_database_no_more_behind_a_long_queue(store, analysed):
    def one_job_each():
        for owner, short_only in ((OWNER, False), ("other", True)):
            submit(store, owner)
            claim = tasks.claim_next(store, short_only=short_only)
            tasks.heartbeats(store)
            tasks.renew(store, claim, 1, None)
            finish(store, claim)

    def effort_with(more):
        for owner in (OWNER, "other"):
            copy_job(store, submit(store, owner), more // 2)
        if analysed:
            with store.database.write() as connection:
                connection.exec_driver_sql("ANALYZE jobs" if store.database.sqlite else "ANALYZE")
        return effort(store, one_job_each)

    short, long = effort_with(150), effort_with(4000)
    print(short, long)
    assert 0 < long < 1.2 * short
    assert store.database.sqlite or long < 1000  # while tables are small, it reads them whole
