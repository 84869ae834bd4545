"""Copying a whole store, as for a backup or from SQLite to PostgreSQL."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Table, column, delete, func, insert, select, table

from paxcast.entry.tables import metadata
from paxcast.platform.errors import Conflict
from paxcast.platform.jobs.tables import job_shards, workers
from paxcast.platform.store import sqlite
from paxcast.platform.store.database import Database
from paxcast_models.progress import Progress

_RUNTIME = {workers, job_shards}  # they describe processes, not the user's data
_ROWS_AT_ONCE = 2000
_SQLITE_SEQUENCES = table("sqlite_sequence", column("name"), column("seq"))


@contextmanager
def writing_whole(url: URL) -> Iterator[Connection]:
    """A transaction on the target. A SQLite file holds all of it by itself, and a new one appears only then."""
    with _appearing_whole(url) as building, closing(Database(building, journal="DELETE")) as db:
        db.upgrade()
        with db.write() as conn:
            yield conn


def copy(source: Connection, target: Connection, progress: Progress) -> int:
    """Copy one snapshot of `source` into the empty `target`, and return the number of rows."""
    tables = [each for each in metadata.sorted_tables if each not in _RUNTIME]
    if any(target.execute(select(each).limit(1)).first() for each in tables):
        raise Conflict("The target already holds Paxcast data. Copy into an empty database; nothing was changed.")
    total, copied = sum(source.scalar(select(func.count()).select_from(each)) or 0 for each in tables), 0
    for each in tables:
        for rows in source.execute(select(each).execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
            target.execute(insert(each), [row._asdict() for row in rows])
            copied += len(rows)
            progress(copied / total, f"Copying {each.name}")
        _continue_numbering(source, target, each)
    return copied


@contextmanager
def _appearing_whole(url: URL) -> Iterator[URL]:
    if url.drivername != "sqlite" or (path := sqlite.path_of(url)).exists():
        yield url
        return
    partial = Path(f"{path}.partial")

    # A killed copy leaves the first two. SQLite would apply the others, left by a deleted store, to the new one.
    leftovers = [Path(f"{path}{suffix}") for suffix in (".partial", ".partial-journal", "-journal", "-wal", "-shm")]

    def remove_leftovers() -> None:
        for file in leftovers:
            file.unlink(missing_ok=True)

    remove_leftovers()
    try:
        yield url.set(database=str(partial))
        partial.replace(path)
    except BaseException:
        remove_leftovers()
        raise


def _continue_numbering(source: Connection, target: Connection, numbered: Table) -> None:
    """The target hands out no id that the source has used, even for a row that is gone: models refer to ids."""
    if (ids := numbered.autoincrement_column) is None:
        return
    sequence = func.pg_get_serial_sequence(numbered.name, ids.name)
    if source.dialect.name == "postgresql":
        handed_out = source.scalar(select(func.pg_sequence_last_value(sequence)))
    else:
        handed_out = source.scalar(select(_SQLITE_SEQUENCES.c.seq).filter_by(name=numbered.name))
    if not (last := max(handed_out or 0, source.scalar(select(func.max(ids))) or 0)):
        return
    if target.dialect.name == "postgresql":
        target.execute(select(func.setval(sequence, last)))
    else:
        target.execute(delete(_SQLITE_SEQUENCES).filter_by(name=numbered.name))
        target.execute(insert(_SQLITE_SEQUENCES).values(name=numbered.name, seq=last))
