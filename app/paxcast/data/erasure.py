"""Erasing a passenger from the stored data, for good."""

from dataclasses import dataclass, replace

import polars as pl
import sqlalchemy as sa

from paxcast.data import erased, tables
from paxcast.data.changes import Step, take_turn
from paxcast.data.features.tables import feature_rows
from paxcast.data.trips import service as trips
from paxcast.platform.store.database import scrub


@dataclass(frozen=True)
class Erased:
    trips: int
    feature_rows: int


def erase(conn: sa.Connection, passenger_id: str) -> Erased:
    """Remove the passenger's rows and undo's copies of them, and keep the passenger out of later imports."""
    if "\0" in passenger_id:  # never stored, and PostgreSQL cannot be asked for it
        return Erased(0, 0)
    take_turn(conn, "trips")
    take_turn(conn, "features")
    scrub(conn)
    erased.add(conn, passenger_id)
    _erase_from_steps(conn, passenger_id)
    features = conn.execute(feature_rows.delete().filter_by(passenger_id=passenger_id))
    return Erased(trips.erase(conn, passenger_id), features.rowcount)


def _erase_from_steps(conn: sa.Connection, passenger_id: str) -> None:
    def without(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.remove(passenger_id=passenger_id) if "passenger_id" in rows else rows

    steps = tables.steps
    personal = [name for name, table in steps.metadata.tables.items() if "passenger_id" in table.c]
    places = sa.select(steps.c.change_id, steps.c.position).where(steps.c.table_name.in_(personal))
    for change_id, position in conn.execute(places).all():
        step = Step.read(conn, change_id, position)
        rest = replace(step, added=without(step.added), previous=without(step.previous))
        if rest.added.height + rest.previous.height < step.added.height + step.previous.height:
            conn.execute(steps.update().filter_by(change_id=change_id, position=position).values(rest.stored_form()))
