from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from paxcast_models.booking.seasons import day_number
from paxcast_models.control.limits import METHODS, booking_limits
from paxcast_models.control.review import review
from paxcast_models.simulation import simulate_trains
from paxcast_models.simulation.ledger import Ledger
from paxcast_models.simulation.trains import Simulated
from paxcast_models.simulation.world import END

TODAY = day_number(END)
SHAPES = {
    "railway": {"stops": 4, "load": 1.4},
    "airline": {"stops": 2, "fare_classes": 4, "load": 1.3},
    "ladder": {"stops": 2, "fare_classes": 4, "load": 1.6, "frat5": 1.8},
}


def train(days=60, **shape):
    return simulate_trains(1, days, seats=80, lead=10, country=None, **SHAPES["airline"] | shape)


@pytest.mark.parametrize("shape", SHAPES)
def test_limits_earn_more_than_selling_to_whoever_comes_and_say_about_how_much(shape):
    (past,) = train(60, **{"fare_classes": 1} | SHAPES[shape]).ledgers
    dates, first = past.train.dates, 50
    ours, first_come = Ledger(past.train), Ledger(past.train)
    ours.sold[:first], ours.closed[:first] = past.sold[:first], past.closed[:first]
    promised = 0
    for today in range(first - 10, len(dates)):
        selling = np.arange(max(today, first), min(today + 11, len(dates)))
        eve = dates[0].item() + timedelta(today - 1)
        rows = booking_limits(Simulated([ours], eve).curves(), day_number(eve)).products
        limits = np.full((len(dates), past.train.products.height), np.inf)
        limits[rows["departure"] % len(dates), rows["series_id"]] = rows["seats_available"]
        ours.sell(selling, selling - today, limits[selling])
        first_come.sell(selling, selling - today, limits[selling] + np.inf)
        promised += rows.filter(days_before=10, series_id=0)["expected_gain"].sum() * (today > first - 10)
    earned, base = ((each.sold[first:] @ past.train.products["fare"].to_numpy()).sum() for each in (ours, first_come))
    assert earned > {"railway": 1.02, "airline": 1.1, "ladder": 1.15}[shape] * base
    assert 0.5 < promised / (earned - base) < 1.5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("frat5", [None, 1.8])
def test_limits_are_nested_and_within_the_seats_left(method, frat5):
    found = booking_limits(train(stops=4, fare_classes=3, frat5=frat5).curves(), TODAY, method)
    rows = found.products.sort("departure_date", "series_id")
    available = rows["seats_available"].to_numpy()
    assert 0 == available.min() < available.max()
    assert (available <= rows["seats_left"].to_numpy()).all()
    assert (np.diff(available.reshape(-1, 3)) <= 0).all()
    assert (np.diff(found.legs["points"].to_numpy()) <= 0).all()
    if method == "auto":
        assert rows.filter(pl.coalesce("marginal_revenue", "fare") < pl.col("bid_price"))["seats_available"].max() == 0


def test_with_seats_to_spare_nothing_is_held_back():
    rows = booking_limits(train(load=0.2).curves(), TODAY).products
    assert (rows["seats_available"] == rows["seats_left"]).all()
    assert rows["bid_price"].max() == rows["expected_gain"].max() == 0


def test_a_long_train_gets_limits():
    made = simulate_trains(1, 20, stops=20, seats=1000, load=1.6, lead=3)
    rows = booking_limits(made.curves(), TODAY).products
    assert rows["seats_available"].count() == 190 * 3
    assert rows["bid_price"].max() > 0


def test_an_override_of_the_dearest_class_moves_the_seats_kept_for_it():
    curves = train().curves()

    def kept(**override):
        given = pl.DataFrame({"series_id": 0, "departure_date": END + timedelta(9), **override})
        rows = booking_limits(curves, TODAY, overrides=given if override else None).products
        return rows.filter(days_before=9, series_id=1)["kept"].item()

    assert kept(override=1.0) < kept() < kept(override=40.0) - 15


def test_nothing_is_guessed():
    def obstacles(curves, origin=TODAY):
        rows = booking_limits(curves, origin).products
        assert (rows["obstacle"].is_null() == rows["seats_available"].is_not_null()).all()
        return set(rows["obstacle"])

    assert obstacles(train().curves()) == {None}
    assert obstacles(train(days=10).curves()) == {"thin_history"}
    assert obstacles(train().curves(), TODAY + 1) == {"stale"}
    without = {name: train().curves() for name in ("fare", "capacity", "one fare")}
    without["fare"].fare = without["capacity"].capacity = None
    without["one fare"].fare[:, without["one fare"].series == 1] = np.nan
    assert [obstacles(curves) for curves in without.values()] == [{"no_fare"}, {"no_capacity"}, {"no_fare", None}]
    ladder = train(days=100, **SHAPES["ladder"]).curves()
    ladder.frat5[:] = np.nan
    assert obstacles(ladder) == {"ladder"}


def test_the_review_finds_empty_seats_and_refused_demand():
    made = train(days=100)
    rows = review(made.curves(), TODAY)
    truth = made.truth[rows["departure"]]
    assert rows["turned_away"].sum() == pytest.approx((truth["demand"] - truth["final_sales"]).sum(), rel=0.2)
    rows = rows.with_columns(truth["final_sales"])
    empty = 80 - pl.col("final_sales").sum().over("departure_date")
    assert rows.select((pl.col("empty_while_closed") == empty * (pl.col("days_closed") > 0)).all()).item()
    assert rows["empty_while_closed"].max() > 0
