"""Who has been erased, kept as salted hashes, so that no import brings them back."""

import hashlib
import secrets

import polars as pl
import sqlalchemy as sa

from paxcast.data.tables import erased
from paxcast.platform.store import bulk

_SALT_BYTES = 16


def add(conn: sa.Connection, passenger_id: str) -> None:
    salt = conn.scalar(sa.select(erased.c.salt).limit(1)) or secrets.token_bytes(_SALT_BYTES)
    bulk.upsert(conn, erased, pl.DataFrame({"digest": [_digest(passenger_id, salt)], "salt": [salt]}))


def among(conn: sa.Connection, passenger_ids: pl.Series) -> pl.Series:
    """Those of `passenger_ids` that have been erased."""
    digests, salts = bulk.read_lists(conn, sa.select(erased))
    known, candidates = set(digests), passenger_ids.drop_nulls().unique().to_list() if digests else []
    return pl.Series("passenger_id", [name for name in candidates if _digest(name, salts[0]) in known], pl.String)


def without(conn: sa.Connection, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows`, but for those whose `passenger_id` has been erased."""
    return rows.remove(pl.col("passenger_id").is_in(among(conn, rows["passenger_id"]).implode()))


def _digest(passenger_id: str, salt: bytes) -> bytes:
    return hashlib.blake2b(passenger_id.encode(), digest_size=16, salt=salt).digest()
