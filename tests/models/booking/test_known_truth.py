"""Accuracy gates, on simulated sales whose true demand is known."""

import numpy as np
import polars as pl
import pytest

from paxcast_models.booking.outlook import outlook_with_legs
from paxcast_models.simulation import simulate_trains
from tests.models.booking.making import LEADS, TODAY, fits, live, market_of, replayed


def test_auto_learns_what_the_first_guess_gets_wrong():
    # Early bookers come from one pool: on a day when the market's other trains fill early, this one sells less late.
    # The prior effects expect the opposite, so only the pooled model can find it.
    rng = np.random.default_rng(0)
    early = rng.uniform(0.2, 1.8, (1, 300, 1))
    rates = np.broadcast_to(np.where(np.arange(LEADS) >= 7, 0.6 * early, 8 * (2 - early)), (8, 300, LEADS))
    demand = rng.poisson(rates)
    rows = replayed(market_of(demand), 50, [7])
    least = np.abs((demand - rates)[:, -LEADS - 50 : -LEADS + 1, :7].sum(axis=2)).mean()  # knowing the true rates
    assert (rows["forecast"] - rows["actual"]).abs().mean() < 2 * least


def test_unconstrained_demand_is_near_the_truth():
    rng = np.random.default_rng(0)
    demand = rng.poisson(rng.gamma(25, 1 / 25, (12, 200, 1)) * np.full(LEADS, 105 / LEADS))
    rows = live(market_of(demand, capacity=100))
    turned_away = np.maximum(demand[:, -LEADS + 1 :].sum(axis=2) - 100, 0).sum()
    assert rows["turned_away"].sum() == pytest.approx(turned_away, rel=0.2)


@pytest.mark.parametrize("shape", [{"stops": 4}, {"stops": 2, "fare_classes": 3}])
def test_legs_add_up_fit_their_seats_and_sell_out_as_often_as_was_said(shape):
    trains = simulate_trains(4, 70, load=1.2, lead=14, seed=1, country=None, **shape)
    curves = trains.curves()
    rows, legs = outlook_with_legs(curves, fits(curves, [TODAY])[TODAY], TODAY, "auto", 0.8)
    truth = trains.truth.with_columns(series_id=curves.series[:-1], on=curves.stops[:-1, 0], off=curves.stops[:-1, 1])
    journeys = rows.join(truth, on=["series_id", "departure_date"])
    journeys = journeys.with_columns(leg=pl.int_ranges("on", "off")).explode("leg")
    sums = journeys.group_by("departure_date", "leg", inventory="service").agg(
        pl.col("forecast", "sales_in_hand").sum().name.prefix("summed_"), pl.col("demand", "final_sales").sum()
    )
    legs = legs.join(sums, on=["inventory", "departure_date", "leg"])
    assert legs.height == 4 * 14 * (shape["stops"] - 1)
    assert set(legs["capacity"]) == {160}
    assert legs["sales_in_hand"].equals(legs["summed_sales_in_hand"])
    assert legs["forecast"].to_list() == pytest.approx(legs["summed_forecast"].to_list(), abs=0.05)
    assert legs["forecast"].max() <= 160.05
    assert legs["unconstrained_demand"].sum() == pytest.approx(legs["demand"].sum(), rel=0.1)
    assert legs["sell_out_probability"].mean() == pytest.approx((legs["final_sales"] >= 157).mean(), abs=0.1)
