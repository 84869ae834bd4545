"""Changing the stored timetable. A change is known from the latest day with sales, so no replay of the past sees it."""

from collections import Counter

import polars as pl
import sqlalchemy as sa

from paxcast.data.changes import Change, Step, read_rows
from paxcast.data.sales import curves, registration, series
from paxcast.data.sales.schemas import Departures
from paxcast.data.timetable import departures, versions
from paxcast.data.timetable.tables import timetable
from paxcast.platform.store import bulk

_KNOWN_FROM = pl.col("known_from")


def merge(conn: sa.Connection, frame: pl.DataFrame, source: str = "") -> Counter[str]:
    """Store a frame with the fields of `validation.TIMETABLE`, counting its rows as `new`, `changed` or `unchanged`."""
    rows, change = versions.keyed(frame), Change(conn, "timetable", "import", source)
    stored = read_rows(conn, timetable, rows.select(versions.DEPARTURE).unique())
    current = versions.latest(stored)
    changed = versions.revised(current, rows).join(
        current, on=[*versions.KEY, *versions.FACTS], how="anti", nulls_equal=True
    )
    as_of, is_first = curves.latest_day(conn), _is_first_timetable(conn, changed["service_key"])
    later = changed.filter(~is_first).with_columns(known_from=pl.max_horizontal(_KNOWN_FROM, as_of or versions.ALWAYS))
    change.write(timetable, pl.concat([versions.first(changed.filter(is_first), as_of), later]), stored)
    _outdate(change, changed)
    new = changed["known_from"].null_count()
    unchanged = rows.join(changed, on=versions.KEY, how="anti").height
    return Counter(new=new, changed=changed.height - new, unchanged=unchanged)


def count_by_day(conn: sa.Connection, wanted: Departures) -> pl.DataFrame:
    """The number of rows that `delete` would remove on each departure date."""
    return versions.latest(departures.stored(conn, wanted)).group_by("departure_date").len("rows")


def delete(change: Change, wanted: Departures) -> None:
    """Forget rows, with the history of their changes."""
    doomed = departures.stored(change.conn, wanted)
    change.remove(timetable, doomed)
    _outdate(change, doomed)


def revert(conn: sa.Connection, step: Step, revision: int) -> None:
    """Undo a step on the timetable."""
    step.revert(conn)
    _touch(conn, step.values("service_key"), revision)


def _is_first_timetable(conn: sa.Connection, services: pl.Series) -> pl.Series:
    """For each of `services`, whether it has no rows yet and was running all along: a service added later was not."""
    key = timetable.c.service_key
    if conn.scalar(sa.select(key).limit(1)) is None:
        return services.is_not_null()
    listed = bulk.read(conn, sa.select(key).where(bulk.among(conn, services.unique().to_frame(), key)).distinct())
    selling = series.folded(series.find(conn)["service"])
    return ~services.is_in(listed["service_key"].implode()) & services.is_in(selling.implode())


def _outdate(change: Change, rows: pl.DataFrame) -> None:
    registration.register(change, departures.unsold_names(change.conn))
    _touch(change.conn, rows["service_key"], change.revision)


def _touch(conn: sa.Connection, services: pl.Series, revision: int) -> None:
    known = series.find(conn, with_sales=False)
    series.touch(conn, known["series_id"].filter(series.folded(known["service"]).is_in(services.implode())), revision)
