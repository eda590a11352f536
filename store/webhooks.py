"""Which webhooks are due. A job's own row says so, so none is lost between ending and sending."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from blockmotif.store.database import Database
from blockmotif.store.entries import ENTRIES, Entry
from blockmotif.store.tables import UNFINISHED, jobs, now


@dataclass(frozen=True)
class Delivery:
    entry: Entry
    url: str
    attempt: int


def claim_due(database: Database, most: int, lease_seconds: float) -> list[Delivery]:
    """A claim that is never settled falls due again after its lease."""
    due = (jobs.c.webhook_due_at <= now()) & jobs.c.status.not_in(UNFINISHED)
    oldest = sa.select(jobs.c.id).where(due).order_by(jobs.c.webhook_due_at).limit(most)
    with database.read() as connection:
        if not (ids := list(connection.scalars(oldest))):
            return []
    claiming = ENTRIES.add_columns(jobs.c.webhook_url, jobs.c.webhook_attempts)
    with database.write() as connection:
        rows = connection.execute(
            claiming.where(jobs.c.id.in_(ids), due).with_for_update(skip_locked=True)
        ).all()
        connection.execute(
            jobs.update()
            .where(jobs.c.id.in_([row.id for row in rows]))
            .values(
                webhook_attempts=jobs.c.webhook_attempts + 1,
                webhook_due_at=now() + timedelta(seconds=lease_seconds),
            )
        )
    return [Delivery(Entry(*entry), url, attempts + 1) for *entry, url, attempts in rows]


def settle(database: Database, delivery: Delivery, retry_seconds: float | None) -> None:
    due_at = None if retry_seconds is None else now() + timedelta(seconds=retry_seconds)
    with database.write() as connection:
        connection.execute(
            jobs.update()
            .where(jobs.c.id == delivery.entry.id, jobs.c.webhook_attempts == delivery.attempt)
            .values(webhook_due_at=due_at)
        )
