"""Connections to SQLite or Postgres."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import sqlalchemy as sa

from blockmotif.store.errors import DiskFullError, UnavailableError
from blockmotif.store.postgres import Postgres
from blockmotif.store.settings import Settings
from blockmotif.store.sqlite import SQLite

Value = TypeVar("Value")


class Database:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url is None:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            url = sa.URL.create("sqlite", database=str(settings.data_dir / "blockmotif.sqlite"))
        else:
            url = sa.make_url(settings.database_url)
        self._backend = SQLite(url) if url.get_backend_name() == "sqlite" else Postgres(url)
        self.sqlite = self._backend if isinstance(self._backend, SQLite) else None
        self.engine = self._backend.engine(
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_size=8,
            max_overflow=32,
            pool_timeout=10,
        )

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement stands alone.

        Only what waiting can cure is an UnavailableError; a refused statement is not.
        """
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.TimeoutError as error:
            raise UnavailableError("The database is too busy just now.") from error
        except sa.exc.DBAPIError as error:
            if self._backend.is_full(error.orig):
                raise DiskFullError("The database's disk is full.") from error
            if error.connection_invalidated or self._backend.is_outage(error.orig):
                raise UnavailableError("The database cannot be used just now.") from error
            raise

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction. On SQLite it excludes every other writer from its start."""
        with self.read() as connection, connection.begin():
            connection.exec_driver_sql(self._backend.BEGIN)
            yield connection

    def lock(self, connection: sa.Connection, name: str) -> None:
        """Let one transaction at a time past this point, of those that give this name."""
        if not self.sqlite:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(name))))

    def ping(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1")

    def even_when_full(self, action: Callable[[], Value]) -> Value:
        """For what frees space, and needs a little to do so. It may be run twice."""
        try:
            return action()
        except DiskFullError:
            if not self.sqlite:
                raise
        with self.sqlite.reserve(spend=True):
            return action()

    def tidy(self) -> None:
        if self.sqlite:
            with self.read() as connection, self.sqlite.reserve():
                due = self.sqlite.must_rebuild(connection)
            if due:
                self.scrub()

    def scrub(self) -> None:
        """Leave nothing of deleted rows in our own files. Postgres's files are not ours."""

        def scrub() -> None:
            if self.sqlite:
                with self.read() as connection:
                    self.sqlite.scrub(connection)

        self.even_when_full(scrub)
