"""Forecasts as stored rows, and what an answer says of the model behind it."""

import polars as pl
import pytest
from sqlalchemy import text

from paxcast.data import deletion
from paxcast.data.sales import service as sales
from paxcast.data.sales.schemas import Departures
from paxcast.revenue.forecasts import learning, loading
from paxcast.revenue.forecasts.schemas import Forecast, RefreshForecasts, TrainForecasts
from tests.conftest import run_job

ONE = {"service": "SIM101", "cabin": "economy", "departure_date": "2025-07-07"}


@pytest.fixture
def template_url(trained_url):
    return trained_url


def reported(db, where="1 = 1"):
    with db.read() as conn:
        return conn.execute(text(f"SELECT * FROM report_forecasts WHERE {where}")).mappings().all()


def ask(client, **query):
    return client.get("/v1/forecasts", params=ONE | query).raise_for_status().json()


def test_sql_reads_what_the_api_answers_with_the_override_in_force(db, client):
    for figure in (190, 200):
        client.post("/v1/overrides", json=ONE | {"override": figure, "reason": "Fair"}).raise_for_status()
    (row,) = reported(db, " AND ".join(f"{name} = '{value}'" for name, value in ONE.items()))
    (answered,) = ask(client)["results"]
    assert Forecast(**row) == Forecast(**answered)
    assert (str(row["as_of"]), row["model_version"], row["override"]) == ("2025-06-30", 1, 200)
    assert len(reported(db)) == client.get("/v1/forecasts").json()["total"]


def test_a_refresh_removes_the_rows_of_deleted_series(db):
    deletion.in_turn(db, "sales", Departures(service="SIM104"))
    run_job(db, RefreshForecasts())
    assert {row["service"] for row in reported(db)} == {"SIM101", "SIM102", "SIM103"}


def test_a_reader_works_out_only_the_market_that_changed(db, client, network, monkeypatch):
    load, loaded = loading.load, []
    monkeypatch.setattr(loading, "load", lambda db, shard: loaded.extend(shard.names["service"]) or load(db, shard))
    client.get("/v1/forecasts/totals").raise_for_status()
    assert loaded == []
    with db.write() as conn:
        sales.merge(conn, network.filter(service="SIM104").tail(1).with_columns(pl.col("cumulative_sales") + 1))
    for route in ("forecasts", "forecasts/totals", "departures"):
        client.get(f"/v1/{route}").raise_for_status()
    assert loaded == ["SIM104", "SIM104"]


def test_a_past_day_is_fitted_once_with_no_connection_held(db, client, monkeypatch):
    fit, held = learning.fit, []
    monkeypatch.setattr(learning, "fit", lambda *given: held.append(db._reader.pool.checkedout()) or fit(*given))
    answer = ask(client, as_of="2025-06-20")
    for route in ("forecasts/totals", "legs", "forecasts/departure"):
        client.get(f"/v1/{route}", params=ONE | {"as_of": "2025-06-20"}).raise_for_status()
    assert held == [0]
    assert (answer["model_version"], answer["active_version"]) == (None, 1)


def test_the_method_that_was_trained_is_served_by_default(db, client):
    by_name = ask(client, method="model-2")["results"]
    run_job(db, TrainForecasts(method="model-2"))
    assert ask(client)["results"] == by_name
    assert {row["method"] for row in reported(db)} == {"model-2"}
    assert ask(client, method="auto")["results"][0]["method"] == "auto"


def test_an_answer_says_when_the_calendar_has_changed_since_training(db, client):
    assert not ask(client)["calendar_changed"]
    event = client.post(
        "/v1/calendar/events", json={"name": "Fair", "first_day": "2025-07-07", "last_day": "2025-07-07"}
    )
    assert ask(client)["calendar_changed"]
    client.delete(f"/v1/calendar/events/{event.json()['id']}").raise_for_status()
    assert not ask(client)["calendar_changed"]


def test_a_model_with_no_measured_accuracy_is_held_back(db, client, network):
    second_day = network["departure_date"].unique().sort()[1]
    model = run_job(db, TrainForecasts(as_of=second_day)).model
    assert (model["active"], "too few past departures" in model["held_back"]) == (False, True)
    assert ask(client)["model_version"] == 1
