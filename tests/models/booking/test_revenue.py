"""Revenue, and what fares say about tickets."""

import numpy as np
import polars as pl
import pytest

from paxcast_models.booking import backtest
from tests.models.booking.making import LEADS, OBSERVED, TODAY, curves_of, live, market_of, replayed, wape

BAND = ["forecast", "mean", "low", "high"]


def priced_market(demand, fare):
    """`fare` broadcasts to `demand`, and is what each day's tickets cost."""
    fare = np.broadcast_to(fare, demand.shape).astype(float)
    revenue = (demand * fare)[..., ::-1].cumsum(axis=2)[..., ::-1]
    future = np.where(np.arange(-demand.shape[1], 0)[:, None] + LEADS > np.arange(LEADS), np.nan, 0)
    return market_of(demand, fare=(fare + future).reshape(-1, LEADS), revenue=(revenue + future).reshape(-1, LEADS))


@pytest.fixture(scope="module")
def dear_days():
    """Each departure has a fare of its own, which only tells on sales in the last week."""
    rng = np.random.default_rng(0)
    fare = rng.lognormal(4, 0.25, (3, 120, 1))
    return rng.poisson(np.where(np.arange(LEADS) < 7, 600 / fare, 3)), fare


def test_at_a_fixed_fare_revenue_is_tickets_times_that_fare():
    rows = live(priced_market(np.random.default_rng(0).poisson(4, (1, 60, LEADS)), 25))
    for name in BAND:
        assert rows[f"revenue_{name}"].to_list() == pytest.approx((25 * rows[name]).to_list(), abs=0.2)
    assert rows["revenue_in_hand"].to_list() == (25 * rows["sales_in_hand"]).to_list()


def test_todays_fare_informs_tickets_and_revenue(dear_days):
    demand, fare = dear_days
    knowing = replayed(priced_market(demand, fare), 30, [7], ["auto", "advanced-pickup"])
    auto = knowing.filter(method="auto")
    assert wape(auto) < 0.7 * wape(replayed(market_of(demand), 30, [7]))
    assert wape(auto, "revenue_") < 1.1 * wape(knowing.filter(method="advanced-pickup"), "revenue_")
    assert 0.65 < backtest.score(auto, "method")["revenue_coverage"].item() < 0.95


def test_the_currency_makes_no_difference(dear_days):
    demand, fare = dear_days
    euros, cents = (live(priced_market(demand[:1, -60:], factor * fare[:1, -60:])) for factor in (1, 128))
    assert cents["forecast"].to_list() == pytest.approx(euros["forecast"].to_list())
    assert (cents["revenue_high"] / 128).to_list() == pytest.approx(euros["revenue_high"].to_list(), rel=1e-4)


def test_fares_that_began_last_night_give_revenue_at_once(priced):
    rows = priced.filter(service="SIM101", cabin="economy")
    found = live(curves_of(rows.with_columns(pl.when(OBSERVED == TODAY).then(pl.col("fare", "cumulative_revenue")))))
    fares = rows.filter(OBSERVED == TODAY, pl.col("days_before") > 0).sort("departure_date")["fare"]
    expected = found["revenue_in_hand"] + fares * (found["forecast"] - found["sales_in_hand"])
    assert found["revenue_forecast"].to_list() == pytest.approx(expected.to_list(), rel=1e-3)


def test_without_fares_revenue_is_unknown():
    rows = live(market_of(np.ones((1, 30, LEADS))))
    assert not any(rows.select(pl.col("^revenue_.*$").count()).row(0))
