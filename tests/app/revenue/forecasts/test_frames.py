"""Forecasts of a data frame are those of the service."""

from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from paxcast.data.sales import service as sales
from paxcast.data.timetable import service as timetable
from paxcast.platform.errors import Invalid
from paxcast.revenue.forecasts import backtests, frames, service
from paxcast.revenue.forecasts.schemas import BacktestSettings, ForecastFilter, TrainForecasts
from paxcast_models.simulation import simulate_trains
from tests.conftest import run_job

END = date(2025, 6, 30)


@pytest.fixture(scope="module")
def trains():
    return simulate_trains(1, 60, stops=3, fare_classes=2, lead=14, end=END)


def test_a_frame_gives_the_services_forecasts_and_backtest(db, trains):
    unsold = trains.timetable.tail(3).with_columns(service=pl.lit("EXTRA"))
    listed = pl.concat([trains.timetable, unsold])
    with db.write() as conn:
        sales.merge(conn, trains.sales)
        timetable.merge(conn, listed)
    run_job(db, TrainForecasts())
    replay = {"departure_from": date(2025, 6, 26), "horizons": [2], "methods": ["auto", "model-2"]}
    job = run_job(db, BacktestSettings(**replay))
    with db.read() as conn:
        served, replayed = service.find(conn, ForecastFilter()), pl.concat(backtests.forecasts(conn, job.id))
    assert served.filter(service="EXTRA").height == 3
    assert served.remove(service="EXTRA")["revenue_forecast"].null_count() == 0
    assert_frame_equal(frames.forecast(trains.sales, listed), served[frames.COLUMNS], check_exact=True)
    assert_frame_equal(frames.backtest(trains.sales, listed, **replay), replayed, check_exact=True)


def test_a_frame_takes_the_commands_options(trains):
    rows = frames.forecast(trains.sales, as_of="2025-06-20", departure_to="2025-06-21", method="regression")
    assert set(rows.select("days_before", "method").rows()) == {(1, "regression")}
    with pytest.raises(Invalid, match="servce"):
        frames.forecast(trains.sales, servce="G1")
    with pytest.raises(Invalid):
        frames.forecast(trains.sales.clear())
