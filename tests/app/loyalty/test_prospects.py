import io
from datetime import timedelta

import openpyxl
import polars as pl
import pytest

from paxcast.loyalty import profiles
from paxcast.loyalty.schemas import Scoring
from paxcast.platform import clock
from paxcast_models.simulation.world import END
from tests.app.loyalty.conftest import IDS, TRIPS, classify, listed, outdate, prospects, store
from tests.conftest import run_job


@pytest.fixture(params=["kept", "in memory"])
def either(request, db, client):
    """A client whose answers come from the scoring job's rows, or are worked out on the spot."""
    if request.param == "in memory":
        outdate(db)
    client.kept = request.param == "kept"
    return client


def test_the_list_is_the_flagged_in_order_page_by_page(either):
    flagged = [row for row in classify(either, passenger_ids=IDS)["results"] if row["potential_high_value"]]
    expected = [(row["passenger_id"], row["reasons"]) for row in sorted(flagged, key=lambda row: -row["probability"])]
    pages = [prospects(either, limit=25, offset=offset) for offset in range(0, len(flagged) + 25, 25)]
    listed = [row for page in pages for row in page["results"]]
    assert [(row["passenger_id"], row["reasons"]) for row in listed] == expected
    assert [row["rank"] for row in listed] == list(range(1, pages[0]["total"] + 1))


@pytest.mark.parametrize(
    ("query", "passes"),
    [
        ({"min_trips": 3}, lambda row: row["trips"] >= 3),
        ({"min_spend": 3000}, lambda row: row["spend"] >= 3000),
        ({"max_days_since_last_trip": 20}, lambda row: row["days_since_last_trip"] <= 20),
        ({"reason": "RECENTLY"}, lambda row: "Travelled recently" in str(row["reasons"])),
    ],
)
def test_filters_apply_before_top(either, query, passes):
    expected = [row["passenger_id"] for row in prospects(either, threshold=0)["results"] if passes(row)][:20]
    assert len(expected) == 20
    assert [row["passenger_id"] for row in prospects(either, top=20, **query)["results"]] == expected
    assert listed(either, **query) == [row["passenger_id"] for row in prospects(either)["results"] if passes(row)]


def test_the_three_lists_part_new_prospects_from_former_and_present_high_value(either):
    scores = classify(either, passenger_ids=IDS)["results"]
    grow, win_back, keep = (prospects(either, list=name) for name in ("grow", "win_back", "keep"))
    assert {row["previous_segment"] for row in grow["results"]} == {"low", "dormant"}
    assert {row["previous_segment"] for row in win_back["results"]} == {"high"}
    assert grow["total"] + win_back["total"] == prospects(either)["total"]
    lapsing = {row["passenger_id"]: p for row in scores if (p := row["lapse_probability"] or 0) >= keep["threshold"]}
    assert {row["passenger_id"]: row["probability"] for row in keep["results"]} == lapsing != {}


def test_a_list_may_be_ranked_by_the_money_at_stake(either):
    rows = prospects(either, list="keep", rank_by="money")["results"]
    stakes = [row["at_stake"] for row in rows]
    assert stakes == sorted(stakes, reverse=True)
    assert stakes == pytest.approx([row["probability"] * row["spend"] for row in rows], abs=0.01)


def test_a_list_may_be_narrowed_to_those_aboard(either, db):
    everyone, day = listed(either), clock.today() + timedelta(3)
    booked = {
        "passenger_id": everyone[:6],
        "service": ["G1", "G11"] * 3,
        "departure_date": [day] * 4 + [day + timedelta(1)] * 2,
    }
    store(db, pl.DataFrame(booked).with_columns(fare=500.0))
    if either.kept:
        run_job(db, Scoring())
    assert listed(either, service="g1", departure_date=day) == [everyone[0], everyone[2]]
    assert prospects(either, service="G2", departure_date=day)["notes"] == [f"Nobody is booked on G2 on {day}."]
    assert either.get("/v1/prospects", params={"service": "G1"}).status_code == 422


def test_who_opts_out_is_on_no_list(either, command, tmp_path):
    rising, lapsing = listed(either, top=4), listed(either, list="keep", top=2)
    asked = {"passenger_ids": [rising[0].lower(), "not yet stored"]}
    assert either.post("/v1/opt-outs", json=asked).json() == {"changed": 2, "unknown": 1}
    (tmp_path / "out.csv").write_text(f"name,passenger_id\nA,{lapsing[0]}\nB,{rising[0]}\n")
    assert "Opted 1 " in command("opt-out", "--file", "out.csv")
    assert (listed(either, top=3), listed(either, list="keep", top=1)) == (rising[1:], lapsing[1:])
    assert either.get(f"/v1/passengers/{rising[0]}").json()["opted_out"]
    assert either.delete(f"/v1/opt-outs/{rising[0]}").json() == {"changed": 1, "unknown": 0}
    assert listed(either, top=4) == rising


def test_the_files_hold_the_whole_list(client, command, tmp_path):
    ids = [row["passenger_id"] for row in prospects(client, top=150)["results"]]
    as_csv, as_xlsx = (client.get(f"/v1/prospects/export?top=150&format={kind}").content for kind in ("csv", "xlsx"))
    assert pl.read_csv(as_csv)["passenger_id"].to_list() == ids
    assert [row[1] for row in openpyxl.load_workbook(io.BytesIO(as_xlsx)).active.values] == ["passenger_id", *ids]
    command("prospects", "--top", 150, "--out", "prospects.csv")
    assert (tmp_path / "prospects.csv").read_bytes() == as_csv


def test_the_segments_add_up(either):
    segments = pl.Series(row["segment"] for row in classify(either, passenger_ids=IDS)["results"])
    sizes = {row["segment"]: row["passengers"] for row in either.get("/v1/segments").json()["results"]}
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


def test_a_profile_has_every_trip_and_the_booked_ones(client, db):
    days = [clock.today() + timedelta(9), *(END - timedelta(back) for back in range(1090))]
    store(db, pl.DataFrame({"passenger_id": "Commuter", "departure_date": days, "fare": 3.0}))
    profile = client.get("/v1/passengers/Commuter").json()
    assert (len(profile["trips"]), [trip["departure_date"] for trip in profile["booked"]]) == (1090, [str(days[0])])
    with db.read() as conn:
        assert [profiles.find(conn, text) for text in ("commuter", IDS[0].lower(), "x")] == ["Commuter", IDS[0], None]
