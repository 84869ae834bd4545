"""Accuracy gates, on simulated sales whose true demand is known."""

import numpy as np

from paxcast_models.booking.curves import Curves, Series
from tests.models.booking.making import TODAY, live, replayed

LEADS = 15


def market_of(demand, capacity=np.inf):
    """Curves as known TODAY, from daily requests (series, departures, LEADS). The last departure has just opened."""
    series, departures, _ = demand.shape
    day = np.tile(np.arange(-departures, 0) + TODAY + LEADS, series)
    sales = np.minimum(demand[..., ::-1].cumsum(axis=2)[..., ::-1], capacity).reshape(-1, LEADS).astype(np.float32)
    sales[day[:, None] - np.arange(LEADS) > TODAY] = np.nan
    members = [Series(n, "market") for n in range(series)]
    seats = None if np.isinf(capacity) else np.full_like(sales, capacity)
    return Curves(members, np.arange(series).repeat(departures), day, sales, seats)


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
    assert 0.4 < (rows["unconstrained_demand"] - rows["mean"]).sum() / turned_away < 1.2
