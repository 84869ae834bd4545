"""Taking back the latest import or deletion."""

from collections.abc import Callable

import sqlalchemy as sa

from paxcast.data import changes, tables
from paxcast.data.changes import Step
from paxcast.data.sales import service as sales
from paxcast.data.sales.tables import curves
from paxcast.data.schemas import ChangeRecord
from paxcast.data.timetable import service as timetable_service
from paxcast.data.timetable.tables import timetable
from paxcast.data.trips import service as trips
from paxcast.data.trips.tables import histories
from paxcast.platform import audit, clock
from paxcast.platform.errors import Conflict
from paxcast.platform.jobs import turns
from paxcast.platform.schemas import Page
from paxcast.platform.store.database import Database

# The tables from which something else is worked out, which must follow when their rows are put back.
_REVERTERS: dict[sa.Table, Callable[[sa.Connection, Step, int], None]] = {
    curves: sales.revert,
    timetable: timetable_service.revert,
    histories: trips.revert,
}


def waiting(conn: sa.Connection, page: Page) -> list[ChangeRecord]:
    """The changes that can be undone, in the order in which they would be."""
    change = tables.changes.c
    select = sa.select(tables.changes).where(change.undone_at.is_(None), change.made_at >= changes.oldest_kept())
    rows = conn.execute(select.order_by(change.id.desc()).limit(page.limit).offset(page.offset))
    return [ChangeRecord(**row) for row in rows.mappings()]


def latest(conn: sa.Connection) -> ChangeRecord | None:
    return next(iter(waiting(conn, Page(limit=1))), None)


def next_change(conn: sa.Connection, expected_id: int | None = None) -> ChangeRecord:
    """The change that `take_back` would undo."""
    change = latest(conn)
    if change is None:
        raise Conflict(
            f"There is nothing to undo. Imports and deletions can be undone for {changes.KEPT_FOR.days} days."
        )
    if expected_id not in (None, change.id):
        raise Conflict(f"Nothing was undone: the latest change is not number {expected_id}, but {change.id}, {change}.")
    return change


def take_back(conn: sa.Connection, expected_id: int | None = None) -> ChangeRecord:
    """Undo the latest change, provided that it is the expected one."""
    change = next_change(conn, expected_id)
    revision = changes.take_turn(conn, change.data)
    next_change(conn, change.id)  # another writer may have gone first
    positions = sa.select(tables.steps.c.position).filter_by(change_id=change.id)
    for position in sorted(conn.scalars(positions), reverse=True):
        step = Step.read(conn, change.id, position)
        if step.table in _REVERTERS:
            _REVERTERS[step.table](conn, step, revision)
        else:
            step.revert(conn)
    conn.execute(tables.steps.delete().filter_by(change_id=change.id))
    conn.execute(tables.changes.update().filter_by(id=change.id).values(undone_at=clock.now()))
    audit.record(conn, f"{change.action} undone", change=change.id, data=change.data)
    return change


def in_turn(db: Database, expected_id: int | None = None) -> ChangeRecord:
    """`take_back`, once the imports that were accepted earlier are in."""
    turns.wait(db)
    with db.write() as conn:
        return take_back(conn, expected_id)
