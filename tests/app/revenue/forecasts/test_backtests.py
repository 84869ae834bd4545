import csv
from datetime import date
from typing import get_type_hints

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from paxcast.data.sales import service as sales
from paxcast.platform.jobs.context import Job
from paxcast.revenue.forecasts import backtests, loading, service
from paxcast.revenue.forecasts.schemas import BacktestSettings, ForecastFilter
from paxcast_models import codec
from tests.conftest import run_job, run_queued

JUNE = {"departure_from": date(2025, 6, 20), "horizons": [1, 7], "methods": ["auto", "model-2"]}


@pytest.fixture
def template_url(trained_url):
    return trained_url


def rows_of(db, **settings):
    job = run_job(db, BacktestSettings(**settings))
    assert job.status == "succeeded", job.reason
    with db.read() as conn:
        return pl.concat(backtests.forecasts(conn, job.id))


def test_a_backtest_makes_the_forecasts_that_were_live_on_the_day(db):
    rows = rows_of(db, **JUNE).filter(departure_date=date(2025, 6, 20), days_before=7)
    for method in JUNE["methods"]:
        with db.read() as conn:
            live = service.find(
                conn, ForecastFilter(as_of=date(2025, 6, 13), departure_date=date(2025, 6, 20), method=method)
            )
        assert live.height
        shared = [name for name in rows.columns if name in live]
        assert_frame_equal(rows.filter(method=method)[shared], live[shared])


def test_shards_that_travel_to_other_workers_give_the_same_rows(db, monkeypatch):
    def through_the_store(job, function, shards, *_):
        _, takes, gives = get_type_hints(function).values()
        outputs = [function(job, codec.decode(codec.encode(shard), takes)) for shard in shards]
        return [codec.decode(codec.encode(output), gives) for output in outputs]

    expected = rows_of(db, **JUNE)
    monkeypatch.setattr(loading, "SHARD_SERIES", 1)
    monkeypatch.setattr(Job, "map", through_the_store)
    assert_frame_equal(rows_of(db, **JUNE), expected, check_exact=True)


def test_a_backtest_over_http_scores_the_rows_that_it_exports(db, client):
    asked = {"departure_from": "2025-06-10", "horizons": [7], "methods": ["seasonal-naive"], "service": "SIM101"}
    started = client.post("/v1/admin/backtests", json=asked)
    assert started.status_code == 202
    address = f"/v1/backtests/{started.json()['id']}"
    assert client.get(address).status_code == 404
    run_queued(db)
    summary, rows = client.get(address).json(), pl.read_csv(client.get(f"{address}/export").content)
    assert set(rows["service"]) == {"SIM101"}
    (score,) = summary["by_method"]
    assert score["forecasts"] == rows.height == sum(day["forecasts"] for day in summary["by_weekday"])
    assert score["wape"] == pytest.approx(
        (rows["forecast"] - rows["actual"]).abs().sum() / rows["actual"].sum(), abs=1e-4
    )
    assert score["bias"] == pytest.approx((rows["mean"] - rows["actual"]).sum() / rows["actual"].sum(), abs=1e-4)
    assert client.get("/v1/backtests").json()["results"] == [summary]


def test_the_rows_mark_the_finals_that_are_glitches_and_not_scored(db, network):
    day = date(2025, 6, 25)
    night = network.filter(pl.col("departure_date") - pl.duration(days="days_before") == day)
    with db.write() as conn:
        sales.merge(conn, night.with_columns(pl.col("cumulative_sales") * 2))
    rows = rows_of(db, departure_from=date(2025, 6, 24), horizons=[7], methods=["regression"])
    assert rows.filter(~pl.col("scored"))["departure_date"].unique().to_list() == [day]
    with db.read() as conn:
        assert backtests.latest(conn).by_method[0].forecasts == rows["scored"].sum()


def test_only_the_latest_backtests_are_kept(db, monkeypatch):
    monkeypatch.setattr(backtests, "KEPT", 1)
    for horizon in (1, 2):
        rows_of(db, departure_from=date(2025, 6, 29), horizons=[horizon], methods=["regression"])
    with db.read() as conn:
        assert [kept.settings.horizons for kept in backtests.list_backtests(conn, backtests.Page())] == [[2]]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"departure_from": date(2026, 1, 1)}, "nothing to test"),
        ({"departure_to": date(2020, 1, 1)}, "nothing to test"),
        ({"horizons": [200]}, "a snapshot that early"),
        ({"service": "nothing"}, "no such series"),
    ],
)
def test_a_backtest_with_nothing_to_forecast_says_why(db, settings, reason):
    assert reason in run_job(db, BacktestSettings(**settings)).reason


def test_the_command_line_writes_forecasts_beside_actuals(cli, tmp_path, network):
    printed = cli(
        "backtest", "--from", "2025-06-25", "--horizons", "1,7", "--methods", "auto,model-2", "--out", "b.csv"
    )
    assert "Monday" in printed.stdout
    rows = list(csv.DictReader((tmp_path / "b.csv").read_text().splitlines()))
    assert list(rows[0])[4:15] == [
        *("departure_date", "days_before", "method", "forecast", "low", "high", "actual"),
        *("mean", "scored", "revenue_forecast", "revenue_actual"),
    ]
    finals = network.filter(pl.col("departure_date") >= date(2025, 6, 25), days_before=0)["cumulative_sales"]
    assert sum(int(row["actual"]) for row in rows) == 4 * finals.sum()
    assert "must be one of auto" in cli("backtest", "--methods", "magic", fails=True).stderr
