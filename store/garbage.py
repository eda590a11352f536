"""Remove stored files once the database has let go of them, even across a crash."""

import logging
from datetime import timedelta

import sqlalchemy as sa

from blockmotif.store import backups
from blockmotif.store.errors import StorageError
from blockmotif.store.handle import Store
from blockmotif.store.tables import garbage, now

_LATE_WRITER_SECONDS = 3600
_AT_ONCE = 100

log = logging.getLogger(__name__)


def schedule(connection: sa.Connection, prefix: str, *, after_seconds: float = 0) -> None:
    due_at = now() + timedelta(seconds=after_seconds)
    connection.execute(garbage.insert(), {"prefix": prefix, "due_at": due_at})


def condemn(connection: sa.Connection, dataset_id: str) -> None:
    """Now, and again later: a process that is about to be stopped may still write."""
    schedule(connection, dataset_id)
    schedule(connection, dataset_id, after_seconds=_LATE_WRITER_SECONDS)


def reprieve(connection: sa.Connection, prefix: str) -> bool:
    """Call off a removal, unless it is so near that it may have begun."""
    distant = garbage.c.due_at > now() + timedelta(hours=1)
    return (
        connection.execute(garbage.delete().where(garbage.c.prefix == prefix, distant)).rowcount > 0
    )


def collect(store: Store) -> None:
    while True:
        with store.database.read() as connection:
            due = connection.execute(
                garbage.select().where(garbage.c.due_at <= now()).limit(_AT_ONCE)
            ).all()
        if not due or not (gone := erase(store, {row.prefix for row in due})):
            return
        with store.database.write() as connection:
            done = [row.id for row in due if row.prefix in gone]
            connection.execute(garbage.delete().where(garbage.c.id.in_(done)))


def erase(store: Store, prefixes: set[str]) -> set[str]:
    """Remove now what is already scheduled, and return what is gone."""
    gone = set()
    for prefix in () if backups.is_running(store.database) else prefixes:
        try:
            store.storage.remove(prefix)
            gone.add(prefix)
        except OSError as error:
            log.warning("The files of %s will be removed later: %s", prefix, error)
            if isinstance(error, StorageError):
                break
    store.database.scrub()
    return gone
