"""Deleting stored data by series or by dates."""

from typing import Protocol

import polars as pl
import sqlalchemy as sa

from paxcast.data.changes import Change
from paxcast.data.features import service as features
from paxcast.data.sales import service as sales
from paxcast.data.sales.schemas import Departures
from paxcast.data.schemas import Data, Deleted
from paxcast.data.timetable import service as timetable
from paxcast.data.trips import service as trips
from paxcast.platform import audit
from paxcast.platform.errors import Invalid
from paxcast.platform.jobs import turns
from paxcast.platform.store.database import Database


class _Service(Protocol):
    def count_by_day(self, conn: sa.Connection, wanted: Departures) -> pl.DataFrame: ...
    def delete(self, change: Change, wanted: Departures) -> None: ...


_SERVICES: dict[Data, _Service] = {"sales": sales, "trips": trips, "timetable": timetable, "features": features}


def delete(conn: sa.Connection, data: Data, wanted: Departures, dry_run: bool = False) -> Deleted:
    """Remove what matches every filter in `wanted`. A dry run only counts it, and needs no write transaction."""
    filters = wanted.model_dump(include=set(Departures.model_fields), exclude_none=True)
    _require_filter(data, wanted, filters)
    subject = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in filters.items()).replace("\0", "")
    change = None if dry_run else Change(conn, data, "deletion", subject)
    days, rows = _SERVICES[data].count_by_day(conn, wanted)
    deleted = Deleted(deleted=rows.sum(), first_date=days.min(), last_date=days.max(), dry_run=dry_run)
    if change:
        _SERVICES[data].delete(change, wanted)
        audit.record(conn, f"{data} deleted", **filters, **{"departures" if data == "sales" else data: deleted.deleted})
    return deleted


def in_turn(db: Database, data: Data, wanted: Departures, dry_run: bool = False) -> Deleted:
    """`delete`, once the imports that were accepted earlier are in."""
    if not dry_run:
        turns.wait(db)
    with db.read() if dry_run else db.write() as conn:
        return delete(conn, data, wanted, dry_run)


def _require_filter(data: Data, wanted: Departures, filters: dict[str, object]) -> None:
    """Deleting everything is never what a request with no filter, or with an unset variable for one, meant."""
    if not filters:
        raise Invalid(f"Say which {data} to delete: name a series, or give the first or last date.")
    names_one_series = wanted.names_in_full and len(wanted.empty_names) < len(wanted.given_names)
    if wanted.empty_names and not names_one_series:
        field = wanted.empty_names[0]
        raise Invalid(
            f"The filter {field} is empty, so nothing was deleted. Give a name, or leave it out.", field=field
        )
