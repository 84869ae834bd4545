"""Totals of departures that each sell 200 tickets."""

from datetime import date, timedelta

import polars as pl
import pytest

from tests.app.steady import changed, curves, day, leaving, store

JULY = {"by": "month", "departure_from": "2025-07-01", "departure_to": "2025-07-31"}


def totals(client, **query):
    return client.get("/v1/forecasts/totals", params=query).raise_for_status().json()["results"]


def figures(total, *names):
    return pytest.approx([total[name] for name in names], rel=0.01)


def test_a_month_is_its_departed_its_open_and_its_implied_departures(db, client):
    store(db, curves(until=5, capacity=300).with_columns(fare=50.0))
    (july,) = totals(client, **JULY, include_departed=True)
    assert figures(july, "departures", "departed", "implied", "capacity") == [31, 5, 6, 9300]
    assert figures(july, "departed_sales", "sales_in_hand", "forecast") == [1000, 2900, 6200]
    assert figures(july, "departed_revenue", "revenue_in_hand", "revenue_forecast") == [50_000, 145_000, 310_000]
    assert july["low"] < july["forecast"] < july["high"]
    assert july["revenue_low"] < july["revenue_forecast"] < july["revenue_high"]
    assert (july["month"], july["last_year_final"]) == ("2025-07", None)
    (rest,) = totals(client, **JULY)
    assert (rest["departures"], rest["first_departure"]) == (26, "2025-07-06")


def test_only_the_weekdays_that_a_series_runs_on_are_implied(db, client):
    store(db, curves().filter(pl.col("departure_date").dt.weekday().is_in([1, 5]) | leaving(-5)))
    later = totals(client, by="day", departure_from=str(day(21)), departure_to=str(day(34)))
    assert [total["departure_date"] for total in later] == [str(day(n)) for n in (21, 25, 28, 32)]


def test_a_series_that_ended_implies_nothing(db, client):
    ended = curves("Summer").filter(pl.col("departure_date") < day(-60))
    ending = curves("Spring").filter(pl.col("departure_date") <= day(10))
    store(db, pl.concat([curves(), ended, ending]))
    found = totals(client, by="service", departure_to=str(day(60)))
    assert [(total["service"], total["departures"]) for total in found] == [("G1", 60), ("Spring", 10)]


def test_sales_that_open_a_fortnight_at_a_time_are_no_ending(db, client):
    opened_on = (pl.col("departure_date") - day(7)).dt.total_days() // 14 * 14 + 1
    store(db, curves().filter(pl.col("seen") >= opened_on, opened_on <= 0))
    assert figures(totals(client, **JULY)[0], "departures", "implied", "forecast") == [31, 25, 6200]


def test_an_override_has_a_total_of_its_own_at_once(db, client):
    store(db, curves())
    (before,) = totals(client, **JULY)
    client.post("/v1/overrides", json={"departure_date": str(day(3)), "override": 260, "reason": "Cup final"})
    (after,) = totals(client, **JULY)
    assert after["forecast"] == before["forecast"] == before["with_overrides"]
    assert after["with_overrides"] - after["forecast"] == pytest.approx(60, abs=2)


def test_a_doubled_final_counts_at_its_last_sound_snapshot(db, client):
    store(db, changed(curves(), pl.col("seen") == -3, pl.col("cumulative_sales") * 2))
    (found,) = totals(client, include_departed=True, departure_date=str(day(-3)))
    assert (found["forecast"], found["without_forecast"]) == (190, 1)


def test_last_year_is_the_same_weekday_or_the_same_month(db, client):
    last_year = curves(until=60).with_columns(
        pl.col("departure_date") - timedelta(364), pl.col("cumulative_sales") // 2
    )
    store(db, pl.concat([last_year.filter(pl.col("departure_date") < date(2024, 8, 10)), curves()]))
    (week_ahead,) = totals(client, departure_date=str(day(7)))
    assert (week_ahead["last_year_final"], week_ahead["last_year_in_hand"]) == (100, 65)
    (july,) = totals(client, **JULY)
    in_hand = sum(5 * (20 - lead) for lead in range(20))  # 30 June 2024 is the day before its 52-week counterpart
    assert (july["last_year_final"], july["last_year_in_hand"]) == (3100, in_hand - 100)


def test_revenue_is_given_only_where_every_ticket_has_a_fare(db, client):
    store(db, pl.concat([curves("Priced").with_columns(fare=10.0), curves("Unpriced")], how="diagonal"))
    priced, unpriced = totals(client, by="service")
    assert (priced["revenue_forecast"], unpriced["revenue_forecast"]) == (pytest.approx(40_000, rel=0.01), None)
    assert totals(client, by="month")[0]["revenue_forecast"] is None


def test_departed_totals_say_how_far_back_they_reach(db, client):
    store(db, curves())
    answer = client.get("/v1/forecasts/totals", params={"include_departed": True, "departure_from": "2020-01-01"})
    assert (answer.status_code, answer.json()["errors"][0]["field"]) == (422, "departure_from")


def test_the_command_line_writes_totals_legs_and_ranked_departures(db, cli, tmp_path):
    store(db, curves(capacity=300))
    printed = cli("totals", "--by", "month,service", "--to", "2025-07-31", "--out", "t.csv").stdout
    assert "11 departures that are known only from" in printed
    assert "stand-in" in printed
    assert pl.read_csv(tmp_path / "t.csv").select("month", "service", "departures").rows() == [("2025-07", "G1", 31)]
    cli("legs", "--date", day(2), "--out", "l.csv")
    assert pl.read_csv(tmp_path / "l.csv")["sales_in_hand"].to_list() == [180]
    assert str(day(20)) in cli("departures", "--sort", "sales_in_hand", "--service", "g1").stdout.splitlines()[1]
