"""Connections and transactions, alike on PostgreSQL and SQLite."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select

from paxcast.platform.errors import Invalid, NotFound
from paxcast.platform.settings import Settings
from paxcast.platform.store import migrate
from paxcast.platform.store.memory import Memory

OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
"""The database is down, locked or out of connections: the same request may succeed later."""

SQLITE_BUSY_SECONDS = 120  # how long a writer waits for the one before it


class Database:
    """Readers and writers have a pool each, so that slow imports cannot starve forecasts of connections."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = self.url.drivername == "sqlite"
        if self.is_sqlite:
            reader, self._writer = _sqlite(self.url, "BEGIN"), _sqlite(self.url, "BEGIN IMMEDIATE")
        else:
            reader = _engine(self.url, isolation_level="REPEATABLE READ", connect_args={"connect_timeout": 3})
            self._writer = _engine(self.url, pool_pre_ping=True, connect_args={"connect_timeout": 3})
        reader.update_execution_options(memory=Memory())
        self._reader = reader

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent snapshot of the store."""
        return self._reader.begin()  # not rolled back, since psycopg would then forget its prepared statements

    def write(self) -> AbstractContextManager[Connection]:
        """One transaction, committed unless the block raises."""
        return self._writer.begin()

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()


@contextmanager
def open_database(url: str | None = None, *, create: bool = True) -> Iterator[Database]:
    """The database at `url`, by default the configured one, migrated to this release."""
    address = _parse(url or Settings().database_url.get_secret_value())
    if not create and address.drivername == "sqlite" and not Path(str(address.database)).exists():
        raise NotFound(f"There is no database at {address.database}.")
    with closing(Database(address)) as db:
        with db.read() as conn:
            pending = migrate.is_needed(conn)
        if pending:
            with db.write() as conn:
                lock(conn, "migrations")
                migrate.upgrade(conn)
        yield db


def lock(conn: Connection, name: str) -> None:
    """Hold `name` until the write transaction ends. SQLite's writers already take turns."""
    if conn.dialect.name == "postgresql":
        conn.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def create_sqlite_file(path: Path) -> None:
    """Make a WAL database that only its owner can read; SQLite gives its side files the same mode."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    for pause in (0.05, 0.2, 1, 5):
        try:
            with closing(sqlite3.connect(path)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError:  # changing the mode does not wait for a process that starts alongside
            time.sleep(pause)


def _parse(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = URL.create("")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database and url.database != ":memory:":
        return url.set(database=str(Path(url.database).expanduser().resolve()))
    raise Invalid("The database URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE.")


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(url, pool_size=10, max_overflow=0, pool_timeout=20, hide_parameters=True, **options)


def _sqlite(url: URL, begin: str) -> Engine:
    create_sqlite_file(Path(str(url.database)))
    engine = _engine(url, connect_args={"timeout": SQLITE_BUSY_SECONDS, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in (
            "foreign_keys = ON",
            "synchronous = FULL",
            "secure_delete = ON",
            "journal_size_limit = 67108864",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def start(conn: Connection) -> None:
        conn.exec_driver_sql(begin)

    return engine
