"""What is particular to SQLite, whose files are ours to guard, erase and keep room for."""

import fcntl
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from blockmotif.store.errors import UnavailableError

_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=FAST")
_FULL = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_OUTAGES = ("BUSY", "LOCKED", "IOERR", "CANTOPEN", "READONLY", "PROTOCOL", "NOMEM")
_BUSY_MS = 20_000
_RESERVE_BYTES = 8 * 2**20
_PAGES_AT_ONCE = 256  # which the reserve has room for
_SMALL_BYTES, _REBUILT_BYTES_A_SECOND = 4 * 2**20, 2**30 / 3600


class SQLite:
    BEGIN = "BEGIN IMMEDIATE"

    def __init__(self, url: sa.URL) -> None:
        self._url, self._rebuilt_at = url, time.monotonic()
        # SQLite gives its log the mode of the database. The latter must not be opened here once
        # it exists, as closing it would drop the locks of this process's connections.
        with suppress(FileExistsError):
            self._file().touch(0o600, exist_ok=False)
        for ending in ("", "-wal", "-shm"):
            with suppress(OSError):
                self._file(ending).chmod(0o600)

    def engine(self, **options: Any) -> sa.Engine:
        engine = sa.create_engine(self._url, connect_args={"timeout": _BUSY_MS / 1000}, **options)
        # SQLite has RETURNING only from 3.35, so no statement may come to rely on it.
        engine.dialect.insert_returning = engine.dialect.update_returning = False

        @sa.event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: Any) -> None:
            # Of two processes that switch a new file to WAL at once, one may be refused outright.
            with self._file("-lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not self._file().stat().st_size:
                    connection.execute("PRAGMA auto_vacuum=INCREMENTAL")
                for pragma in _PRAGMAS:
                    connection.execute(f"PRAGMA {pragma}")

        return engine

    def is_full(self, error: Any) -> bool:
        return getattr(error, "sqlite_errorname", "") in _FULL

    def is_outage(self, error: Any) -> bool:
        name = getattr(error, "sqlite_errorname", "")
        return name.removeprefix("SQLITE_").startswith(_OUTAGES)

    def count_deletion(self, connection: sa.Connection) -> None:
        """The file's header counts those since it was last rebuilt."""
        _pragma(connection, f"user_version={_pragma(connection, 'user_version') + 1}")

    def must_rebuild(self, connection: sa.Connection) -> bool:
        """Rows that once moved between pages leave copies, which nothing else erases."""
        size = self._file().stat().st_size
        waited = time.monotonic() - self._rebuilt_at
        # Writers wait for a rebuilding, so a large file gets one less often.
        is_time = size < _SMALL_BYTES + waited * _REBUILT_BYTES_A_SECOND
        return (
            (is_time and _pragma(connection, "user_version") > 0)
            or not _pragma(connection, "auto_vacuum")  # made by 0.1.0
        ) and shutil.disk_usage(self._file()).free > 2 * size

    def scrub(self, connection: sa.Connection) -> None:
        """Cut free pages off the file and empty the log, in steps that need little room.

        Zeroing a large result as it is deleted would take its whole size in the log.
        """
        for _ in range(0, _pragma(connection, "freelist_count"), _PAGES_AT_ONCE):
            _empty_log(connection)
            connection.exec_driver_sql(self.BEGIN)
            for _ in range(_PAGES_AT_ONCE):  # the driver steps it once, which frees one page
                _pragma(connection, "incremental_vacuum(1)")
            connection.commit()
        if self.must_rebuild(connection):
            self._rebuild(connection)
        _empty_log(connection)

    def _rebuild(self, connection: sa.Connection) -> None:
        self._rebuilt_at, deletions = time.monotonic(), _pragma(connection, "user_version")
        _pragma(connection, "auto_vacuum=INCREMENTAL")
        connection.exec_driver_sql("VACUUM")
        connection.exec_driver_sql(self.BEGIN)
        if _pragma(connection, "user_version") == deletions:
            _pragma(connection, "user_version=0")
        connection.commit()

    @contextmanager
    def reserve(self, *, spend: bool = False) -> Iterator[None]:
        """On leaving, a file holds some of the disk, so that a full one can still be cleared."""
        with self._file("-reserve").open("ab", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if spend:
                file.truncate(0)
            try:
                yield
            finally:
                with suppress(OSError):  # random, as some disks compress
                    file.write(os.urandom(max(0, _RESERVE_BYTES - file.seek(0, os.SEEK_END))))

    def _file(self, ending: str = "") -> Path:
        return Path(f"{self._url.database}{ending}")


def _pragma(connection: sa.Connection, pragma: str) -> Any:
    answer = connection.exec_driver_sql(f"PRAGMA {pragma}")
    return answer.scalar() if answer.returns_rows else None


def _empty_log(connection: sa.Connection) -> None:
    """Writers wait while this waits for readers, so it soon gives up."""
    _pragma(connection, "busy_timeout=1000")
    try:
        busy = _pragma(connection, "wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(connection, f"busy_timeout={_BUSY_MS}")
    if busy:
        raise UnavailableError("The database's log is in use just now.")
