"""API keys. Each belongs to an owner, so one can replace another without any loss of data."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from blockmotif.schema.errors import InputError
from blockmotif.store.database import Database
from blockmotif.store.tables import api_keys, now

_VALID = api_keys.c.revoked_at.is_(None)


@dataclass(frozen=True)
class Key:
    id: str
    owner: str
    created_at: datetime
    revoked_at: datetime | None


def create_key(database: Database, owner: str) -> str:
    """The key begins with its id. Only its digest is kept."""
    if not (re.fullmatch(r"\S.{0,99}", owner) and owner.isprintable()):
        raise InputError("Give the owner a name of 1 to 100 printable characters.")
    key_id = f"bm_{secrets.token_hex(6)}"
    key = f"{key_id}_{secrets.token_urlsafe(32)}"
    with database.write() as connection:
        connection.execute(api_keys.insert(), {"id": key_id, "owner": owner, "digest": _hash(key)})
    return key


def list_keys(database: Database) -> list[Key]:
    query = sa.select(*api_keys.c["id", "owner", "created_at", "revoked_at"])
    with database.read() as connection:
        return [Key(*row) for row in connection.execute(query.order_by(api_keys.c.created_at))]


def revoke_keys(database: Database, id_or_owner: str) -> list[str]:
    """Revoke one key, or all of an owner's, and return their ids."""
    named = (api_keys.c.id == id_or_owner) | (api_keys.c.owner == id_or_owner)
    revoke = api_keys.update().where(named, _VALID).values(revoked_at=now())
    with database.write() as connection:
        revoked = list(connection.scalars(sa.select(api_keys.c.id).where(named, _VALID)))
        connection.execute(revoke)
    if not revoked:
        raise InputError(f"No valid key has the id or owner {id_or_owner!r}; see `keys list`.")
    return revoked


def owner_of(database: Database, key: str) -> str | None:
    query = sa.select(api_keys.c.owner).where(api_keys.c.digest == _hash(key), _VALID)
    with database.read() as connection:
        owner: str | None = connection.scalar(query)
    return owner


def any_key_made(database: Database) -> bool:
    """Revoked keys count, so that revoking the last one does not open the service."""
    with database.read() as connection:
        return connection.scalar(sa.select(api_keys.c.id).limit(1)) is not None


def _hash(key: str) -> str:
    # With 256 random bits there is nothing for a salt or a slow hash to protect.
    return hashlib.sha256(key.encode()).hexdigest()
