"""Copying a whole store, as from SQLite to PostgreSQL."""

from sqlalchemy import Connection, Table, func, insert, select

from paxcast.entry.tables import metadata
from paxcast.platform.errors import Conflict
from paxcast.platform.jobs.tables import job_shards, workers
from paxcast_models.progress import Progress

_RUNTIME = {workers, job_shards}  # they describe processes, not the user's data
_ROWS_AT_ONCE = 2000


def copy(source: Connection, target: Connection, progress: Progress) -> int:
    """Copy one snapshot of `source` into the empty `target`, and return the number of rows."""
    tables = [table for table in metadata.sorted_tables if table not in _RUNTIME]
    if any(target.execute(select(table).limit(1)).first() for table in tables):
        raise Conflict("The target already holds Paxcast data. Copy into an empty database; nothing was changed.")
    total, copied = sum(source.scalar(select(func.count()).select_from(table)) or 0 for table in tables), 0
    for table in tables:
        for rows in source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
            target.execute(insert(table), [row._asdict() for row in rows])
            copied += len(rows)
            progress(copied / total, f"Copying {table.name}")
        _continue_numbering(target, table)
    return copied


def _continue_numbering(target: Connection, table: Table) -> None:
    """PostgreSQL does not notice ids that were inserted explicitly, and would hand them out again."""
    if target.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        target.execute(select(func.setval(sequence, func.max(column))))
