"""Names and headlines for listings, and tags of any length."""

import json
import re
import zlib

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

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
    _fill_listings(op.get_bind())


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
    files = filter(None, [*upload["graphs"], upload["nodes"], upload["subjects"]])
    names = [file["name"] for file in files]
    return {"files": "\n".join(names[:100]), "file_count": len(names)}


def _headline(connection: sa.Connection, job_id: str) -> dict[str, object]:
    """A result begins with its summary, so the rest need not be loaded."""
    query = "SELECT substr(content, 1, 65536) FROM documents WHERE job_id = :id AND name = 'result'"
    start = connection.scalar(sa.text(query), {"id": job_id}) or b""
    if start.startswith(b"\x1f\x8b"):
        start = zlib.decompressobj(wbits=31).decompress(start, 65536)
    sentence = _FIRST_SENTENCE.match(start.decode(errors="ignore"))
    return {"headline": json.loads(f'"{sentence[1]}"').replace("\0", "")} if sentence else {}
