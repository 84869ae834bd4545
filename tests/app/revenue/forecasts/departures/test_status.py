"""Which departures exist and still run. Every one that does sells 200, unless it is in a booking log."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from paxcast.platform import clock
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts import backtests, service
from paxcast.revenue.forecasts.schemas import BacktestSettings, ForecastFilter
from tests.app.steady import changed, curves, day, leaving, list_departures, store
from tests.conftest import admin_client, new_database, run_job

SEEN, DEPARTS = pl.col("seen"), pl.col("departure_date")


def find(db, **wanted):
    with db.read() as conn:
        return service.find(conn, ForecastFilter(**wanted)).drop("series_id")


def statuses(db, **wanted):
    """The days from AS_OF of the departures that are not simply scheduled."""
    rows = find(db, **wanted).filter(pl.col("status") != "scheduled")
    return {(departs - day(0)).days: status for departs, status in rows.select("departure_date", "status").rows()}


def total(client, **query):
    (found,) = client.get("/v1/forecasts/totals", params={"by": "cabin"} | query).json()["results"]
    return found["departures"], found["implied"], found["left_out"], pytest.approx(found["forecast"], rel=0.02)


def test_a_departure_that_falls_to_zero_and_stays_there_is_cancelled(db, client):
    store(db, changed(curves(), leaving(5) & (SEEN == 0), 0))
    assert statuses(db) == {}  # one night's zero is a glitch
    store(db, changed(curves(until=1), leaving(5) & (SEEN >= 0), 0))
    assert statuses(db) == {5: "cancelled"}
    assert find(db, departure_date=day(5))["forecast"].item() == 0
    assert total(client) == (19, 0, 1, 3800)
    assert client.get("/v1/forecasts/departure", params={"departure_date": str(day(5))}).json()["path"] == []


def test_a_group_that_cancels_while_others_have_sold_nothing_is_no_cancellation(db):
    slow_start = changed(curves(), leaving(-9) & (pl.col("days_before") > 12), 0)
    store(db, changed(slow_start, leaving(15) & (SEEN >= -1), 0))
    assert statuses(db) == {}


def test_a_cancelled_departure_teaches_nothing_once_its_day_has_passed(db, client):
    store(db, changed(curves(), leaving(-3) & (SEEN > -9), 0))
    assert find(db, departure_date=day(4), method="seasonal-naive")["forecast"].item() == 200
    assert total(client, include_departed=True, departure_from=str(day(-3)), departure_to=str(day(0))) == (3, 0, 1, 600)


def test_no_seats_is_a_cancellation_and_no_sell_out(db):
    store(db, curves().with_columns(capacity=pl.when(leaving(5) & (SEEN == 0)).then(0).otherwise(300)))
    store(db, curves(until=1).filter(seen=1))  # which states no capacity
    assert statuses(db) == {5: "cancelled"}
    assert find(db, departure_date=day(5))["sell_out_probability"].item() is None


@pytest.mark.parametrize("taken", [pl.lit(True), SEEN % 2 == 0], ids=["every night", "every other night"])
def test_a_departure_leaves_the_feed_by_missing_three_snapshots(db, client, taken):
    feed = curves().filter(taken | (pl.col("days_before") == 0))
    last_three = feed.filter(leaving(5))["seen"].sort().tail(3)
    store(db, feed.remove(leaving(5) & SEEN.is_in(last_three.implode())).remove(leaving(6) & (last_three[0] < SEEN)))
    assert statuses(db) == {5: "left_feed"}
    assert total(client, departure_to=str(day(10))) == (9, 0, 1, 1800)
    store(db, feed.filter(leaving(5), seen=0))
    assert statuses(db) == {}


def test_a_late_series_still_counts_until_it_has_been_silent_for_over_a_week(db, client):
    feeds = pl.concat([curves("G1"), curves("Late", until=-6), curves("Gone", until=-8)])
    store(db, feeds.with_columns(origin="service"))
    assert statuses(db, service="Late") == {}
    assert total(client, service="Late", departure_to=str(day(30))) == (30, 16, 0, 6000)
    assert total(client, service="Gone", departure_to=str(day(30))) == (0, 0, 12, 0)


def test_a_day_after_the_latest_sales_misses_no_snapshot(db):
    store(db, curves())
    assert statuses(db, as_of=day(10)) == {}


def test_a_renumbered_train_counts_once_and_keeps_its_history(db, client):
    tonight = curves(until=1).filter(seen=1)
    renamed = tonight.with_columns(service=pl.when(day(8) <= DEPARTS).then(pl.lit("G9")).otherwise("service"))
    other = curves("G2", until=1).with_columns(pl.col("cumulative_sales") * 2)
    store(db, pl.concat([curves(), renamed, other]))
    assert statuses(db, service="G1") == dict.fromkeys(range(8, 21), "left_feed")
    assert set(find(db, service="G9")["borrowed_from"]) == {"G1"}
    assert total(client, departure_from=str(day(11)), departure_to=str(day(40))) == (60, 38, 10, 30 * 600)


def line(until):
    """Three pairs, each with a full class and a thin one that sells 2 in all, on the last days."""
    full = curves(until=until).with_columns(fare_class=pl.lit("M"))
    thin = full.with_columns(fare_class=pl.lit("Y"), cumulative_sales=(pl.col("cumulative_sales") - 180).clip(0) // 10)
    both = pl.concat([full, thin])
    return pl.concat(both.with_columns(origin=pl.lit(a), destination=pl.lit(b)) for a, b in ("AB", "BC", "AC"))


@pytest.mark.parametrize("nights", [1, 5])
def test_a_line_changes_number_as_a_whole_though_the_timetable_keeps_the_old_one(db, client, nights):
    store(db, line(nights).with_columns(service=pl.when(SEEN > 0).then(pl.lit("G9")).otherwise("service")))
    list_departures(db, "G1", range(-70, 41), stops="A>B>C", capacity=500)
    on_sale = {"departure_to": day(nights + 20)}
    assert set(find(db, service="G1", **on_sale)["status"]) == {"left_feed"}
    renumbered = find(db, service="G9", **on_sale)
    assert renumbered.group_by("status", "capacity").len().rows() == [("scheduled", 500, 6 * 20)]
    assert renumbered.filter(fare_class="M", days_before=3)["last_change"].to_list() == [10] * 3
    legs = client.get("/v1/legs", params={"departure_date": str(day(10))}).json()["results"]
    assert [(leg["service"], leg["origin"], leg["destination"]) for leg in legs] == [("G9", "A", "B"), ("G9", "B", "C")]
    assert total(client, departure_to=str(day(nights + 60)))[::3] == (6 * 60, 3 * 202 * 60)


def test_a_new_train_beside_an_old_one_is_no_renumbering(db, client):
    store(db, pl.concat([curves(), curves("G9").filter(day(8) <= DEPARTS, seen=0)]))
    assert total(client) == (33, 0, 0, 6600)


def test_the_timetable_continues_a_service_before_the_feed_knows(db, client):
    store(db, curves())
    list_departures(db, "G9", range(11, 41), continues="G1")
    renumbered = find(db, service="G9")
    assert renumbered["sales_in_hand"][:2].to_list() == [90, 80]
    assert renumbered["forecast"].to_list() == pytest.approx([200] * 30, rel=0.02)
    assert total(client, departure_to=str(day(50))) == (50, 10, 10, 10_000)


def test_every_listed_departure_is_forecast_and_cancelled_ones_leave_the_totals(db, client):
    store(db, curves())
    list_departures(db, "G1", [*range(1, 30), 90], capacity=250)
    list_departures(db, "G1", [3, 25], status="cancelled")
    assert statuses(db) == {3: "cancelled", 25: "cancelled"}
    far = find(db, departure_date=day(90)).row(0, named=True)
    assert (far["sales_in_hand"], far["snapshot_date"], far["capacity"]) == (0, None, 250)
    assert far["forecast"] == pytest.approx(200, rel=0.02)
    assert total(client, departure_to=str(day(90))) == (28, 0, 2, 5600)


def test_an_unbooked_departure_has_the_seats_of_the_week_before(db):
    store(db, curves().with_columns(capacity=pl.when(DEPARTS.dt.weekday() == 5).then(400).otherwise(300)))
    list_departures(db, "G1", [24, 25])
    assert find(db, departure_from=day(24))["capacity"].to_list() == [300, 400]


def test_a_listed_service_with_no_sales_borrows_from_its_market(db):
    store(db, curves().with_columns(origin=pl.lit("A"), destination=pl.lit("B")))
    list_departures(db, "New", [30], stops="A>B")
    (row,) = find(db, service="New").to_dicts()
    assert row["borrowed_from"] == "G1 A B"
    assert row["low"] < 200 < row["high"]


def test_a_timetable_with_no_sales_at_all_lists_departures_without_forecasts(db, client):
    list_departures(db, "G1", [(clock.today() - day(0)).days + 3], stops="A>B>C", capacity=100)
    assert find(db).select("sales_in_hand", "forecast", "capacity").rows() == [(0, None, 100)]
    assert total(client) == (1, 0, 0, 0)
    assert client.get("/v1/legs").json()["total"] == 2


def test_a_stop_that_no_series_names_is_spelt_as_in_the_timetable(db, client):
    store(db, curves().with_columns(origin=pl.lit("Ayr"), destination=pl.lit("York")))
    list_departures(db, "G1", [3], stops="AYR>St Bees>YORK")
    legs = client.get("/v1/legs", params={"departure_date": str(day(3))}).json()["results"]
    assert [(leg["origin"], leg["destination"]) for leg in legs] == [("Ayr", "St Bees"), ("St Bees", "York")]


def test_one_timetable_row_does_not_end_the_running_pattern(db, client):
    store(db, curves())
    list_departures(db, "G1", [25], status="cancelled")
    assert total(client, departure_to=str(day(30))) == (29, 9, 1, 5800)


def test_the_past_sees_none_of_the_timetables_later_changes(db):
    def past():
        job = run_job(db, BacktestSettings(departure_from=day(-6), horizons=[3], methods=["auto"]))
        with db.read() as conn:
            return find(db, as_of=day(-2)), pl.concat(backtests.forecasts(conn, job.id))

    pairs = [curves().with_columns(origin=pl.lit(a), destination=pl.lit(b)) for a, b in ("AB", "BC")]
    store(db, pl.concat(pairs))
    list_departures(db, "G1", range(-70, 21), stops="A>B>C", capacity=300)
    before = past()
    list_departures(db, "G1", range(-30, 40), stops="A>X>B>C", capacity=150, frat5=2.0)
    list_departures(db, "G1", [-10, 4], status="cancelled")
    list_departures(db, "G9", range(5, 30), continues="G1")
    for then, now in zip(before, past(), strict=True):
        assert_frame_equal(now, then, check_exact=True)
    assert find(db, departure_date=day(1))["capacity"].to_list() == [150, 150]


def import_log(db, until):
    """Twenty seats are booked the day before each weekday's departure, and now and then one much earlier."""
    departures = [n for n in range(-60, 40) if day(n).weekday() < 5]
    made = [(n, n - 1, 20) for n in departures] + [(n, n - 12 - max(n, 0) // 2, 1) for n in departures[::9]]
    lines = [f"K4,{day(n)},{day(booked)},{seats}" for n, booked, seats in made if booked <= until]
    with admin_client(db) as http:
        log = "\n".join(["service,departure_date,booking_date,seats", *lines])
        http.post("/v1/bookings", content=log, headers={"Content-Type": "text/csv"}).raise_for_status()


def test_live_replay_and_backtest_agree_on_a_logs_unbooked_departures(db, client, migrated_url, tmp_path):
    import_log(db, until=0)
    live = find(db)
    assert [(departs - day(0)).days for departs in live["departure_date"]] == [1, 2, 3, 4, 7, 8, 9, 10, 11, 16]
    assert live.filter(status="implied")["sales_in_hand"].to_list() == [0] * 7
    assert total(client, departure_to=str(day(28))) == (20, 17, 0, 404)

    with new_database(tmp_path, like=migrated_url) as url, open_database(url) as later:
        import_log(later, until=30)
        assert_frame_equal(find(later, as_of=day(0)), live, check_exact=True)
        job = run_job(later, BacktestSettings(departure_from=day(1), horizons=list(range(1, 25)), methods=["auto"]))
        with later.read() as conn:
            replayed = pl.concat(backtests.forecasts(conn, job.id))
    made_then = replayed.filter(DEPARTS - pl.duration(days="days_before") == day(0))
    assert made_then["departure_date"].to_list() == live["departure_date"].to_list()
