from datetime import timedelta

import numpy as np
import pytest

from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves, Series
from paxcast_models.booking.seasons import day_number
from paxcast_models.demand import remaining_demand
from paxcast_models.demand.history import History
from paxcast_models.simulation import simulate_trains
from paxcast_models.simulation.trains import Simulated
from paxcast_models.simulation.world import END

TODAY = day_number(END)


def selling(requests, seats=np.inf):
    """The open cases of one daily series with `requests` (departures, leads), the last leads - 1 still on sale."""
    count, leads = requests.shape
    sales = np.minimum(requests[:, ::-1].cumsum(axis=1)[:, ::-1], seats).astype(float)
    day = TODAY + np.arange(leads - count, leads)
    sales[day[:, None] - np.arange(leads) > TODAY] = np.nan
    return day, sales


def cases_of(day, sales, seats=np.nan, origin=TODAY):
    return Cases.open_at(Curves([Series(1, "market")], 0 * day, day, sales, np.full(sales.shape, seats)), origin)


def whole(cases):
    demand = remaining_demand(cases)
    return cases.sold + demand.lost + demand.mean


@pytest.mark.parametrize(
    "shape", [{"stops": 4}, {"stops": 2, "fare_classes": 4}, {"stops": 2, "fare_classes": 4, "frat5": 2}]
)
def test_closed_days_and_full_legs_do_not_hide_demand(shape):
    made = simulate_trains(3, 120, load=1.4, country=None, **shape)
    cases = Cases.open_at(made.curves(), TODAY)
    truth = made.truth[cases.departure]
    assert truth["final_sales"].sum() < 0.85 * truth["demand"].sum()
    assert whole(cases).sum() == pytest.approx(truth["demand"].sum(), rel=0.06)


def test_the_spread_is_that_of_the_errors():
    made = simulate_trains(6, 120, stops=3, load=1.1)
    cases = Cases.open_at(made.curves(), TODAY)
    errors = (made.truth["demand"].to_numpy()[cases.departure] - whole(cases)) / remaining_demand(cases).deviation
    assert 0.8 < errors.std() < 1.25


@pytest.mark.parametrize("pace", [np.full(10, 13), 20 * 0.9 ** np.arange(10)], ids=["steady", "rising"])
def test_a_train_that_always_sells_out_gets_the_trend_of_its_open_days_and_is_marked(pace):
    requests = np.random.default_rng(0).poisson(pace, (60, 10))
    cases = cases_of(*selling(requests, seats=80), seats=80)
    demand = remaining_demand(cases)
    assert whole(cases).mean() == pytest.approx(pace.sum(), rel=0.1)
    assert demand.lost[0] > 15  # tomorrow's has been full for days
    assert not demand.known.any()


def test_demand_is_known_where_every_day_has_been_open():
    cases = cases_of(*selling(np.random.default_rng(0).poisson(10, (60, 8))))
    demand = remaining_demand(cases)
    assert demand.known.all()
    assert (demand.lost == 0).all()
    assert demand.mean == pytest.approx(10 * cases.lead, rel=0.15)
    assert (demand.by_day[np.arange(8) >= cases.lead[:, None]] == 0).all()


def test_cancellations_are_taken_off():
    requests = np.random.default_rng(0).poisson(20, (60, 8))
    requests[:, :2] = -5
    assert remaining_demand(cases_of(*selling(requests))).mean[:3] == pytest.approx([-5, -10, 10], abs=2.5)


def test_missing_snapshots_change_little():
    rng = np.random.default_rng(0)
    day, sales = selling(rng.poisson(rng.gamma(10, 1, (80, 1)), (80, 15)))
    latest = np.arange(15) == np.maximum(day - TODAY, 0)[:, None]
    gappy = np.where((rng.random(sales.shape) < 0.3) & ~latest, np.nan, sales)
    only_tonight = np.where((day[:, None] > TODAY) & ~latest, np.nan, sales)
    for thinned in gappy, only_tonight:
        assert whole(cases_of(day, thinned)) == pytest.approx(whole(cases_of(day, sales)), rel=0.12)


def test_a_departure_that_is_ahead_has_more_to_come_only_where_history_shows_that():
    rng = np.random.default_rng(0)
    lasting, passing = rng.gamma(8, 2, (100, 1)), np.full((100, 1), 16.0)
    rises = []
    for rates in lasting, passing:
        requests = rng.poisson(rates, (100, 12))
        requests[:, 5:] = rng.poisson(lasting, (100, 7))
        usual = remaining_demand(cases_of(*selling(requests))).mean[4]
        requests[-7, 5:] *= 2
        rises.append(remaining_demand(cases_of(*selling(requests))).mean[4] / usual)
    assert rises[0] > 1.5 > 1.25 > rises[1]


def test_nothing_after_the_origin_is_read_and_other_trains_make_no_difference():
    made, origin = simulate_trains(2, 60, stops=3, fare_classes=2, lead=14), TODAY - 10
    with_hindsight = remaining_demand(Cases.open_at(made.curves(), origin))
    then = remaining_demand(Cases.open_at(Simulated(made.ledgers[:1], END - timedelta(10)).curves(), origin))
    assert with_hindsight.by_day[: len(then.lost)] == pytest.approx(then.by_day, rel=1e-4)
    assert with_hindsight.lost[: len(then.lost)] == pytest.approx(then.lost, abs=1e-3)


def test_without_history_there_is_no_figure():
    demand = remaining_demand(cases_of(*selling(np.full((4, 5), 3))))
    assert np.isnan(demand.mean).all()
    assert not demand.known.any()


@pytest.mark.parametrize("stated", [True, False], ids=["closures given", "no closures given"])
@pytest.mark.parametrize("frat5", [None, 2])
def test_a_ladder_is_told_from_fenced_classes(frat5, stated):
    curves = simulate_trains(1, 120, stops=2, fare_classes=4, load=1.5, frat5=frat5).curves()
    if not stated:
        curves.closed[:] = False
    assert History(Cases.open_at(curves, TODAY)).looks_like_ladder().all() == bool(frat5)


def test_prices_that_step_up_on_the_same_days_every_time_are_a_ladder():
    requests, is_late = np.random.default_rng(0).poisson(8, (60, 12)), np.arange(12) < 4
    (day, dear), (_, cheap) = selling(requests * is_late), selling(requests * ~is_late)
    members = [Series(n, "market", fare_class=name, inventory="train") for n, name in enumerate("YQ")]
    series, sales = np.arange(2).repeat(len(day)), np.vstack([dear, cheap])
    curves = Curves(members, series, np.tile(day, 2), sales, fare=0 * sales + np.where(series, 50, 90)[:, None])
    assert History(Cases.open_at(curves, TODAY)).looks_like_ladder().all()
