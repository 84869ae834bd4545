"""Overrides over HTTP. Every departure is forecast to sell 200."""

import pytest

from paxcast.revenue.forecasts.schemas import TrainForecasts
from tests.app.steady import changed, curves, day, leaving, store
from tests.conftest import new_database, run_job


@pytest.fixture
def database_url(migrated_url, tmp_path):
    with new_database(tmp_path, like=migrated_url) as url:
        yield url


@pytest.fixture(autouse=True)
def sales(db):
    store(db, curves("G1", "G2"))


def override(client, status=201, **changes):
    body = {"service": "g1", "departure_date": str(day(5)), "override": 260, "reason": "春运"} | changes
    answer = client.post("/v1/overrides", json=body)
    assert answer.status_code == status, answer.text
    return answer.json()


def served(client, **query):
    rows = client.get("/v1/forecasts", params=query).json()["results"]
    overridden = [row for row in rows if row["override"] is not None]
    return [(row["service"], row["departure_date"], round(row["forecast"]), row["override"]) for row in overridden]


def states(client):
    return [made["state"] for made in client.get("/v1/overrides").json()["results"]]


def test_both_figures_are_served_and_outlast_retraining(client, db):
    assert served(client) == []
    assert override(client)["author"] == "configured admin key"
    assert served(client) == [("G1", "2025-07-05", 200, 260)]
    assert run_job(db, TrainForecasts()).status == "succeeded"
    assert served(client) == [("G1", "2025-07-05", 200, 260)]
    assert served(client, as_of=str(day(-1))) == []


def test_an_override_lapses_with_the_sales_of_its_last_day(client, db):
    override(client, expires_on=str(day(2)))
    store(db, curves("G1", "G2", until=1))
    assert (len(served(client)), states(client)) == (1, ["in_force"])
    store(db, curves("G1", "G2", until=2))
    assert (served(client), states(client)) == ([], ["expired"])


def test_replacing_and_withdrawing(client):
    override(client)
    second = override(client, override=0)
    assert (served(client), states(client)) == ([("G1", "2025-07-05", 200, 0)], ["in_force", "withdrawn"])
    assert client.delete(f"/v1/overrides/{second['id']}").json()["state"] == "withdrawn"
    assert served(client) == []
    assert client.delete("/v1/overrides/99").status_code == 404


def test_both_figures_are_scored_after_departure(client, db):
    override(client, override=999)  # replaced, so not scored
    right = override(client, departure_date=str(day(5)), override=260)
    override(client, departure_date=str(day(4)), override=170)
    override(client, departure_date=str(day(9)))
    store(db, changed(curves("G1", "G2", until=5), leaving(5) & (curves("G1", "G2", until=5)["days_before"] == 0), 250))

    answer = client.get("/v1/overrides").json()
    errors = [(made["actual"], made["override_error"], made["forecast_error"]) for made in answer["results"][:3]]
    assert errors == [(None, None, None), (200, -30, pytest.approx(0, abs=0.5)), (250, 10, pytest.approx(-50, abs=0.5))]
    card = {"scored": 2, "override_closer": 1, "override_wape": 40 / 450, "forecast_wape": 50 / 450}
    assert answer["scorecard"] == pytest.approx(card, abs=0.002)
    assert client.delete(f"/v1/overrides/{right['id']}").status_code == 409
    assert client.get("/v1/overrides", params={"service": "G2"}).json()["total"] == 0


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"service": None}, 422, "2 series match"),
        ({"service": "G9"}, 404, "No such departure"),
        ({"departure_date": "2025-06-30"}, 404, "No such departure"),
        ({"expires_on": "2025-06-30"}, 422, "must be after 2025-06-30"),
        ({"reason": " "}, 422, "reason"),
        ({"override": -1}, 422, "override"),
    ],
)
def test_refusals_name_the_cause(client, changes, status, words):
    assert words in override(client, status, **changes)["detail"]
    assert states(client) == []


def test_a_deleted_series_takes_its_overrides_along(client):
    override(client)
    assert client.delete("/v1/sales", params={"service": "G1"}).is_success
    assert states(client) == []
