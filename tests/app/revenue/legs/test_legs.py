"""A train from A by B to C. Its pairs end with 200 (A-B), 100 (A-C) and 50 (B-C) tickets."""

import polars as pl
import pytest

from tests.app.steady import curves, day, list_departures, store

TOMORROW = {"departure_date": str(day(1))}


@pytest.fixture(autouse=True)
def sales(db):
    def pair(origin, destination, share):
        sold = pl.col("cumulative_sales") // share
        return curves(capacity=400).with_columns(sold, origin=pl.lit(origin), destination=pl.lit(destination))

    store(db, pl.concat([pair("Ax", "Bx", 1), pair("Ax", "Cx", 2), pair("Bx", "Cx", 4)]))


def get(client, route, *fields, **query):
    rows = client.get(f"/v1/{route}", params=query).raise_for_status().json()["results"]
    return [tuple(row[name] for name in fields) for row in rows]


def test_shared_seats_are_never_added_up_even_without_stops(client):
    assert len(get(client, "legs", "origin", **TOMORROW)) == 3
    assert get(client, "forecasts/totals", "capacity", **TOMORROW) == [(400,)]


def test_a_leg_carries_every_pair_that_rides_it(db, client):
    list_departures(db, "G1", [1], stops="AX>BX>CX")
    legs = get(client, "legs", "origin", "destination", "sales_in_hand", "busiest", **TOMORROW)
    assert legs == [("Ax", "Bx", 285, True), ("Bx", "Cx", 142, False)]
    forecasts = get(client, "legs", "forecast", **TOMORROW)
    assert [forecast for (forecast,) in forecasts] == pytest.approx([300, 150], rel=0.02)
    assert get(client, "legs", "origin", busiest=True) == [("Ax",)] * 20
    assert get(client, "legs", "sales_in_hand", origin="bx", **TOMORROW) == [(142,)]
    pairs = get(client, "forecasts", "load_factor", **TOMORROW)
    assert [load for (load,) in pairs] == pytest.approx([0.75, 0.75, 0.375], rel=0.02)
    assert get(client, "departures/days", "load_factor")[0][0] == pytest.approx(0.75, rel=0.02)


def test_a_smaller_train_fills_its_busiest_leg_and_tops_the_ranking(db, client):
    list_departures(db, "G1", [10], stops="Ax>Bx>Cx", capacity=200)
    first, second = get(client, "legs", "forecast", "sell_out_probability", departure_date=str(day(10)))
    assert first == pytest.approx((200, 1), abs=0.02, rel=0.02)
    assert second[1] < 0.05
    ranked = get(client, "departures", "departure_date", "origin", sort="turned_away", descending=True, limit=2)
    assert ranked == [(str(day(10)), "Ax")] * 2


def test_a_cancelled_train_has_no_legs(db, client):
    list_departures(db, "G1", [1], stops="Ax>Bx>Cx", status="cancelled")
    assert get(client, "legs", "origin", **TOMORROW) == []
