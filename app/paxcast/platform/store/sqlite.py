"""SQLite: one file that only its owner can read, with a write-ahead log beside it."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event

from paxcast.platform.errors import Conflict
from paxcast_models.errors import Remedy

OLDEST = (3, 35)  # the first with RETURNING
BUSY_SECONDS = 120  # how long a writer waits for the one before it
SCRUB_SECONDS = 10  # how long an erasure waits for readers that still use the log

_PRAGMAS = ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON", "journal_size_limit = 67108864")


def path_of(url: URL) -> Path:
    return Path(str(url.database))


def create_file(path: Path, journal: str = "WAL") -> None:
    """Make the database if there is none, and set its journal unless others have it open.

    SQLite gives its side files the same mode.
    """
    if sqlite3.sqlite_version_info < OLDEST:
        raise Conflict(
            f"Paxcast needs SQLite {OLDEST[0]}.{OLDEST[1]} or later, and this Python has {sqlite3.sqlite_version}.",
            Remedy("Use a Python that brings its own SQLite, as those of uv and conda do, or use PostgreSQL"),
        )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    for pause in (0.05, 0.2, 1, 5):
        try:
            with closing(sqlite3.connect(path)) as connection:
                connection.execute(f"PRAGMA journal_mode = {journal}")
            return
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(pause)  # changing the mode does not wait for a process that starts alongside


def engine(url: URL, begin: str, **options: Any) -> Engine:
    made = create_engine(url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}, **options)

    @event.listens_for(made, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(made, "begin")
    def start(conn: Connection) -> None:
        conn.exec_driver_sql(begin)

    return made


def scrubs_owed(conn: Connection) -> int:
    """The erasures since the log was last emptied. They are counted in the file's header, to outlast a crash."""
    owed: int = conn.exec_driver_sql("PRAGMA user_version").scalar_one()
    return owed


def owe_scrub(conn: Connection) -> None:
    conn.exec_driver_sql(f"PRAGMA user_version = {scrubs_owed(conn) + 1}")


def empty_log(path: Path, wait: float) -> None:
    """Move the log into the file and cut it to nothing. If a reader or a full disk prevents it, it stays owed."""
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as connection,
    ):
        owed = connection.execute("PRAGMA user_version").fetchone()
        busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not busy and owed != (0,):
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("PRAGMA user_version").fetchone() == owed:
                connection.execute("PRAGMA user_version = 0")
            connection.execute("COMMIT")
