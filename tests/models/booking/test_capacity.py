import numpy as np
import polars as pl
import pytest

from paxcast_models.booking import capacity
from tests.models.booking.making import MONDAY, _, curves_of, last_departure, live, one_series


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


def test_a_departure_that_cannot_plausibly_fill_has_no_chance_of_it():
    rows = {day: [40 + day % 5, 35] for day in range(30)} | {30: [_, 35]}
    assert live(one_series(rows, capacity=100), origin=MONDAY + 29)["sell_out_probability"].to_list() == [0]


def test_without_capacity_its_figures_are_unknown(market):
    rows = live(curves_of(market.drop("capacity")))
    assert rows.select(pl.col("capacity", "sell_out_probability", "unconstrained_demand").count()).row(0) == (0, 0, 0)
