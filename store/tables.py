"""The database's tables. A change here needs a migration."""

from datetime import UTC, datetime

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)

DATASET = "dataset"
"""The kind of a row that is a dataset. Reading an upload is a job like any other."""
UNFINISHED = ("queued", "running")


def now() -> datetime:
    return datetime.now(UTC)


class Time(sa.TypeDecorator[datetime]):
    """A moment in UTC. SQLite forgets the zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return self.process_result_value(value, dialect)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


def _job_id(*, primary_key: bool = True) -> sa.Column[str]:
    parent = sa.ForeignKey("jobs.id", ondelete="CASCADE")
    return sa.Column("job_id", sa.Text, parent, primary_key=primary_key, nullable=False)


jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("spec", sa.JSON, nullable=False),
    sa.Column("output_id", sa.Text, nullable=False),  # of the dataset that it makes, if any
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("fraction", sa.Double, nullable=False, default=0),
    sa.Column("error", sa.JSON(none_as_null=True)),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("worked_ms", sa.BigInteger, nullable=False, default=0),
    sa.Column("created_at", Time, nullable=False, default=now),
    sa.Column("started_at", Time),
    sa.Column("finished_at", Time),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("fingerprint", sa.Text),  # of the request that came with that key
    sa.Column("webhook_url", sa.Text),
    sa.Column("webhook_attempts", sa.Integer, nullable=False, default=0),
    sa.Column("webhook_due_at", Time, index=True),
    # What a listing shows, so that it loads no document.
    sa.Column("name", sa.Text),
    sa.Column("headline", sa.Text),
    sa.Column("files", sa.Text),  # the first names of a dataset's files, one a line
    sa.Column("file_count", sa.Integer, nullable=False, server_default="0"),
    sa.Column("datasets", sa.JSON, nullable=False, server_default="{}"),  # inputs' names, by id
    sa.Column("stored_bytes", sa.BigInteger, nullable=False, server_default="0"),
    sa.UniqueConstraint("owner", "idempotency_key"),
    sa.Index(None, "owner", "created_at"),
    sa.Index(None, "status", "owner"),
)

tags = sa.Table(
    "tags",
    metadata,
    _job_id(primary_key=False),
    sa.Column("tag", sa.Text, nullable=False),  # in no index, as Postgres's hold only short text
    sa.Index(None, "job_id"),
)

# The datasets that a job reads. These rows outlive the dataset, as the job's result does.
inputs = sa.Table(
    "inputs", metadata, _job_id(), sa.Column("dataset_id", sa.Text, primary_key=True, index=True)
)

# What is too long for a job's own row: its request, its result and its tables.
documents = sa.Table(
    "documents",
    metadata,
    _job_id(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# What is left to do for an unfinished job, and its finished parts.
tasks = sa.Table(
    "tasks",
    metadata,
    _job_id(),
    sa.Column("stage", sa.Text, primary_key=True),  # empty for the work outside parts
    sa.Column("part", sa.Integer, primary_key=True),
    sa.Column("status", sa.Text, nullable=False, default="queued"),
    sa.Column("lease", sa.Text, index=True),  # a new token for each claim
    sa.Column("beats", sa.Integer, nullable=False, default=0),
    sa.Column("losses", sa.Integer, nullable=False, default=0),
    sa.Column("output", sa.LargeBinary),
    sa.Index(None, "job_id", "status", "part"),
)
RUNNING = tasks.c.status == sa.literal_column("'running'")
sa.Index(
    "ix_tasks_running", *tasks.c["status", "job_id"], sqlite_where=RUNNING, postgresql_where=RUNNING
)

# The place of each unfinished job.
queue = sa.Table(
    "queue",
    metadata,
    _job_id(),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("since", Time, nullable=False, default=now),
    sa.Column("ready", sa.Boolean, nullable=False),  # it has a queued task, and its datasets
    sa.Column("short", sa.Boolean, nullable=False, default=True),
    sa.Column("pauses", sa.Integer, nullable=False, default=0),
    sa.Column("retry_at", Time),
)
READY, SHORT = queue.c.ready == sa.true(), queue.c.short == sa.true()
for _name, _rows in {"ix_queue_ready": READY, "ix_queue_short": READY & SHORT}.items():
    sa.Index(_name, queue.c.owner, queue.c.since, sqlite_where=_rows, postgresql_where=_rows)

owners = sa.Table(
    "owners",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("unfinished", sa.Integer, nullable=False),
    sa.Column("stored_bytes", sa.BigInteger, nullable=False),
)

# Until when a backup needs every stored file to stay.
holds = sa.Table("holds", metadata, sa.Column("until", Time, primary_key=True))

# Stored files to remove. Nothing is ever removed merely for being unknown to the database.
garbage = sa.Table(
    "garbage",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("prefix", sa.Text, nullable=False, index=True),
    sa.Column("due_at", Time, nullable=False, index=True),
    sqlite_autoincrement=True,
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False, index=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("created_at", Time, nullable=False, default=now),
    sa.Column("revoked_at", Time),
)
