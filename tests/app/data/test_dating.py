"""The default `as_of` follows the body of the data."""

from datetime import date, timedelta

import polars as pl
import pytest

from paxcast.data import dating
from paxcast.data.sales import curves
from paxcast.data.sales import service as sales
from paxcast.data.trips import histories
from paxcast.data.trips import service as trips
from paxcast.platform import clock
from tests.app import steady
from tests.app.steady import AS_OF, day


def dates(rows_by_offset):
    return pl.Series([day(offset) for offset, rows in rows_by_offset.items() for _ in range(rows)])


BUSY, QUIET = dict.fromkeys(range(-60, 1), 100), dict.fromkeys(range(-60, 1), 1)
WEEKLY = dict.fromkeys(range(-70, 1, 7), 1)


@pytest.mark.parametrize(
    ("body", "strays"),
    [
        (BUSY, {1: 1}),
        (BUSY, {3: 2, 40: 5, 400: 1}),
        (BUSY, {365: 100}),  # a day's file with the wrong year
        (BUSY, {-3650: 1, -365: 2}),
        (BUSY, {10_000: 10_000}),
        (QUIET, {30: 1}),
        (QUIET, {-400: 1, 365: 1, 366: 1}),
        (WEEKLY, {365: 1}),
    ],
)
def test_strays_move_neither_end(body, strays):
    assert dating.span(dates(body | strays)) == dating.span(dates(body)) == (day(min(body)), AS_OF)


@pytest.mark.parametrize(
    ("body", "more"),
    [
        (BUSY, {1: 10}),  # one series in ten has reported
        (BUSY, {5: 100}),
        (BUSY, dict.fromkeys(range(200, 204), 100)),  # after a closure
        (BUSY, dict.fromkeys(range(1, 12), 1)),  # the feed has shrunk for good
        (QUIET, {3: 1}),
        (WEEKLY, {21: 1}),
        ({0: 1}, {300: 1}),
    ],
)
def test_a_thin_or_resumed_feed_counts(body, more):
    assert dating.span(dates(body | more))[1] == day(max(more))


@pytest.mark.parametrize(
    ("departs", "leads"), [(day(365), range(4)), (date(2052, 6, 30), [0]), (day(15), [10]), (day(-3650), [0])]
)
def test_a_stray_observation_does_not_move_the_days_of_sales(db, departs, leads):
    stray = pl.DataFrame({"days_before": leads}).with_columns(departure_date=departs, cumulative_sales=5)
    observed = pl.concat([steady.curves(), stray.with_columns(service=pl.lit("G1"))], how="diagonal_relaxed")
    observed = observed.unique(["departure_date", "days_before"])
    with db.write() as conn:
        sales.merge(conn, observed)
        assert curves.latest_day(conn) == AS_OF
    assert curves.from_frame(observed)[1].latest_day() == AS_OF


def test_a_mistyped_year_changes_no_forecast(api, client):
    api.load("sales", steady.curves().drop("seen", "capacity"))
    before = [client.get(path).json() for path in ("/v1/forecasts", "/v1/feeds")]
    api.load("sales", f"service,departure_date,D-1,D-0\nG1,{day(360)},190,200\nG1,{day(-3650)},190,200")
    assert [client.get(path).json() for path in ("/v1/forecasts", "/v1/feeds")] == before
    assert len(before[0]["results"]) == steady.LEAD


def test_a_booked_trip_is_kept_and_moves_nothing(db):
    travelled = pl.DataFrame({"departure_date": dates(QUIET)}).with_columns(passenger_id=pl.lit("a"), fare=10)
    with db.write() as conn:
        trips.merge(conn, travelled)
        trips.merge(conn, travelled.head(1).with_columns(departure_date=clock.today() + timedelta(1)))
        assert (histories.latest_day(conn), histories.count(conn)) == (AS_OF, travelled.height + 1)


def test_booked_trips_do_not_hide_a_feed_that_has_stopped(db, monkeypatch):
    today, later = clock.today(), clock.now() + timedelta(10)
    days = pl.date_range(today - timedelta(30), today + timedelta(30), eager=True)
    with db.write() as conn:
        trips.merge(conn, pl.DataFrame({"departure_date": days}).with_columns(passenger_id=pl.lit("a"), fare=10))
        assert histories.latest_day(conn) == today
        monkeypatch.setattr(clock, "now", lambda: later)
        assert histories.latest_day(conn) == today + timedelta(1)
