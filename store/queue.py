"""Whose turn it is. Every lookup goes by an index, so none costs more as the queue grows.

A job's place is changed only by a transaction that has locked the job's row.
"""

from collections import Counter
from datetime import timedelta

import sqlalchemy as sa

from blockmotif.store.tables import READY, RUNNING, SHORT, inputs, jobs, now, queue, tasks

_LONGEST_PAUSE_SECONDS = 15

_CAN_START = sa.exists().where(
    tasks.c.job_id == queue.c.job_id, tasks.c.status == "queued"
) & ~sa.exists().where(
    inputs.c.job_id == queue.c.job_id,
    inputs.c.dataset_id == jobs.c.id,
    jobs.c.status != "succeeded",
)
_REFRESH = queue.update().where(queue.c.ready != _CAN_START).values(ready=~queue.c.ready)
_REFRESH_ONE = _REFRESH.where(queue.c.job_id == sa.bindparam("job"))


def _owners_waiting() -> sa.CTE:
    """Leaps through the index from one owner to the next."""
    first = sa.select(queue.c.owner).where(READY).order_by(queue.c.owner).limit(1)
    found = sa.select(first.scalar_subquery().label("owner")).cte("waiting", recursive=True)
    following = first.where(queue.c.owner > found.c.owner).correlate(found).scalar_subquery()
    return found.union_all(sa.select(following).where(found.c.owner.is_not(None)))


_waiting = _owners_waiting()
_due = queue.c.retry_at.is_(None) | (queue.c.retry_at <= sa.bindparam("now"))
# Asked for `owner = ...`, Postgres sorts the owner's whole queue until its statistics catch up.
_own = sa.select(sa.case((queue.c.owner == _waiting.c.owner, queue.c.job_id))).where(READY, _due)
_oldest = _own.where(queue.c.owner >= _waiting.c.owner).order_by(queue.c.owner, queue.c.since)
# The newest first, or a short job would wait while each long one ahead of it proves to be long.
_newest_short = _own.where(
    queue.c.owner <= _waiting.c.owner,
    SHORT,
    queue.c.job_id.not_in(sa.select(tasks.c.job_id).where(RUNNING)),
).order_by(queue.c.owner.desc(), queue.c.since.desc())
_OLDEST = sa.select(_waiting.c.owner, _oldest.limit(1).scalar_subquery())
_NEWEST_SHORT = sa.select(_waiting.c.owner, _newest_short.limit(1).scalar_subquery())
_OWNERS_RUNNING = (
    sa.select(sa.select(jobs.c.owner).where(jobs.c.id == tasks.c.job_id).scalar_subquery())
    .select_from(tasks)
    .where(RUNNING)
)


def next_job(connection: sa.Connection, served: list[str], *, short_only: bool) -> str | None:
    """Of the owner with the fewest tasks running; among equals, the one served longest ago."""
    found = connection.execute(_NEWEST_SHORT if short_only else _OLDEST, {"now": now()})
    firsts: dict[str, str] = {owner: job_id for owner, job_id in found if job_id}
    if len(firsts) < 2:
        return next(iter(firsts.values()), None)
    running = Counter(connection.scalars(_OWNERS_RUNNING))
    recency = {owner: place for place, owner in enumerate(served)}
    return firsts[min(firsts, key=lambda owner: (running[owner], recency.get(owner, -1)))]


def refresh(connection: sa.Connection, job_id: str) -> None:
    """To be called whenever the job's queued tasks have changed."""
    connection.execute(_REFRESH_ONE, {"job": job_id})


def refresh_readers(connection: sa.Connection, dataset_id: str) -> None:
    readers = sa.select(inputs.c.job_id).where(inputs.c.dataset_id == dataset_id)
    # Or two datasets that are read at the same moment would each see the other unread.
    connection.execute(
        sa.select(jobs.c.id)
        .where(jobs.c.id.in_(readers))
        .order_by(jobs.c.created_at)
        .with_for_update()
    )
    connection.execute(_REFRESH.where(queue.c.job_id.in_(readers)))


def give_way(connection: sa.Connection, job_id: str) -> None:
    """A long job goes behind what its owner has queued by now."""
    connection.execute(queue.update().filter_by(job_id=job_id).values(since=now(), short=False))


def back_off(connection: sa.Connection, job_id: str) -> None:
    """Pause the job, twice as long each time."""
    pauses = connection.execute(sa.select(queue.c.pauses).filter_by(job_id=job_id)).scalar_one()
    seconds = min(2 ** min(pauses, 10), _LONGEST_PAUSE_SECONDS)
    connection.execute(
        queue.update()
        .filter_by(job_id=job_id)
        .values(since=now(), retry_at=now() + timedelta(seconds=seconds), pauses=pauses + 1)
    )
