"""While a backup runs, no stored file is removed.

Files never change, and are stored before the database names them. So a copy of the database, and
then of the files, both made during one hold, lacks nothing.
"""

from datetime import timedelta

import sqlalchemy as sa

from blockmotif.schema.errors import InputError
from blockmotif.store.database import Database
from blockmotif.store.tables import holds, now


def begin(database: Database, hours: float) -> None:
    with database.write() as connection:
        connection.execute(holds.delete())
        connection.execute(holds.insert(), {"until": now() + timedelta(hours=hours)})


def end(database: Database) -> None:
    whole = is_running(database)
    with database.write() as connection:
        connection.execute(holds.delete())
    if not whole:
        raise InputError(
            "No hold was in force, so files may have been removed and the backup may not be "
            "whole. Make it again, after `blockmotif backup begin` with enough --hours."
        )


def is_running(database: Database) -> bool:
    with database.read() as connection:
        return bool(connection.scalar(sa.select(sa.exists().where(holds.c.until > now()))))
