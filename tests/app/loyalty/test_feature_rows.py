"""A team that has a member table and no trips."""

from datetime import timedelta

import polars as pl
import pytest

from paxcast.loyalty.schemas import PassengerTraining
from paxcast_models.calendar import Calendar
from paxcast_models.passenger.features import passenger_features
from paxcast_models.simulation.world import END
from tests.app.loyalty.conftest import QUICK, TRIPS, classify, listed
from tests.conftest import new_database, run_job

YEAR = timedelta(365)


@pytest.fixture
def database_url(migrated_url, tmp_path):
    with new_database(tmp_path, like=migrated_url) as url:
        yield url


@pytest.fixture
def store_rows(command, tmp_path):
    def store(day):
        rows = passenger_features(TRIPS, day, 365, Calendar()).filter(pl.col("trips") > 0)
        rows = rows.select("passenger_id", "days_since_last_trip", "trips", "spend", "age", "mean_discount")
        rows.with_columns(as_of=day).write_csv(tmp_path / "members.csv")
        command("import", "features", "members.csv")
        return rows

    return store


def test_one_date_says_what_training_would_need(db, store_rows):
    store_rows(END)
    failure = str(run_job(db, PassengerTraining()).failure())
    assert "two dates one window apart" in failure
    assert f"rows as of {END - YEAR}" in failure


def test_two_dates_train_a_model_whose_campaign_a_third_date_reports_on(client, db, store_rows):
    earlier, latest = store_rows(END - 2 * YEAR), store_rows(END - YEAR)
    version = run_job(db, PassengerTraining(**QUICK)).model
    assert (version["active"], version["settings"]["source"], version["last_day"]) == (
        True,
        "features",
        str(END - YEAR),
    )

    stored = classify(client, passenger_ids=latest["passenger_id"].to_list())["results"]
    sent = classify(client, passengers=latest.to_dicts())["results"]
    assert [row | {"previous_segment": None} for row in stored] == sent
    assert {row["previous_segment"] for row in stored} == {"high", "low", None}
    gone = earlier.join(latest, on="passenger_id", how="anti")["passenger_id"].to_list()
    assert {row["segment"] for row in classify(client, passenger_ids=gone)["results"]} == {"dormant"}

    ids = listed(client, top=200)
    client.post("/v1/campaigns", json={"name": "spring", "top": 200, "control_share": 0}).raise_for_status()
    spent = store_rows(END).filter(pl.col("passenger_id").is_in(ids))["spend"].sum()
    (group,) = client.get("/v1/campaigns/spring/report").json()["groups"]
    assert group["spend"] == pytest.approx(spent / 200)
    assert 0.1 < group["actual_share"] < 0.5
    assert client.get(f"/v1/passengers/{ids[0]}").json()["score"]["segment"]
