"""The record of issued forecasts. Every departure is forecast to sell 200."""

import polars as pl
import pytest

from paxcast.revenue.forecasts.issued import service
from paxcast.revenue.forecasts.issued.schemas import ScoreIssuedForecasts
from paxcast.revenue.forecasts.schemas import RefreshForecasts, TrainForecasts
from tests.app.steady import changed, curves, leaving, store
from tests.conftest import run_job


def is_due(db):
    with db.read() as conn:
        return service.JOB.is_due(conn)


def test_forecasts_are_scored_as_they_were_issued(client, db):
    store(db, curves())
    run_job(db, TrainForecasts())
    assert is_due(db)
    run_job(db, TrainForecasts())  # a day is recorded once, however often it is forecast
    run_job(db, ScoreIssuedForecasts())
    assert not is_due(db)
    assert client.get("/v1/issued-forecasts").json() == {"by_lead": [], "by_day": []}

    # The correction reaches back before the day of issue, and must not improve what was said then.
    store(db, changed(curves(until=3), leaving(3), pl.col("cumulative_sales") * 5 // 4))
    run_job(db, RefreshForecasts())
    assert is_due(db)
    answer = client.get("/v1/issued-forecasts").json()
    assert answer["by_lead"] == [
        pytest.approx({"days_before": 1, "forecasts": 1, "wape": 0, "bias": 0, "coverage": 1}, abs=0.005),
        pytest.approx({"days_before": 3, "forecasts": 1, "wape": 0.2, "bias": -0.2, "coverage": 0}, abs=0.005),
    ]
    assert answer["by_day"] == [lead | {"issued_on": "2025-06-30"} for lead in answer["by_lead"]]


def test_a_doubled_night_is_not_scored_as_a_final(client, db):
    store(db, curves())
    run_job(db, TrainForecasts())
    store(db, changed(curves(until=4), pl.col("seen") == 3, pl.col("cumulative_sales") * 2))
    (scored,) = client.get("/v1/issued-forecasts").json()["by_lead"]
    assert (scored["days_before"], scored["wape"]) == (1, pytest.approx(0, abs=0.005))


def test_an_empty_store_has_nothing_to_record(client, db):
    assert not is_due(db)
    assert client.get("/v1/issued-forecasts").json() == {"by_lead": [], "by_day": []}
