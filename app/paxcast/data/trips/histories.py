"""Reading trips. A frame holds whole passengers in order of id, and the trips of each in order of departure."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

import polars as pl
import sqlalchemy as sa

from paxcast.data import changes, dating
from paxcast.data.sales import series
from paxcast.data.sales.schemas import Departures
from paxcast.data.trips import packing, tables
from paxcast.platform import clock
from paxcast.platform.store import bulk, revisions
from paxcast.platform.store.memory import remember

COLUMNS = tuple(packing.SCHEMA)
_TRIPS_PER_BATCH = 1_000_000
_FIRST_BATCH = 10_000  # passengers, before their number of trips is known
_LARGEST_BATCH = 200_000


def batches(
    conn: sa.Connection,
    until: date | None = None,
    columns: Sequence[str] = COLUMNS,
    shard: tuple[int, int] | None = None,
) -> Iterator[pl.DataFrame]:
    """All trips that depart by `until`, about a million at a time, in at least one frame, which may be empty.

    `shard=(i, n)` gives the i-th of n parts of the passengers. A passenger's part never changes.
    """
    for coded in coded_batches(conn, ["departure_date", *columns], shard):
        yield _finish(conn, coded, until, columns)


def matching(conn: sa.Connection, wanted: Departures) -> Iterator[pl.DataFrame]:
    """`batches` of the trips on a series or in a range of departures."""
    for coded in coded_batches(conn, wanted=wanted):
        yield packing.decode(conn, coded.filter(is_among(conn, wanted)).select(COLUMNS))


def is_among(conn: sa.Connection, wanted: Departures) -> pl.Expr:
    """The condition on a coded frame that `wanted` stands for."""
    wanted.refuse_names("Trips", "fare_class")
    condition = pl.col("departure_date").cast(pl.Date).is_between(*wanted.dates)
    for field in series.TRIP_NAMES:
        if (name := getattr(wanted, field)) is not None:
            condition &= pl.col(field).fill_null(0) == packing.number_of(conn, field, name)
    return condition


def of(
    conn: sa.Connection, passenger_ids: Iterable[str], until: date | None = None, columns: Sequence[str] = COLUMNS
) -> pl.DataFrame:
    """The trips of the given passengers that depart by `until`. An unknown id adds nothing."""
    ids = pl.Series(passenger_ids, dtype=pl.String)
    ids = ids.filter(~ids.str.contains("\0", literal=True))  # never stored, and PostgreSQL cannot be asked for it
    return _finish(conn, coded_of(conn, ids, ["departure_date", *columns]), until, columns)


def span(conn: sa.Connection) -> tuple[date, date] | None:
    """The first and the last day of travel. Stray dates move neither, nor do trips that are only booked."""

    def find() -> tuple[date, date] | None:
        counted = sa.select(tables.days.c.departure_date, tables.days.c.trips)
        return dating.stored_span(conn, counted, changes.last_possible_day(conn, "trips"))

    return remember(conn, "days of travel", (revisions.stamp(conn, "trips"), clock.today()), find)


def latest_day(conn: sa.Connection) -> date | None:
    """The default `as_of`. Trips after it count for nothing yet."""
    days = span(conn)
    return days and days[1]


def count(conn: sa.Connection) -> int:
    """The number of stored trips."""
    return int(conn.scalar(sa.select(sa.func.sum(tables.days.c.trips))) or 0)


def coded_batches(
    conn: sa.Connection,
    columns: Sequence[str] = COLUMNS,
    shard: tuple[int, int] | None = None,
    wanted: Departures | None = None,
) -> Iterator[pl.DataFrame]:
    """`batches` as coded frames. The caller may rewrite the passengers of one before taking the next.

    Passengers who cannot have a `wanted` trip may be left out.
    """
    stored, columns = tables.histories.c, list(dict.fromkeys(columns))
    select = packing.select(columns)
    if shard is not None:
        select = select.where(stored.bucket % shard[1] == shard[0])
    if wanted and wanted.departure_from and wanted.departure_from == wanted.departure_to:
        select = select.where(packing.may_hold(conn, wanted.departure_from))
    after, limit = "", _FIRST_BATCH
    while True:
        coded = packing.unpack(conn, select.where(stored.passenger_id > after).limit(limit), columns)
        if coded.height or not after:
            yield coded
        if coded.height < limit:  # fewer trips than the passengers asked for: that was all
            return
        after = coded["passenger_id"][-1]
        limit = min(_LARGEST_BATCH, max(1, limit * _TRIPS_PER_BATCH // coded.height))


def coded_of(conn: sa.Connection, passenger_ids: pl.Series, columns: Sequence[str] = COLUMNS) -> pl.DataFrame:
    """`of` as a coded frame."""
    columns = list(dict.fromkeys(columns))
    wanted = bulk.among(conn, passenger_ids.unique().sort().to_frame(), tables.histories.c.passenger_id)
    return packing.unpack(conn, packing.select(columns).where(wanted), columns)


def _finish(conn: sa.Connection, coded: pl.DataFrame, until: date | None, columns: Sequence[str]) -> pl.DataFrame:
    if until is not None:
        coded = coded.filter(pl.col("departure_date") <= pl.lit(until).cast(pl.Int32))
    return packing.decode(conn, coded.select(columns))
