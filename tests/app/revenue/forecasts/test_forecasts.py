import csv
from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from paxcast.data import deletion
from paxcast.data.sales import service as sales
from paxcast.data.sales.schemas import Departures
from paxcast.platform.registry import service as registry
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts import learning, loading, markets, service
from paxcast.revenue.forecasts.schemas import ForecastFilter, RefreshForecasts, TrainForecasts
from paxcast_models.booking.methods import NAMES
from tests.conftest import admin_client, run_job

END = date(2025, 6, 30)
ONE = {"service": "SIM101", "cabin": "economy"}
NEXT_WEEK = ONE | {"departure_date": "2025-07-07"}
OBSERVED = pl.col("departure_date") - pl.duration(days="days_before")


@pytest.fixture
def template_url(trained_url):
    return trained_url


def store(db, observations):
    with db.write() as conn:
        sales.merge(conn, observations)


def find(db, **wanted):
    with db.read() as conn:
        return service.find(conn, ForecastFilter(**wanted)).drop("series_id")


def get(client, path="", **params):
    response = client.get(f"/v1/forecasts{path}", params=params)
    assert response.status_code == 200, response.text
    return response.json()


def snapshot(network, sold):
    """The last snapshot of NEXT_WEEK, with so many more tickets."""
    row = network.filter(**ONE, departure_date=date(2025, 7, 7), days_before=7)
    return row.with_columns(pl.col("cumulative_sales") + sold)


def test_every_open_departure_is_listed_once_across_pages(client, network):
    rows, offset = [], 0
    while offset is not None:
        page = get(client, limit=100, offset=offset)
        rows, offset = rows + page["results"], page["next_offset"]
    expected = network.filter(pl.col("departure_date") > END).select("service", "cabin", "departure_date").unique()
    assert sorted((r["service"], r["cabin"], date.fromisoformat(r["departure_date"])) for r in rows) == sorted(
        expected.rows()
    )
    assert (page["as_of"], page["level"], page["model_version"], page["total"]) == ("2025-06-30", 0.8, 1, len(rows))
    assert all(0 <= row["low"] <= row["forecast"] <= row["high"] for row in rows)


def test_filters_ignore_case_and_give_the_same_figures_as_the_whole_table(client):
    (row,) = get(client, service=" sim101", cabin="ECONOMY", departure_date="2025-07-07")["results"]
    assert row["days_before"] == 7
    assert row in get(client)["results"]
    assert get(client, **ONE, departure_from="2025-07-07", departure_to="2025-07-09")["total"] <= 3


@pytest.mark.parametrize("route", ["forecasts", "forecasts/totals", "forecasts/export", "departures", "legs"])
def test_a_misspelt_service_is_no_empty_answer(client, route):
    answer = client.get(f"/v1/{route}", params={"service": "SIM1O1"})
    assert answer.status_code == 404
    assert "no such series" in answer.json()["detail"]


def test_a_higher_level_widens_the_interval(client):
    usual, wide = (get(client, **NEXT_WEEK, level=level)["results"][0] for level in (0.8, 0.95))
    assert wide["low"] < usual["low"] < usual["forecast"] == wide["forecast"]


@pytest.mark.parametrize("wrong", [{"method": "magic"}, {"level": 1}, {"as_of": "0001-01-01"}, {"servce": "G1"}])
def test_a_wrong_question_is_refused(client, wrong):
    assert client.get("/v1/forecasts", params=wrong).status_code == 422


def test_a_new_snapshot_changes_the_forecast_at_once_in_every_process(db, client, database_url, network):
    run_job(db, RefreshForecasts())
    before = get(client, **NEXT_WEEK)["results"][0]
    with open_database(database_url) as other_process:
        store(other_process, snapshot(network, -15))
    after = get(client, **NEXT_WEEK)["results"][0]
    assert after["sales_in_hand"] == before["sales_in_hand"] - 15
    assert after["forecast"] < before["forecast"]
    assert after in get(client)["results"]


def test_a_model_switch_and_a_calendar_change_reach_kept_forecasts(db, client):
    run_job(db, RefreshForecasts())
    first = get(client)
    run_job(db, TrainForecasts(as_of=date(2025, 6, 1)))
    second = get(client)
    assert second["model_version"] == 2
    assert second["results"] != first["results"]
    event = {"name": "Strike", "first_day": "2025-06-10", "last_day": "2025-06-25", "excluded": True}
    assert client.post("/v1/calendar/events", json=event).is_success
    assert get(client)["results"] != second["results"]
    used = {past["departure_date"] for past in get(client, "/departure", **NEXT_WEEK)["similar"]}
    assert not any("2025-06-10" <= day <= "2025-06-25" for day in used)


def test_refreshing_redoes_only_the_market_that_changed(db, network):
    def due():
        with db.read() as conn:
            return service.REFRESH.is_due(conn)

    assert not due()  # training has forecast every market
    store(db, snapshot(network, 3))
    assert due()
    result = run_job(db, RefreshForecasts()).result
    assert not due()
    assert (result["markets"], result["changed"]) == (2, 1)


def test_deleted_sales_leave_the_kept_forecasts(db):
    run_job(db, RefreshForecasts())
    with db.write() as conn:
        deletion.delete(conn, "sales", Departures(service="SIM104"))
    assert set(find(db)["service"]) == {"SIM101", "SIM102", "SIM103"}


def test_a_past_as_of_gives_what_a_store_that_ended_then_would_have(db, client, empty, network):
    then = date(2025, 6, 1)
    store(empty, network.filter(then >= OBSERVED))
    run_job(empty, TrainForecasts())
    assert_frame_equal(find(db, as_of=then), find(empty), check_exact=True)
    assert get(client, as_of=str(then), limit=1)["model_version"] is None


def test_the_order_of_rows_and_imports_and_the_size_of_shards_change_nothing(db, empty, network, monkeypatch):
    expected = find(db)
    monkeypatch.setattr(loading, "SHARD_SERIES", 1)
    for _, part in (
        network.sample(fraction=1, shuffle=True, seed=1)
        .sort("service", descending=True)
        .group_by("service", maintain_order=True)
    ):
        store(empty, part)
    run_job(empty, TrainForecasts())
    assert_frame_equal(find(empty), expected, check_exact=True)


def test_totals_add_up_the_means(client):
    rows = get(client)["results"]
    by_day = get(client, "/totals")["results"]
    assert by_day[0]["forecast"] == pytest.approx(sum(r["mean"] for r in rows if r["departure_date"] == "2025-07-01"))
    by_market = get(client, "/totals", by=["market", "cabin"])["results"]
    assert len(by_market) == 4
    assert sum(total["forecast"] for total in by_market) == pytest.approx(sum(total["forecast"] for total in by_day))
    assert sum(total["capacity"] for total in by_market) == sum(row["capacity"] for row in rows)


def test_one_departure_is_explained(client):
    (row,) = get(client, **NEXT_WEEK)["results"]
    detail = get(client, "/departure", **NEXT_WEEK)
    assert detail["forecast"] == row
    assert detail["curve"][-1] == {"days_before": 7, "sales": row["sales_in_hand"]}
    assert [point["days_before"] for point in detail["path"]] == [7, 6, 5, 4, 3, 2, 1, 0]
    assert detail["path"][0]["low"] == detail["path"][0]["high"] == row["sales_in_hand"]
    assert detail["path"][-1] == {"days_before": 0, "expected": row["forecast"], "low": row["low"], "high": row["high"]}
    assert sum(past["weight"] for past in detail["similar"]) == pytest.approx(1, abs=1e-3)
    assert [answer["method"] for answer in detail["methods"]] == list(NAMES)


def test_the_papers_answer_is_the_weighted_mean_of_the_departures_listed(client):
    detail = get(client, "/departure", **NEXT_WEEK, method="model-2")
    assert len(detail["similar"]) == 6
    weighted = sum(past["weight"] * past["final"] for past in detail["similar"])
    assert detail["forecast"]["forecast"] == pytest.approx(weighted, abs=0.01)


def test_only_one_open_departure_can_be_explained(client):
    def status(**params):
        return client.get("/v1/forecasts/departure", params=params).status_code

    assert status(**ONE, departure_date="2025-06-30") == 404
    assert status(service="nothing", departure_date="2025-07-07") == 404
    assert status(service="SIM101", departure_date="2025-07-07") == 422


def test_training_keeps_each_series_correlations(client):
    found = get(client, "/correlations", **ONE)
    assert (found["series"], found["from_last_year"], found["by_lead"][0]) == (1, 0, 1)
    assert found["by_lead"][1] > found["by_lead"][28]
    assert [len(lags) for lags in found["by_lag"]] == [14] * 7
    assert get(client, "/correlations")["series"] == 8


def test_a_new_series_borrows_from_its_market_or_a_named_lender_and_says_so(db, client, network):
    new = network.filter(pl.col("departure_date") > END, **ONE)
    store(db, new.with_columns(service=pl.lit("NEW")))
    store(db, new.with_columns(service=pl.lit("FAR"), origin=pl.lit("Elsewhere")))

    def first(name):
        return get(client, service=name)["results"][0]

    assert first("NEW")["borrowed_from"].endswith("economy")
    assert first("NEW")["forecast"] == pytest.approx(get(client, **ONE)["results"][0]["forecast"], rel=0.1)
    assert first("FAR")["forecast"] is None
    assert first("FAR")["note"].startswith("No history")
    assert get(client, "/departure", service="FAR", departure_date="2025-07-07")["path"] == []

    loans = client.put("/v1/lenders", json={"series": {"service": "far"}, "lender": ONE}).json()["results"]
    assert [(loan["series"]["service"], loan["lender"]["service"]) for loan in loans] == [("FAR", "SIM101")]
    assert first("FAR")["borrowed_from"].startswith("SIM101")
    assert first("FAR") in get(client)["results"]
    store(
        db,
        network.filter(pl.col("departure_date") > END - timedelta(20), **ONE, days_before=0).with_columns(
            cumulative_sales=150
        ),
    )
    assert first("FAR") in get(client)["results"]

    assert client.put("/v1/lenders", json={"series": {"service": "FAR"}, "lender": None}).json()["results"] == []
    assert first("FAR")["forecast"] is None
    assert client.put("/v1/lenders", json={"series": ONE, "lender": ONE}).status_code == 422


def test_a_large_market_is_dealt_into_parts_of_whole_services(db, monkeypatch):
    monkeypatch.setattr(markets, "MARKET_SERIES", 4)
    with db.read() as conn:
        assert sorted(len(market.members) for market in markets.roster(conn, END).markets()) == [2, 2, 4]


def test_many_new_series_of_one_market_go_in_parts_of_bounded_size(db, network, monkeypatch):
    monkeypatch.setattr(markets, "MARKET_SERIES", 6)
    before = find(db, **ONE)
    new = network.filter(pl.col("departure_date") == date(2025, 7, 7), **ONE).drop("service")
    store(db, pl.DataFrame({"service": [f"NEW{n}" for n in range(40)]}).join(new, how="cross"))
    with db.read() as conn:
        assert max(len(market.members) for market in markets.roster(conn, END).markets()) == 12
    added = find(db).filter(pl.col("service").str.starts_with("NEW"))
    assert added["forecast"].count() == added["borrowed_from"].count() == 40
    assert find(db, **ONE).height == before.height


def test_a_large_network_learns_from_a_sample_of_its_markets_and_forecasts_them_all(db, monkeypatch):
    everything = find(db)
    monkeypatch.setattr(learning, "SAMPLE_MARKETS", 1)
    model = run_job(db, TrainForecasts()).model
    with db.read() as conn:
        assert registry.report(conn, model["id"])["examples"] < registry.report(conn, 1)["examples"]
    assert model["quality"]["series"] == 8
    assert find(db)["forecast"].count() == everything.height


def test_an_empty_store_has_no_forecasts_and_cannot_train(empty, network):
    with admin_client(empty) as client:
        assert get(client)["results"] == get(client, "/totals")["results"] == []
        assert client.get("/v1/forecasts/correlations").status_code == 409
    assert "No sales are stored" in run_job(empty, TrainForecasts()).reason
    store(empty, network.filter(pl.col("days_before") > 0))
    assert "nothing to learn from" in run_job(empty, TrainForecasts()).reason
    assert find(empty)["forecast"].is_null().all()
    assert find(empty, as_of=date(1990, 1, 1)).is_empty()


def test_the_command_line_trains_and_writes_every_open_departure(cli, client, tmp_path):
    assert "2025-06-15" in cli("train", "forecasts", "--as-of", "2025-06-15").stdout
    assert (
        "as of 2025-06-20" in cli("forecast", "--as-of", "2025-06-20", "--method", "model-2", "--out", "f.csv").stdout
    )
    rows = list(csv.DictReader((tmp_path / "f.csv").read_text().splitlines()))
    assert ",".join(rows[0]) == "service,origin,destination,cabin,departure_date,days_before,method,forecast,low,high"
    answered = get(client, as_of="2025-06-20", method="model-2")["results"]
    assert [float(row["forecast"]) for row in rows] == [row["forecast"] for row in answered]
