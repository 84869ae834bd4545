from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy import nan

from paxcast.data import deletion
from paxcast.data.sales import curves, logs, observations, service
from paxcast.data.sales.schemas import Departures
from paxcast.platform.errors import Invalid
from tests.conftest import POSTGRES

DAY = date(2024, 3, 13)


@pytest.fixture
def conn(db):
    with db.write() as connection:
        yield connection


def curve(**columns):
    """One departure's last days, in order of time."""
    frame = pl.DataFrame(columns, strict=False)
    return frame.with_columns(service=pl.lit("G1"), departure_date=DAY, days_before=pl.len() - 1 - pl.row_index())


def exported(conn):
    return pl.concat(observations.matching(conn, Departures()))


@pytest.mark.parametrize(
    ("fare", "given", "revenue"),
    [
        ([10, 20, 30, 40], [None] * 4, [20, 80, 50, 210]),
        ([None, 20, None, 40], [None] * 4, [nan, 100, 80, 240]),
        ([10, 20, 30, 40], [None, 70, None, 199.99], [20, 70, 40, 199.99]),
        ([None] * 4, [None, 70, None, 200], [nan, 70, nan, 200]),
    ],
)
def test_revenue_is_as_given_or_else_each_days_sales_at_its_fare(conn, fare, given, revenue):
    observed = curve(cumulative_sales=[2, 5, 4, 8], fare=fare, cumulative_revenue=given)
    service.merge(conn, observed)
    np.testing.assert_array_equal(curves.read(conn).revenue[0, ::-1], revenue)
    np.testing.assert_array_equal(curves.read(conn, max_lead=0).revenue, [revenue[-1:]])
    np.testing.assert_array_equal(curves.from_frame(observed)[1].revenue[0, ::-1], revenue)
    earlier = curves.read(conn).known_on(DAY - timedelta(2))
    np.testing.assert_array_equal(earlier.revenue[0, ::-1], [*revenue[:2], nan, nan])


MIXED = curve(
    cumulative_sales=[0, 5, 70_000],
    capacity=[None, 300, None],
    fare=[36.65, None, 1e9 + 0.01],
    cumulative_revenue=[None, 183.25, None],
    closed=[False, None, True],
).with_columns(fare_class=pl.lit("Y"))


def test_every_figure_is_exported_as_it_came_after_the_released_columns(conn):
    service.merge(conn, MIXED)
    assert (
        service.merge(conn, MIXED.select(MIXED.columns[-4:]).with_columns(MIXED["cumulative_sales"]))["unchanged"] == 3
    )
    assert exported(conn).select(MIXED.columns).rows() == MIXED.rows()
    assert exported(conn).columns[3:9] == [
        "cabin",
        "departure_date",
        "days_before",
        "cumulative_sales",
        "capacity",
        "fare_class",
    ]


@pytest.mark.skipif(not POSTGRES, reason="the view is PostgreSQL's")
def test_the_view_holds_the_export_and_a_filter_uses_indexes(conn):
    gapped = MIXED.gather_every(2).with_columns(service=pl.lit("G2"), fare=None)
    service.merge(conn, pl.concat([MIXED, gapped], how="vertical_relaxed"))
    rows = conn.exec_driver_sql("SELECT * FROM report_sales ORDER BY service, days_before DESC")
    assert (list(rows.keys()), rows.all()) == (exported(conn).columns, exported(conn).rows())
    conn.exec_driver_sql("SET LOCAL enable_seqscan = off")
    query = "EXPLAIN SELECT * FROM report_sales WHERE service = 'G1' AND departure_date >= '2024-03-01'"
    conditions = " ".join(line for line in conn.exec_driver_sql(query).scalars() if "Index Cond" in line)
    assert "service = " in conditions
    assert "departure_date >= " in conditions


def named(*names):
    rows = pl.DataFrame(names, ["service", "cabin", "fare_class", "cumulative_sales"], orient="row")
    return rows.with_columns(departure_date=DAY, days_before=0)


def stored(conn):
    return exported(conn).select("service", "cabin", "fare_class", "cumulative_sales").rows()


def test_classes_that_are_stored_as_cabins_stay_so_until_they_are_deleted(conn):
    feed = named(("G1", "", "M", 4), ("G1", "", "y", 6), ("G2", "", "Y", 1))
    service.merge(conn, named(("G1", "Y", "", 5)))
    service.merge(conn, feed)
    assert stored(conn) == [("G1", "M", "", 4), ("G1", "Y", "", 6), ("G2", "Y", "", 1)]
    deletion.delete(conn, "sales", Departures(departure_from=DAY))
    service.merge(conn, feed)
    assert stored(conn) == feed.select(feed.columns[:4]).rows()


def test_the_classes_of_a_cabin_that_is_stored_whole_are_added_up(conn):
    service.merge(conn, named(("G1", "second", "", 5)))
    service.merge(conn, named(("G1", "second", "M", 4), ("G1", "second", "Y", 6), ("G2", "second", "Y", 1)))
    assert stored(conn) == [("G1", "second", "", 10), ("G2", "second", "Y", 1)]


def test_the_total_of_a_cabin_that_is_stored_by_class_is_refused(conn):
    service.merge(conn, named(("G1", "second", "M", 4), ("G1", "second", "Y", 6)))
    with pytest.raises(Invalid, match="G1 second are stored by fare class"):
        service.merge(conn, named(("G1", "second", "", 10)))
    service.merge(conn, named(("G1", "first", "", 3)))
    assert stored(conn) == [("G1", "first", "", 3), ("G1", "second", "M", 4), ("G1", "second", "Y", 6)]


def test_a_log_keeps_its_fares_and_capacity():
    rows = [(3, None, 2, 10.0, 90), (3, 1, 1, 40.0, 90), (1, None, 1, None, 100), (0, None, 1, 50.0, None)]
    log = pl.DataFrame(rows, ["booked", "cancelled", "seats", "fare", "capacity"], orient="row").with_columns(
        series_id=1,
        departure_date=DAY,
        booking_date=DAY - pl.duration(days="booked"),
        cancelled_date=DAY - pl.duration(days="cancelled"),
    )
    (observed,) = logs.observations(log, 4, DAY)
    assert observed.reverse().select("cumulative_sales", "fare", "cumulative_revenue", "capacity").rows() == [
        (0, None, 0, None),
        (3, 20, 60, 90),
        (3, None, 60, 90),
        (3, 40, 60, 100),
        (4, 50, 110, 100),
    ]
