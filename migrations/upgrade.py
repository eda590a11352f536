"""Bring a database up to date."""

from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from blockmotif.store.database import Database
from blockmotif.store.errors import UnavailableError
from blockmotif.store.settings import Settings

_FOLDER = Path(__file__).parent
# Each script is named REVISION_subject.py, so the latest is known without importing Alembic.
LATEST = max(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))


def is_current(database: Database) -> bool:
    with database.read() as connection:
        return (
            sa.inspect(connection).has_table("alembic_version")
            and connection.scalar(sa.text("SELECT version_num FROM alembic_version")) == LATEST
        )


def migrate(settings: Settings) -> None:
    """All or nothing, and safe to run from several processes at once."""
    database = Database(settings)
    try:
        if not database.even_when_full(lambda: is_current(database)):
            upgrade_to(database, LATEST)
            with suppress(UnavailableError):  # the next deletion does it otherwise
                database.scrub()
    finally:
        database.engine.dispose()


def upgrade_to(database: Database, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    with database.write() as connection:
        database.lock(connection, "migrations")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, revision)
