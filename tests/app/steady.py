"""Booking curves that can be worked out by hand: ten tickets a day, from 20 days out to a final of 200."""

from datetime import date, timedelta

import polars as pl

from paxcast.data.sales import service
from paxcast.data.timetable import service as timetable

AS_OF = date(2025, 6, 30)  # a Monday
LEAD = 20


def day(offset):
    return AS_OF + timedelta(offset)


def curves(*services, until=0, capacity=None):
    """What is known `until` days after `AS_OF`. `seen` is the day of each snapshot, counted from `AS_OF`."""
    rows = [
        (name, day(leaves), lead, 10 * (LEAD - lead), leaves - lead)
        for name in services or ["G1"]
        for leaves in range(-70, until + LEAD + 1)
        for lead in range(max(leaves - until, 0), LEAD + 1)
    ]
    frame = pl.DataFrame(rows, ["service", "departure_date", "days_before", "cumulative_sales", "seen"], orient="row")
    return frame.with_columns(capacity=pl.lit(capacity, pl.Int32))


def changed(frame, where, sales):
    """`frame` with other sales in the rows `where` a condition holds."""
    return frame.with_columns(cumulative_sales=pl.when(where).then(sales).otherwise("cumulative_sales"))


def leaving(offset):
    return pl.col("departure_date") == day(offset)


def store(db, frame):
    with db.write() as conn:
        service.merge(conn, frame.drop("seen"))


def list_departures(db, service, offsets, **fields):
    """Add a timetable row for each of the days `offsets` from `AS_OF`."""
    with db.write() as conn:
        timetable.merge(conn, pl.DataFrame([{"service": service, "departure_date": day(n)} | fields for n in offsets]))
