"""An import or a deletion in the making. Rows are written through it, so that it can keep what they were before."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import count

import polars as pl
import sqlalchemy as sa

from paxcast.data import tables
from paxcast.data.schemas import Action, Data
from paxcast.platform import audit, clock
from paxcast.platform.store import bulk, revisions
from paxcast_models import codec

KEPT_FOR = timedelta(days=8)  # a week, whatever the time of day
_ROWS_PER_STEP = 50_000


@dataclass(frozen=True)
class Step:
    """What a change did to some rows of one table."""

    table: sa.Table
    added: pl.DataFrame  # the keys of the new rows
    previous: pl.DataFrame  # the rows that were overwritten or removed

    def stored_form(self) -> dict[str, object]:
        return {
            "table_name": self.table.name,
            "added": codec.encode(self.added),
            "previous": codec.encode(self.previous),
        }

    @classmethod
    def read(cls, conn: sa.Connection, change_id: int, position: int) -> "Step":
        step = tables.steps.c
        select = sa.select(step.table_name, step.added, step.previous).filter_by(change_id=change_id, position=position)
        (name,), *frames = bulk.read_lists(conn, select)
        return cls(tables.steps.metadata.tables[name], *(codec.decode(frame, pl.DataFrame) for (frame,) in frames))

    def values(self, column: str) -> pl.Series:
        """The distinct values of a key column in the rows concerned."""
        return pl.concat([self.added[column], self.previous[column]]).unique()

    def revert(self, conn: sa.Connection) -> None:
        delete_rows(conn, self.table, self.added)
        bulk.upsert(conn, self.table, self.previous)


class Change:
    """It begins by raising its data's revision, which holds a lock until the commit. So writers take turns."""

    def __init__(self, conn: sa.Connection, data: Data, action: Action, subject: str) -> None:
        self.conn, self.revision, self._positions = conn, take_turn(conn, data), count()
        record = {"data": data, "action": action, "subject": subject, "made_at": clock.now()}
        made = tables.changes.insert().values(**record, made_by=audit.actor.get())
        self.id: int = conn.execute(made.returning(tables.changes.c.id)).scalar_one()
        _forget_expired(conn)

    def write(self, table: sa.Table, rows: pl.DataFrame, stored: pl.DataFrame | None = None) -> None:
        """Add or overwrite `rows`. `stored` has at least the whole stored rows with their keys, if there are any."""
        key = table.primary_key.columns.keys()
        rows = rows.cast({name: pl.Int64 for name in key if rows.schema[name].is_integer()})
        stored = rows.clear() if stored is None else stored
        for part in rows.iter_slices(_ROWS_PER_STEP):
            new = part.join(stored, on=key, how="anti", maintain_order="left")
            self._keep(Step(table, new.select(key), stored.join(part, on=key, how="semi")))
            bulk.insert(self.conn, table, new)
            bulk.upsert(self.conn, table, part.join(stored, on=key, how="semi"))

    def remove(self, table: sa.Table, stored: pl.DataFrame) -> None:
        """Delete the whole rows `stored`."""
        for part in stored.iter_slices(_ROWS_PER_STEP):
            self._keep(Step(table, part.clear().select(table.primary_key.columns.keys()), part))
            delete_rows(self.conn, table, part)

    def _keep(self, step: Step) -> None:
        place = {"change_id": self.id, "position": next(self._positions)}
        self.conn.execute(tables.steps.insert(), place | step.stored_form())


def take_turn(conn: sa.Connection, data: Data) -> int:
    """Raise the revision of `data`, and return it. The timetable shares that of sales, as forecasts rest on both."""
    return revisions.bump(conn, "sales" if data == "timetable" else data)


def oldest_kept() -> datetime:
    return clock.now() - KEPT_FOR


def _forget_expired(conn: sa.Connection) -> None:
    change, step = tables.changes.c, tables.steps.c
    is_expired = sa.exists().where(change.id == step.change_id, change.made_at < oldest_kept())
    conn.execute(tables.steps.delete().where(is_expired))


def last_possible_day(conn: sa.Connection, data: Data) -> date:
    """Today, unless the latest import is older: what it dated in the future did not happen by time passing.

    A day is allowed for a source in a time zone ahead of the server's.
    """
    change = tables.changes.c
    imports = sa.select(change.made_at).filter_by(data=data, action="import", undone_at=None)
    latest = conn.scalar(imports.order_by(change.made_at.desc()).limit(1))
    return min(clock.today(), latest.astimezone().date() + timedelta(1) if latest else date.max)


def read_rows(conn: sa.Connection, table: sa.Table, keys: pl.DataFrame) -> pl.DataFrame:
    """The whole stored rows that equal some row of `keys` in its columns."""
    return bulk.read(conn, sa.select(table).where(bulk.among(conn, keys, *(table.c[name] for name in keys.columns))))


def delete_rows(conn: sa.Connection, table: sa.Table, rows: pl.DataFrame) -> None:
    """Delete the stored rows with the primary keys of `rows`."""
    if not rows.is_empty():
        key = table.primary_key.columns
        conn.execute(table.delete().where(bulk.among(conn, rows.select(key.keys()), *key)))
