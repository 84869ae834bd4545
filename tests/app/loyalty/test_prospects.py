import io

import openpyxl
import polars as pl
import pytest

from paxcast_models.simulation.world import END
from tests.app.loyalty.conftest import IDS, TRIPS, classify, store


def prospects(client, **query):
    return client.get("/v1/prospects", params={"limit": 1000} | query).raise_for_status().json()


def test_the_list_is_the_flagged_in_order_page_by_page(client):
    flagged = [row for row in classify(client, passenger_ids=IDS)["results"] if row["potential_high_value"]]
    expected = [(row["passenger_id"], row["reasons"]) for row in sorted(flagged, key=lambda row: -row["probability"])]
    pages = [prospects(client, limit=25, offset=offset) for offset in range(0, len(flagged) + 25, 25)]
    listed = [row for page in pages for row in page["results"]]
    assert [(row["passenger_id"], row["reasons"]) for row in listed] == expected
    assert [row["rank"] for row in listed] == list(range(1, pages[0]["total"] + 1))


@pytest.mark.parametrize(
    ("query", "passes"),
    [
        ({"min_trips": 3}, lambda row: row["trips"] >= 3),
        ({"min_spend": 3000}, lambda row: row["spend"] >= 3000),
        ({"max_days_since_last_trip": 20}, lambda row: row["days_since_last_trip"] <= 20),
        ({"reason": "RECENTLY"}, lambda row: "Travelled recently" in row["reasons"]),
    ],
)
def test_filters_apply_before_top(client, query, passes):
    expected = [row["passenger_id"] for row in prospects(client, threshold=0)["results"] if passes(row)][:40]
    assert len(expected) == 40
    assert [row["passenger_id"] for row in prospects(client, top=40, **query)["results"]] == expected


def test_a_campaigns_control_group_is_random_and_stays_put(client):
    def control(**query):
        rows = prospects(client, threshold=0, control_share=0.3, **query)["results"]
        return {row["passenger_id"]: row["group"] == "control" for row in rows}

    spring, autumn = control(campaign="spring"), control(campaign="autumn")
    assert sum(spring.values()) / len(spring) == pytest.approx(0.3, abs=0.04)
    assert sum(spring[name] and autumn[name] for name in spring) / len(spring) == pytest.approx(0.09, abs=0.03)
    assert control(campaign="spring", min_trips=3).items() < spring.items()


def test_the_files_hold_the_whole_list(client, cli, tmp_path):
    ids = [row["passenger_id"] for row in prospects(client, top=150)["results"]]
    as_csv, as_xlsx = (client.get(f"/v1/prospects/export?top=150&format={kind}").content for kind in ("csv", "xlsx"))
    assert pl.read_csv(as_csv)["passenger_id"].to_list() == ids
    assert [row[1] for row in openpyxl.load_workbook(io.BytesIO(as_xlsx)).active.values] == ["passenger_id", *ids]
    cli("prospects", "--top", 150, "--out", "prospects.csv")
    assert (tmp_path / "prospects.csv").read_bytes() == as_csv


def test_the_segments_add_up(client):
    segments = pl.Series(row["segment"] for row in classify(client, passenger_ids=IDS)["results"])
    sizes = {row["segment"]: row["passengers"] for row in client.get("/v1/segments").json()["results"]}
    assert sizes == dict(segments.value_counts().rows())


def test_a_profile_has_the_score_the_features_and_the_trips(client):
    best = prospects(client, top=1)["results"][0]
    profile = client.get(f"/v1/passengers/{best['passenger_id']}").json()
    assert [profile["score"]] == classify(client, passenger_ids=[best["passenger_id"]])["results"]
    assert profile["features"]["spend"] == best["spend"]
    own = TRIPS.filter(passenger_id=best["passenger_id"])
    assert [trip["fare"] for trip in profile["trips"]] == own["fare"].reverse().to_list()
    assert client.get("/v1/passengers/nobody").status_code == 404


def test_any_id_has_a_profile(client, db):
    store(db, pl.DataFrame({"passenger_id": "CA/张 7?", "departure_date": END, "fare": 1.0}))
    assert client.get("/v1/passengers/CA%2F张 7%3F").json()["passenger_id"] == "CA/张 7?"
