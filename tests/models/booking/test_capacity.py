import numpy as np
import polars as pl
import pytest

from paxcast_models.booking import capacity
from paxcast_models.booking.curves import Series
from paxcast_models.booking.outlook import outlook_with_legs
from tests.models.booking.making import (
    LEADS,
    MONDAY,
    TODAY,
    _,
    curves_of,
    fits,
    last_departure,
    live,
    market_of,
    one_series,
)


@pytest.mark.parametrize(
    ("finals", "seats", "expected"),
    [
        ([104, 103, 80], [100, 100, 100], 103),
        ([150, 90, 80], [100, 100, 100], 100),  # one accident
        ([90, 85, 80, 80, 80], [50, 50, 100, 100, 100], 100),  # two small trains
    ],
)
def test_the_ceiling_allows_for_the_overbooking_that_is_usual(finals, seats, expected):
    rows = {day: [final, 70] for day, final in enumerate(finals)} | {9: [_, 95]}
    case = last_departure(one_series(rows, capacity=np.array([*seats, 100])[:, None]), 1)
    assert capacity.Seats.of(case).ceiling(case) == pytest.approx([expected])


def test_a_departure_that_is_far_ahead_sells_out_and_turns_demand_away():
    rng = np.random.default_rng(0)
    early = rng.integers(30, 75, 70)
    rows = {day: [min(held + rng.integers(25, 35), 100), held, held // 2] for day, held in enumerate(early)}
    curves = one_series(rows | {70: [_, 92, 46], 71: [_, _, 15]}, capacity=100)
    ahead, behind = live(curves, origin=MONDAY + 69).iter_rows(named=True)
    assert ahead["forecast"] == ahead["high"] == 100
    assert ahead["mean"] <= 100 < 110 < ahead["unconstrained_demand"]
    assert ahead["sell_out_probability"] > 0.9
    assert behind["sell_out_probability"] < 0.05
    assert behind["unconstrained_demand"] == pytest.approx(behind["mean"], abs=1)


def test_a_series_that_always_sells_out_shows_its_demand_and_more_seats_sell_it():
    demand = np.random.default_rng(0).poisson(130 / LEADS, (1, 60, LEADS))
    seats = np.full((1, 60, 1), 90)
    usual = live(market_of(demand, seats))
    assert usual["unconstrained_demand"].mean() == pytest.approx(130, rel=0.1)
    assert usual["sell_out_probability"].min() > 0.9
    assert usual["sell_out_probability"][0] == 1  # it is full, and nobody ever cancels
    assert not usual["demand_known"].any()  # the last days have never been open

    seats[:, -5:] = 180
    doubled, usual = live(market_of(demand, seats)).tail(5), usual.tail(5)
    assert doubled["mean"].to_list() == pytest.approx(usual["unconstrained_demand"].to_list(), rel=0.03)
    assert doubled["unconstrained_demand"].to_list() == pytest.approx(usual["unconstrained_demand"].to_list(), rel=0.03)


def test_a_class_has_the_same_unconstrained_demand_whether_its_cabins_seats_just_suffice_or_abound():
    demand = np.random.default_rng(0).poisson(np.array([110, 20])[:, None, None] / LEADS, (2, 60, LEADS))
    seats, found = np.full((2, 60, 1), 260), []
    for offered in (135, 260):
        seats[:, -5:] = offered
        curves = market_of(demand, seats)
        curves.members = [Series(n, "market", fare_class=str(n), inventory="train") for n in range(2)]
        found.append(live(curves).filter(series_id=1).tail(5)["unconstrained_demand"].to_list())
    assert found[0] == pytest.approx(found[1], rel=0.005)


def test_fewer_seats_turn_away_what_no_longer_fits():
    demand = np.random.default_rng(0).poisson(130 / LEADS, (1, 60, LEADS))
    seats = np.full((1, 60, 1), 200)
    seats[:, -5:] = 80
    halved = live(market_of(demand, seats)).tail(5)
    assert halved["high"].max() == 80
    assert halved["sell_out_probability"].min() > 0.95
    assert halved["unconstrained_demand"].mean() == pytest.approx(130, rel=0.1)


def test_a_leg_does_not_fill_with_journeys_that_another_full_leg_shuts_out():
    demand = np.random.default_rng(0).poisson(2.5, (3, 60, LEADS))  # of A-B, A-C and B-C, which never filled a leg
    demand[:2, -8, 7:] = 7, 6, 6, 6, 6, 6, 6, 7
    demand[2, -8, 7:] = 2
    curves = market_of(demand, 100, stops=np.array([[0, 1], [0, 2], [1, 2]]).repeat(60, axis=0))
    curves.members = [Series(n, "market", route=str(n), inventory="train") for n in range(3)]
    rows, legs = outlook_with_legs(curves, fits(curves, [TODAY])[TODAY], TODAY, "auto", 0.8)
    first, second = legs.filter(pl.col("departure_date").cast(pl.Int32) == TODAY + 7).sort("leg").iter_rows(named=True)
    assert (first["sales_in_hand"], first["forecast"], first["sell_out_probability"]) == (100, 100, 1)
    assert second["forecast"] < 98 < second["unconstrained_demand"]
    assert second["sell_out_probability"] < 0.3
    assert rows.filter(series_id=1, days_before=7)["high"].item() == 50


def test_no_interval_goes_below_sales_in_hand_where_sales_have_never_fallen():
    rows = live(market_of(np.random.default_rng(0).poisson(0.3, (2, 60, LEADS))))
    assert (rows["low"] >= rows["sales_in_hand"]).all()


def test_a_departure_that_cannot_plausibly_fill_has_no_chance_of_it():
    rows = {day: [40 + day % 5, 35] for day in range(30)} | {30: [_, 35]}
    assert live(one_series(rows, capacity=100), origin=MONDAY + 29)["sell_out_probability"].to_list() == [0]


def test_without_capacity_its_figures_are_unknown(market):
    rows = live(curves_of(market.drop("capacity")))
    assert rows.select(pl.col("capacity", "sell_out_probability", "unconstrained_demand").count()).row(0) == (0, 0, 0)
