"""Work that is shared among workers comes out as it does in one process."""

import pytest

from paxcast.data.sales import service as sales
from paxcast.data.trips import service as trips
from paxcast.loyalty.schemas import Scoring
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import BacktestSettings, RefreshForecasts, TrainForecasts
from paxcast_models.simulation import simulate_sales, simulate_trips
from tests.conftest import admin_client, new_database, run_job
from tests.trials.conftest import JOBS, LONG, finished, until

BACKTEST = {"departure_from": "2025-06-25", "horizons": [7], "methods": ["auto"]}


@pytest.fixture
def larger_url(trained_url, tmp_path):
    with new_database(tmp_path, like=trained_url) as url:
        with open_database(url) as db, db.write() as conn:
            sales.merge(conn, simulate_sales(series=180, days=70, lead=14))
            trips.merge(conn, simulate_trips(passengers=120_000 if LONG else 2000))
        yield url


@pytest.fixture
def database_url(larger_url, tmp_path):
    with new_database(tmp_path, like=larger_url) as url:
        yield url


def results(http, backtest_id):
    routes = ["/v1/forecasts/export", f"/v1/backtests/{backtest_id}/export", "/v1/prospects/export"]
    return [http.get(route).raise_for_status().text for route in routes]


def test_two_workers_give_the_results_of_one(deployment, larger_url):
    http, workers = deployment.api().http, deployment.workers(2)
    assert finished(http, http.post(JOBS, json={"kind": "forecasts"}).json()["id"])["status"] == "succeeded"
    shared = finished(http, http.post("/v1/admin/backtests", json=BACKTEST).json()["id"])
    until(lambda: all(job["status"] == "succeeded" for job in http.get(JOBS).json()["results"]))
    assert all(worker.events("shard done") for worker in workers)

    with open_database(larger_url) as db, admin_client(db) as alone:
        *_, single = (
            run_job(db, job) for job in (TrainForecasts(), RefreshForecasts(), Scoring(), BacktestSettings(**BACKTEST))
        )
        assert results(http, shared["id"]) == results(alone, single.id)
