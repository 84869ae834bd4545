"""Whether the database has room to write."""

import os
import shutil
import time

from sqlalchemy import delete, insert

from paxcast.platform.store import sqlite
from paxcast.platform.store.database import Database, lock
from paxcast.platform.store.faults import DiskFull
from paxcast.platform.store.tables import derived_frames

LEAST_FREE = 1 << 20  # bytes
RETRY_SECONDS = 10  # after a write that found no room


def require_room(db: Database) -> None:
    """PostgreSQL does not say how much is free, so after a write has failed there, a trial write finds out."""
    if db.is_sqlite and shutil.disk_usage(sqlite.path_of(db.url).parent).free < LEAST_FREE:
        raise DiskFull
    if (full_at := db.full_at) is None:
        return
    if time.monotonic() < full_at + RETRY_SECONDS:
        raise DiskFull
    with db.write() as conn:
        lock(conn, "trial write")
        conn.execute(insert(derived_frames).values(name="trial write", stamp="", frame=os.urandom(LEAST_FREE)))
        conn.execute(delete(derived_frames).filter_by(name="trial write"))
