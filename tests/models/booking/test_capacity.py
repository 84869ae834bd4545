import numpy as np
import polars as pl
import pytest

from paxcast_models.booking import capacity
from tests.models.booking.making import MONDAY, _, curves_of, last_departure, live, one_series


def test_unconstraining_agrees_with_the_published_oracle():
    sales = np.array([44, 30, 34, 66, 32, 44, 44, 20, 44, 34, 46, 38, 62, 34, 60, 46, 62, 24, 82], float)
    sold_out = np.isin(np.arange(19), [2, 5, 7])
    centre, deviation = capacity.censored_normal(sales[:, None], sold_out[:, None])
    assert (centre.item(), deviation.item()) == pytest.approx((47.7216, 14.9541), abs=1e-4)


def test_the_ceiling_allows_for_the_overbooking_that_the_series_has_seen():
    curves = one_series({0: [104, 90], 1: [80, 70], 2: [_, 95]}, capacity=100)
    assert capacity.ceiling(last_departure(curves, 1)) == pytest.approx([104])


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


def test_a_departure_that_cannot_plausibly_fill_has_no_chance_of_it():
    rows = {day: [40 + day % 5, 35] for day in range(30)} | {30: [_, 35]}
    assert live(one_series(rows, capacity=100), origin=MONDAY + 29)["sell_out_probability"].to_list() == [0]


def test_without_capacity_its_figures_are_unknown(market):
    rows = live(curves_of(market.drop("capacity")))
    assert rows.select(pl.col("capacity", "sell_out_probability", "unconstrained_demand").count()).row(0) == (0, 0, 0)
