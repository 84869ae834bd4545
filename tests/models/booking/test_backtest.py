"""Backtests: that they cannot see ahead, and what they find of `auto`."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from paxcast_models import codec
from paxcast_models.booking import backtest
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.forecaster import Forecaster
from paxcast_models.booking.methods import NAMES
from paxcast_models.booking.outlook import outlook, outlook_with_legs
from paxcast_models.calendar import Calendar
from paxcast_models.simulation import simulate_trains
from tests.models.booking.making import MONDAY, OBSERVED, TODAY, curves_of, fits, live, one_series, replayed, wape

OUTCOMES = "actual", "scored", "revenue_actual"


def test_scrambling_all_that_came_after_a_day_changes_no_forecast_made_by_then(priced):
    cut, rng = TODAY - 20, np.random.default_rng(0)
    is_new = (pl.col("service") == "SIM103") & (pl.col("departure_date").cast(pl.Int32) < cut - 3)
    rows = priced.filter(~is_new, pl.Series(rng.random(priced.height) > 0.15))  # a borrower, and gaps to bridge
    rows = rows.filter(pl.col("departure_date") > date(2025, 4, 1), pl.col("days_before") < 25)

    def noise(name):
        return pl.when(cut < OBSERVED).then(pl.Series(rng.integers(0, 999, rows.height))).otherwise(name).alias(name)

    sound, scrambled = (
        replayed(curves_of(version, Calendar("CN")), 25, methods=NAMES, refit=19).drop(OUTCOMES)
        for version in (
            rows,
            rows.with_columns(map(noise, ["cumulative_sales", "capacity", "fare", "cumulative_revenue"])),
        )
    )
    made_by_then = cut >= OBSERVED
    assert sound.filter(made_by_then).drop_nulls("revenue_forecast")["method"].n_unique() == len(NAMES)
    assert_frame_equal(sound.filter(made_by_then), scrambled.filter(made_by_then), check_exact=True)
    assert not sound.filter(~made_by_then).equals(scrambled.filter(~made_by_then))


def test_nor_does_it_change_the_demand_and_legs_of_trains_that_share_seats():
    curves, cut, rng = (
        simulate_trains(1, 60, stops=3, fare_classes=2, lead=14).curves(),
        TODAY - 10,
        np.random.default_rng(0),
    )
    stated = {"sales": curves.sales, "capacity": curves.capacity, "fare": curves.fare, "closed": curves.closed}
    stated["revenue"] = curves.sales * curves.fare
    later = curves.day[:-1, None] - np.arange(curves.leads) > cut

    def as_of_cut(future):
        columns = {name: np.where(later, future, values[:-1, :-1].T) for name, values in stated.items()}
        version = Curves(curves.members, curves.series[:-1], curves.day[:-1], stops=curves.stops[:-1], **columns)
        return outlook_with_legs(version, fits(version, [cut])[cut], cut, "auto", 0.8)

    for sound, scrambled in zip(as_of_cut(np.nan), as_of_cut(rng.integers(0, 999, later.shape)), strict=True):
        assert sound["sell_out_probability"].max() > 0
        assert_frame_equal(sound, scrambled, check_exact=True)


def test_auto_beats_pickup_and_the_paper_with_honest_intervals_and_unbiased_means(market):
    rows = replayed(curves_of(market), methods=["auto", "advanced-pickup", "model-2"], refit=28)
    scores = {score["method"]: score for score in backtest.score(rows, "method").iter_rows(named=True)}
    assert scores["auto"]["wape"] < scores["advanced-pickup"]["wape"] < scores["model-2"]["wape"]
    assert all(0.72 < score["coverage"] < 0.88 for score in scores.values())
    assert abs(scores["auto"]["bias"]) < 0.02


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_other_levels_are_calibrated_too(level):
    # Without sell-outs: finals that all land on capacity are inside any interval that reaches it.
    rng = np.random.default_rng(0)
    sales = rng.poisson(rng.lognormal(3, 0.3, (500, 1)), (500, 16)).cumsum(axis=1)[:, ::-1]
    rows = replayed(one_series(dict(enumerate(sales, TODAY - MONDAY - 499))), 200, level=level, refit=100)
    assert backtest.score(rows, "method")["coverage"].item() == pytest.approx(level, abs=0.07)


def test_short_history_widens_the_intervals_and_is_no_worse_than_pickup(market):
    def since(day):
        return curves_of(market.filter(pl.col("departure_date") >= day).drop("capacity"))

    short, long = (live(since(day)).filter(days_before=28) for day in (date(2025, 6, 5), date(2024, 1, 1)))
    assert (short["high"] - short["low"]).sum() > 1.2 * (long["high"] - long["low"]).sum()
    rows = replayed(since(date(2025, 4, 1)), 27, methods=["auto", "advanced-pickup"], refit=14)
    assert wape(rows.filter(method="auto")) < wape(rows.filter(method="advanced-pickup"))


def test_a_saved_forecaster_gives_the_same_answers(market, fitted):
    curves = curves_of(market)
    restored = codec.decode(codec.encode(fitted), Forecaster)
    assert_frame_equal(*(outlook(curves, model, TODAY, "auto", 0.8) for model in (fitted, restored)), check_exact=True)


def test_scores_leave_zero_finals_out_of_mape_and_glitches_out_of_everything():
    rows = pl.DataFrame(
        {
            "method": "any",
            "actual": [100, 50, 0, 999],
            "forecast": [90.0, 60.0, 4.0, 1.0],
            "mean": [92.0, 62.0, 5.0, 1.0],
            "low": [80.0, 55.0, 0.0, 0.0],
            "high": [100.0, 70.0, 9.0, 2.0],
            "scored": [True, True, True, False],
        }
    ).with_columns(pl.col("actual", "forecast", "low", "high").mul(10).name.prefix("revenue_"))
    expected = {"forecasts": 3, "zero_finals": 1, "wape": 24 / 150, "mape": 0.15, "bias": 9 / 150, "coverage": 2 / 3}
    expected |= {"revenue_wape": 24 / 150, "revenue_coverage": 2 / 3}
    assert backtest.score(rows, "method").drop("method").row(0, named=True) == pytest.approx(expected, abs=1e-5)
