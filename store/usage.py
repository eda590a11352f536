"""How much each owner has queued and stored, kept as running totals.

An owner's row is the last that a transaction locks.
"""

import sqlalchemy as sa

from blockmotif.store.errors import QueueFullError, QuotaError
from blockmotif.store.settings import Settings
from blockmotif.store.tables import owners


def add(connection: sa.Connection, owner: str, *, unfinished: int = 0, stored: int = 0) -> None:
    totals = {"unfinished": unfinished, "stored_bytes": stored}
    raised = {name: owners.c[name] + amount for name, amount in totals.items()}
    if not connection.execute(owners.update().filter_by(name=owner).values(raised)).rowcount:
        connection.execute(owners.insert(), {"name": owner, **totals})


def room_in_bytes(connection: sa.Connection, settings: Settings, owner: str) -> int:
    stored = connection.scalar(sa.select(owners.c.stored_bytes).filter_by(name=owner))
    return settings.max_stored_bytes - (stored or 0)


def over_quota(settings: Settings) -> QuotaError:
    return QuotaError(
        f"This would take your datasets and results past your quota of "
        f"{settings.max_stored_bytes:,} bytes. Delete some, or ask the operator for more."
    )


def admit(connection: sa.Connection, settings: Settings, owner: str, size: int) -> None:
    """Count in one more unfinished job or dataset, or refuse it."""
    add(connection, owner, unfinished=1, stored=size)
    totals = connection.execute(owners.select().filter_by(name=owner)).one()
    if totals.unfinished > settings.max_queued_jobs:
        raise QueueFullError(
            f"You have {settings.max_queued_jobs:,} unfinished jobs and datasets, which is the "
            "limit. Wait for some to end, or cancel them."
        )
    if totals.stored_bytes > settings.max_stored_bytes:
        raise over_quota(settings)
