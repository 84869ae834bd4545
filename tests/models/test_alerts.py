"""Each rule, on curves that sell ten tickets a day."""

from datetime import date, timedelta

import numpy as np
import pytest

from paxcast_models.alerts import completeness, find_alerts
from paxcast_models.booking.curves import Curves, Series
from paxcast_models.booking.departures import Status
from paxcast_models.booking.seasons import day_number
from paxcast_models.calendar import Calendar, Event

AS_OF = date(2025, 6, 30)
OFFSETS = np.arange(-70, 21)
LEADS = np.arange(21)
AGE = LEADS - OFFSETS[:, None]  # of each snapshot at AS_OF
RUNNING = np.full(len(OFFSETS), Status.SCHEDULED)


def steady():
    return np.tile(10.0 * (20 - LEADS), (len(OFFSETS), 1))


def row(days_to_go):
    return days_to_go - OFFSETS[0]


def curves_of(sales, capacity=None, calendar=Calendar(), **more):  # noqa: B008 (frozen)
    days = day_number(AS_OF) + OFFSETS
    seats = None if capacity is None else np.broadcast_to(capacity, sales.shape)
    return Curves([Series(7, "market")], np.zeros(len(days), int), days, sales, seats, calendar, **more)


def found(sales, capacity=None, status=RUNNING, **more):
    alerts = find_alerts(curves_of(sales, capacity, **more), day_number(AS_OF), status)
    assert set(alerts["series_id"]) <= {7}
    return [(cause, (day - AS_OF).days, *figures) for cause, _, day, _, *figures, _ in alerts.rows()]


def test_ordinary_sales_raise_nothing():
    noisy = np.random.default_rng(0).poisson(10, steady().shape)[:, ::-1].cumsum(axis=1)[:, ::-1]
    assert found(steady()) == found(noisy.astype(float), capacity=400.0) == []


@pytest.mark.parametrize(
    ("factor", "alerts"),
    [(1.5, [("ahead", 5, 225, 150, 75)]), (0.6, [("behind", 5, 90, 150, 60)]), (1.3, []), (0.8, [])],
)
def test_pace(factor, alerts):
    sales = steady()
    sales[row(5)] *= factor
    assert found(sales) == alerts


def test_a_weekday_is_compared_with_its_own_kind():
    sales = steady()
    sales[OFFSETS % 7 == 4] *= 2
    assert found(sales) == []


def test_a_few_seats_are_not_worth_a_look():
    sales = steady()
    sales[row(18)] *= 2  # 20 ahead, of a usual final of 200
    assert found(sales) == []


def test_excluded_days_are_no_yardstick():
    sales, strike = steady(), range(-21, 0)
    sales[np.isin(OFFSETS, strike)] = 0
    sales[row(5)] *= 2
    assert found(sales) == []
    calendar = Calendar(events=(Event("Strike", AS_OF + timedelta(strike[0]), AS_OF + timedelta(strike[-1]), True),))
    assert found(sales, calendar=calendar) == [("ahead", 5, 300, 150, 150)]


@pytest.mark.parametrize("group", [50, -50])
def test_a_jump_either_way(group):
    sales = steady()
    sales[row(10), 10] += group
    assert found(sales) == [("jump", 10, 10 + group, 10, 50)]


def test_selling_out_early():
    capacity = np.full((len(OFFSETS), 1), 400.0)
    capacity[row(10)] = 150  # 100 sold; full five days out, and 50 turned away
    capacity[row(11)] = 175  # full only in the last three days
    assert found(steady(), capacity) == [("sell_out", 10, 50, 100, 50)]


@pytest.mark.parametrize(("kind", "days_ago"), [("stale", -2), ("glitch", 0), ("frozen", 0)])
def test_a_faulty_feed_is_one_alert_and_not_one_for_each_departure(kind, days_ago):
    sales = steady()
    if kind == "stale":
        sales[AGE < 2] = np.nan
    else:
        sales[AGE == 0] = (2 * sales if kind == "glitch" else np.maximum(sales - 10, 0))[AGE == 0]
    assert [alert[:2] for alert in found(sales)] == [(kind, days_ago)]


def test_the_day_after_a_glitch_is_no_jump():
    sales = steady()
    sales[AGE == 1] *= 2
    assert found(sales) == []


@pytest.mark.parametrize(("days_ago", "alerts"), [(6, []), (7, [("stale", -7)])])
def test_a_weekly_feed_is_stale_only_after_a_week(days_ago, alerts):
    sales = np.where((days_ago <= AGE) & ((AGE - days_ago) % 7 == 0), steady(), np.nan)
    assert [alert[:2] for alert in found(sales)] == alerts


def test_later_snapshots_change_nothing():
    sales = steady()
    sales[row(5)] *= 2
    scrambled = np.where(AGE < 0, np.random.default_rng(1).integers(0, 999, sales.shape), sales)
    assert found(scrambled, capacity=190.0) == found(sales, capacity=190.0) != []


@pytest.mark.parametrize("first", [0, -15, 21])
def test_a_new_series_has_nothing_usual_yet(first):
    sales = steady()
    sales[row(5)] *= 3
    sales[: row(max(first, -10))] = np.nan
    assert found(sales) == []


def test_selling_out_needs_no_capacity_in_the_latest_snapshot():
    capacity = np.full(steady().shape, 400.0)
    capacity[row(10)] = 150
    assert found(steady(), np.where(AGE > 0, capacity, np.nan)) == [("sell_out", 10, 50, 100, 50)]


@pytest.mark.parametrize(("usual_seats", "alerts"), [(200.0, [("oversold", 1, 190, 180, 10)]), (180.0, [])])
def test_a_departure_is_oversold_beyond_its_usual_overbooking(usual_seats, alerts):
    capacity = np.full((len(OFFSETS), 1), usual_seats)
    capacity[row(1)] = 180
    assert [alert for alert in found(steady(), capacity) if alert[0] == "oversold"] == alerts


def test_seats_that_two_journeys_share_are_oversold_together():
    members = [Series(number, "market", inventory="G1") for number in (1, 2)]
    days, sales = np.tile(day_number(AS_OF) + OFFSETS, 2), np.vstack([steady(), 2 * steady()])
    capacity = np.where(days[:, None] == day_number(AS_OF) + 1, 500.0, 900.0) + 0 * sales
    stops = np.repeat([[0, 1], [0, 2]], len(OFFSETS), axis=0)
    curves = Curves(members, np.repeat([0, 1], len(OFFSETS)), days, sales, capacity, stops=stops)
    alerts = find_alerts(curves, day_number(AS_OF), np.tile(RUNNING, 2))
    assert alerts.select("cause", "series_id", "observed", "usual").rows() == [("oversold", 2, 570, 500)]


def test_a_leap_that_forecasts_ignore_is_still_a_jump():
    sales = steady()
    sales[row(5), 5] = 0
    assert found(sales) == [("jump", 5, -140, None, 140)]


def test_a_departure_that_has_stopped_puts_its_usual_final_at_stake():
    status = np.where(OFFSETS == 5, Status.LEFT_FEED, RUNNING)
    assert found(steady(), status=status) == [("left_feed", 5, 150, 200, 200)]


def test_seats_are_valued_at_the_usual_fare():
    sales = steady()
    sales[row(5)] *= 2
    alerts = find_alerts(curves_of(sales, revenue=30 * sales), day_number(AS_OF), RUNNING)
    assert alerts.select("seats", "revenue").rows() == [(150, 4500)]


@pytest.mark.parametrize(
    ("absent", "missing", "days_ago"),
    [
        (AGE < 0, 0, 0),
        ((AGE == 0) & (OFFSETS[:, None] > 1), 18, 0),  # the feed has not shown the farthest yet
        (AGE < 3, 17, 3),
        (LEADS % 7 > 0, 0, 0),  # collection points
    ],
)
def test_a_snapshot_is_complete_if_every_departure_that_was_due_is_in_it(absent, missing, days_ago):
    [counted] = completeness(curves_of(np.where(absent, np.nan, steady())), day_number(AS_OF), RUNNING).to_dicts()
    assert (counted["missing"], counted["last_seen"]) == (missing, AS_OF - timedelta(days_ago))
