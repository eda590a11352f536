"""What is particular to Postgres.

Nothing outlasts a transaction, neither a setting nor a prepared statement, so a pooler may give
each transaction another session.
"""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

# By SQLSTATE: connection, deadlock, resources, shutdown, I/O, lock, a standby, a stalled session.
_OUTAGES = ("08", "40", "53", "57", "58", "55P03", "25006", "25P03")


@dataclass(frozen=True)
class Postgres:
    url: sa.URL

    # A process that freezes or is cut off inside a transaction must not keep its locks.
    BEGIN = (
        "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'; "
        "SET LOCAL tcp_keepalives_idle = 5; SET LOCAL tcp_keepalives_interval = 1"
    )

    def engine(self, **options: Any) -> sa.Engine:
        return sa.create_engine(
            self.url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={
                "connect_timeout": 3,
                "tcp_user_timeout": 10_000,
                "keepalives_idle": 5,
                "keepalives_interval": 1,
                "prepare_threshold": None,
            },
            **options,
        )

    def is_full(self, error: Any) -> bool:
        return bool(error.sqlstate == "53100")

    def is_outage(self, error: Any) -> bool:
        from psycopg import OperationalError

        if error.sqlstate is None:  # the server did not answer
            return isinstance(error, OperationalError)
        return bool(error.sqlstate.startswith(_OUTAGES))
