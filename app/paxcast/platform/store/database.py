"""Connections and transactions, alike on PostgreSQL and SQLite."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, exc, func, make_url, select

from paxcast.platform.errors import Invalid, NotFound
from paxcast.platform.settings import Settings
from paxcast.platform.store import faults, migrate, postgres, sqlite
from paxcast.platform.store.faults import OUTAGES as OUTAGES
from paxcast.platform.store.memory import Memory

_POOL = {"pool_size": 10, "max_overflow": 0, "pool_timeout": 20, "hide_parameters": True}


class Database:
    """Readers and writers have a pool each, so that slow imports cannot starve forecasts of connections."""

    def __init__(self, url: URL, journal: str = "WAL") -> None:
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        self.schema: str | None = None  # on PostgreSQL, the one that holds the store
        self.full_at: float | None = None  # when the latest write failed, if that was for lack of space
        if self.is_sqlite:
            sqlite.create_file(sqlite.path_of(url), journal)
            self._reader, self._writer = (sqlite.engine(url, begin, **_POOL) for begin in ("BEGIN", "BEGIN IMMEDIATE"))
        else:
            self._reader = postgres.engine(url, "REPEATABLE READ", **_POOL)
            self._writer = postgres.engine(url, "READ COMMITTED", **_POOL)
            with self._reader.begin() as conn:
                self.schema = postgres.find_schema(conn)
        self._reader.update_execution_options(database=self, memory=Memory())
        self._writer.update_execution_options(database=self)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot of the store."""
        with self._begin(self._reader) as conn:
            yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed unless the block raises."""
        try:
            with self._begin(self._writer) as conn:
                owed_before = self._scrubs_owed(conn)
                yield conn
                owed = self._scrubs_owed(conn)
        except exc.DBAPIError as error:
            if isinstance(faults.explain(error), faults.DiskFull):
                self.full_at = time.monotonic()
                self._empty_log()  # gives back the space that the failed write took
            raise
        self.full_at = None
        if owed:
            self._empty_log(wait=sqlite.SCRUB_SECONDS if owed > owed_before else 0)

    def upgrade(self) -> None:
        """Bring the store up to this release, and finish a scrub that a crash cut short."""
        with self._begin(self._reader, complete=False) as conn:
            pending, owed = migrate.is_needed(conn), self._scrubs_owed(conn)
        if pending:
            with self._begin(self._writer, complete=False) as conn:
                lock(conn, "migrations")
                migrate.upgrade(conn)
        if owed:
            self._empty_log()

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()

    @contextmanager
    def _begin(self, engine: Engine, *, complete: bool = True) -> Iterator[Connection]:
        with engine.begin() as conn:
            if self.schema:
                generation = conn.info["generation"] = postgres.enter(conn, self.schema)
                if complete and generation is None:
                    raise faults.Restoring
            yield conn

    def _scrubs_owed(self, conn: Connection) -> int:
        return sqlite.scrubs_owed(conn) if self.is_sqlite else 0

    def _empty_log(self, wait: float = 0) -> None:
        if self.is_sqlite:
            sqlite.empty_log(sqlite.path_of(self.url), wait)


@contextmanager
def open_database(url: str | None = None, *, create: bool = True) -> Iterator[Database]:
    """The database at `url`, by default the configured one, migrated to this release."""
    address = parse_url(url)
    if not create and address.drivername == "sqlite" and not sqlite.path_of(address).exists():
        raise NotFound(f"There is no database at {address.database}.")
    with closing(Database(address)) as db:
        db.upgrade()
        yield db


def lock(conn: Connection, name: str) -> None:
    """Hold `name`, in this store, until the write transaction ends. SQLite's writers already take turns."""
    if conn.dialect.name == "postgresql":
        key = func.hashtextextended(func.current_schema().concat(f" {name}"), 0)
        conn.execute(select(func.pg_advisory_xact_lock(key)))


def scrub(conn: Connection) -> None:
    """Once this transaction has committed, leave no copy of what it deleted in SQLite's write-ahead log."""
    if conn.dialect.name == "sqlite":
        sqlite.owe_scrub(conn)


def parse_url(text: str | None = None) -> URL:
    """By default the configured one."""
    try:
        url = make_url(text or Settings().database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        url = URL.create("")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database and url.database != ":memory:":
        return url.set(database=str(Path(url.database).expanduser().resolve()))
    raise Invalid("The database URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE.")
