"""Listings, tags of any length, a queue in which owners take turns, quotas and backups."""

import json
import re
import zlib

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TIME = sa.DateTime(timezone=True)
_FIRST_SENTENCE = re.compile(r'\{"summary":"((?:[^"\\]|\\.)*?\.)[ "]')


def upgrade() -> None:
    for name in ("name", "headline", "files"):
        op.add_column("jobs", sa.Column(name, sa.Text))
    op.add_column("jobs", sa.Column("file_count", sa.Integer, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("datasets", sa.JSON, nullable=False, server_default="{}"))
    # Postgres cannot index a long tag, and they are only ever looked up by job.
    with op.batch_alter_table("tags") as tags:
        tags.drop_constraint("pk_tags", type_="primary")
        tags.create_index("ix_tags_job_id", ["job_id"])
    op.add_column(
        "jobs", sa.Column("stored_bytes", sa.BigInteger, nullable=False, server_default="0")
    )
    _fill_listings(op.get_bind())
    _add_queue()
    _add_owners()
    op.create_table("holds", sa.Column("until", _TIME, primary_key=True))


def _add_queue() -> None:
    parent = sa.ForeignKey("jobs.id", ondelete="CASCADE")
    op.create_table(
        "queue",
        sa.Column("job_id", sa.Text, parent, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("since", _TIME, nullable=False),
        sa.Column("ready", sa.Boolean, nullable=False),
        sa.Column("short", sa.Boolean, nullable=False),
        sa.Column("pauses", sa.Integer, nullable=False),
        sa.Column("retry_at", _TIME),
    )
    ready, short = (sa.column(name, sa.Boolean) == sa.true() for name in ("ready", "short"))
    for name, table, columns, rows in [
        ("ix_queue_ready", "queue", ["owner", "since"], ready),
        ("ix_queue_short", "queue", ["owner", "since"], ready & short),
        ("ix_tasks_running", "tasks", ["status", "job_id"], sa.text("status = 'running'")),
    ]:
        op.create_index(name, table, columns, sqlite_where=rows, postgresql_where=rows)
    op.execute("""
        INSERT INTO queue (job_id, owner, since, ready, short, pauses)
        SELECT id, owner, created_at,
            EXISTS (SELECT 1 FROM tasks WHERE job_id = jobs.id AND tasks.status = 'queued')
            AND NOT EXISTS (
                SELECT 1 FROM inputs JOIN jobs AS dataset ON dataset.id = dataset_id
                WHERE job_id = jobs.id AND dataset.status <> 'succeeded'
            ),
            worked_ms < 10000, 0
        FROM jobs WHERE status IN ('queued', 'running')
    """)


def _add_owners() -> None:
    op.create_table(
        "owners",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("unfinished", sa.Integer, nullable=False),
        sa.Column("stored_bytes", sa.BigInteger, nullable=False),
    )
    op.execute("""
        UPDATE jobs SET stored_bytes = CASE
            WHEN status IN ('failed', 'cancelled') THEN 0 ELSE stored_bytes
        END + (SELECT coalesce(sum(length(content)), 0) FROM documents WHERE job_id = jobs.id)
    """)
    op.execute("""
        INSERT INTO owners
        SELECT owner, count(*) - count(finished_at), sum(stored_bytes) FROM jobs GROUP BY owner
    """)


def _fill_listings(connection: sa.Connection) -> None:
    for job_id, kind in connection.execute(sa.text("SELECT id, kind FROM jobs")).all():
        found = (_files if kind == "dataset" else _headline)(connection, job_id)
        read = sa.text("SELECT dataset_id FROM inputs WHERE job_id = :id")
        found["datasets"] = dict.fromkeys(connection.scalars(read, {"id": job_id}))
        columns = [sa.column(name, sa.JSON if name == "datasets" else None) for name in found]
        jobs = sa.table("jobs", sa.column("id"), *columns)
        connection.execute(jobs.update().where(jobs.c.id == job_id).values(found))


def _files(connection: sa.Connection, job_id: str) -> dict[str, object]:
    query = sa.text("SELECT content FROM documents WHERE job_id = :id AND name = 'request'")
    if not (request := connection.scalar(query, {"id": job_id})):
        return {}  # a simulation made it
    upload = json.loads(request)
    files = [file for file in (*upload["graphs"], upload["nodes"], upload["subjects"]) if file]
    names = [file["name"] for file in files]
    size = sum(file["size"] for file in files)  # the stored files may be out of reach here
    return {"files": "\n".join(names[:100]), "file_count": len(names), "stored_bytes": size}


def _headline(connection: sa.Connection, job_id: str) -> dict[str, object]:
    """A result begins with its summary, so the rest need not be loaded."""
    query = "SELECT substr(content, 1, 65536) FROM documents WHERE job_id = :id AND name = 'result'"
    start = connection.scalar(sa.text(query), {"id": job_id}) or b""
    if start.startswith(b"\x1f\x8b"):
        start = zlib.decompressobj(wbits=31).decompress(start, 65536)
    sentence = _FIRST_SENTENCE.match(start.decode(errors="ignore"))
    return {"headline": json.loads(f'"{sentence[1]}"').replace("\0", "")} if sentence else {}
