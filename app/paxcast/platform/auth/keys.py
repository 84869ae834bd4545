"""Making, listing and revoking keys."""

import hashlib
import secrets
import time
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, insert, or_, select, update

from paxcast.platform import audit, clock
from paxcast.platform.auth.schemas import Key, KeyRequest, NewKey, Role
from paxcast.platform.auth.tables import api_keys
from paxcast.platform.errors import NotFound
from paxcast.platform.store.database import Database, lock

CACHE_SECONDS = 0.25
"""How long an API process trusts a key that it has looked up."""

FIRST = KeyRequest(name="first admin", role=Role.ADMIN)


def digest(secret: str) -> str:
    """A fast hash is enough: keys are 256 random bits, not passwords."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create(conn: Connection, request: KeyRequest) -> NewKey:
    secret, now = f"pax_{secrets.token_urlsafe(32)}", clock.now()
    expiry = now + timedelta(request.expires_in_days) if request.expires_in_days else None
    values = {"digest": digest(secret), "name": request.name, "role": request.role, "expires_at": expiry}
    row = conn.execute(insert(api_keys).values(created_at=now, **values).returning(api_keys)).mappings().one()
    audit.record(conn, "key created", key_id=row["id"], name=request.name, role=request.role)
    return NewKey(**row, key=secret)


def create_first(conn: Connection) -> NewKey | None:
    """An admin key for a store that has never had a key."""
    lock(conn, "first key")
    if conn.scalar(select(api_keys.c.id).limit(1)) is not None:
        return None
    return create(conn, FIRST)


def list_keys(conn: Connection) -> list[Key]:
    return [Key(**row) for row in conn.execute(select(api_keys).order_by(api_keys.c.id)).mappings()]


def find_valid(conn: Connection, key_digest: str) -> Key | None:
    unexpired: ColumnElement[bool] = or_(api_keys.c.expires_at.is_(None), api_keys.c.expires_at > clock.now())
    query = select(api_keys).filter_by(digest=key_digest, revoked_at=None).where(unexpired)
    row = conn.execute(query).mappings().first()
    return Key(**row) if row else None


def revoke(db: Database, key_id: int) -> Key:
    """Returns once the key has left every process's cache, so that none accepts it afterwards."""
    with db.write() as conn:
        conn.execute(update(api_keys).filter_by(id=key_id, revoked_at=None).values(revoked_at=clock.now()))
        row = conn.execute(select(api_keys).filter_by(id=key_id)).mappings().first()
        if row is None:
            raise NotFound(f"There is no key {key_id}.")
        audit.record(conn, "key revoked", key_id=key_id, name=row["name"])
    time.sleep(CACHE_SECONDS)
    return Key(**row)
