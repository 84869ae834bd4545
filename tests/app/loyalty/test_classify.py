import csv
import io
import json
from datetime import timedelta

import polars as pl
import pytest

from paxcast.loyalty import bodies, frames, sent_tables
from paxcast.loyalty.schemas import Flagging, PassengerTraining
from paxcast.platform import clock
from paxcast.platform.store.database import open_database
from paxcast_models.passenger.columns import ATTRIBUTES, HISTORY, RFM
from paxcast_models.simulation.world import END
from tests.app.loyalty.conftest import CLASSIFY, IDS, QUICK, TRIPS, classify, store
from tests.conftest import admin_client, run_job

ROW = {"passenger_id": "a", "days_since_last_trip": 12, "trips": 3, "spend": 2140}


def as_rows(trips):
    return json.loads(trips.with_columns(pl.col(pl.Time).dt.to_string("%H:%M")).write_json())


@pytest.mark.parametrize("as_of", [END, END + timedelta(40)])
def test_an_id_its_trips_and_its_exported_row_score_alike(client, command, tmp_path, as_of):
    command("export", "features", "--as-of", as_of, "--out", "features.csv")
    rows = pl.read_csv(tmp_path / "features.csv", infer_schema_length=None).reverse()
    ids, options = rows["passenger_id"].to_list(), {"as_of": str(as_of)}
    stored = classify(client, passenger_ids=ids, **options)["results"]
    assert {row["segment"] for row in stored} == {"high", "potential_high", "low", "dormant"}
    assert classify(client, passengers=json.loads(rows.write_json()), **options)["results"] == stored
    trips = TRIPS.filter(pl.col("passenger_id").is_in(ids)).reverse()
    assert classify(client, trips=as_rows(trips), **options)["results"] == stored

    for table in (rows, rows.select("passenger_id")):
        headers = {"Content-Type": bodies.ARROW, "Accept": bodies.ARROW}
        answer = client.post(CLASSIFY, content=table.write_ipc_stream(None).getvalue(), headers=headers, params=options)
        assert json.loads(answer.headers["x-scored"])["as_of"] == str(as_of)
        in_arrow = pl.read_ipc_stream(answer.content).with_columns(pl.col("reasons").str.split("; ").fill_null([]))
        assert in_arrow.to_dicts() == stored


def test_rows_may_come_as_parquet(client):
    pl.DataFrame([ROW]).write_parquet(file := io.BytesIO())
    answer = client.post(CLASSIFY, content=file.getvalue(), headers={"Content-Type": bodies.PARQUET})
    assert answer.json() == classify(client, passengers=[ROW])


def test_a_stream_with_a_wrong_size_cannot_end_the_process():
    """Some of these make polars abort the process."""
    table = pl.DataFrame([ROW, ROW | {"passenger_id": "a" * 30}])
    sound = table.write_ipc_stream(None).getvalue()
    assert sent_tables._plain_stream(sound, 2).equals(table)
    damaged = (sound[:at] + (2**40).to_bytes(8, "little") + sound[at + 8 :] for at in range(0, len(sound), 8))
    assert {0 if (read := sent_tables._plain_stream(body, 2)) is None else read.height for body in damaged} == {0, 2}


def test_the_command_writes_what_the_route_answers(client, command, tmp_path):
    assert f"as of {END}" in command("classify", "--out", "scores.csv")
    written = list(csv.reader((tmp_path / "scores.csv").read_text().splitlines()))
    assert written[0] == ["passenger_id", "segment", "probability", "potential_high_value"]
    answered = [[row[name] for name in written[0]] for row in classify(client, passenger_ids=IDS)["results"]]
    assert [
        [name, segment, float(p) if p else None, flag == "true"] for name, segment, p, flag in written[1:]
    ] == answered


def test_a_frame_with_no_database_gives_the_commands_details(command, tmp_path):
    command("classify", "--details", "--top", 50, "--out", "scores.csv")
    found = frames.classify(TRIPS.reverse(), PassengerTraining(**QUICK), Flagging(top=50))
    assert found.equals(pl.read_csv(tmp_path / "scores.csv", schema=found.schema))


def test_a_file_of_ids_trips_or_feature_rows_is_scored_by_route_and_command(client, command, tmp_path):
    command("export", "features", "--out", "all.csv")
    ids, expected = IDS[:40], classify(client, passenger_ids=IDS[:40])
    trips, rows = TRIPS.filter(pl.col("passenger_id").is_in(ids)), pl.read_csv(tmp_path / "all.csv", n_rows=40)
    for table in (pl.DataFrame({"passenger_id": ids}), trips, rows):
        table.write_csv(tmp_path / "sent.csv", separator=";")
        answer = client.post(
            CLASSIFY, content=(tmp_path / "sent.csv").read_bytes(), headers={"Content-Type": "text/csv"}
        )
        assert answer.json()["results"] == expected["results"]
        command("classify", "sent.csv", "--out", "scores.csv")
        written = pl.read_csv(tmp_path / "scores.csv")["probability"].to_list()
        assert written == [row["probability"] for row in expected["results"]]


def test_each_segment_has_its_own_figures_and_only_flags_have_reasons(client):
    answer = classify(client, passenger_ids=IDS)
    for row in answer["results"]:
        assert (row["probability"] is None) == (row["segment"] in ("high", "dormant"))
        assert (row["lapse_probability"] is None) == (row["segment"] != "high")
        assert (row["expected_spend"] is None) == (row["segment"] == "dormant")
        assert row["previous_segment"] in ("high", "low", "dormant")
        flagged = (row["probability"] or 0) >= answer["threshold"]
        assert flagged == row["potential_high_value"] == bool(row["reasons"]) == (row["segment"] == "potential_high")


def test_an_unknown_id_has_its_own_reason(client):
    known, *unknown, again = classify(client, passenger_ids=[IDS[0], "nobody", "", "\0", 7, "龙", IDS[0]])["results"]
    assert known == again
    assert known["reason"] is None
    assert {(row["segment"], row["reason"]) for row in unknown} == {(None, "No trips are stored for this id.")}
    assert unknown[3]["passenger_id"] == "7"


def test_callers_choose_a_threshold_or_a_number(client):
    def flagged(**options):
        answer = classify(client, passenger_ids=IDS, **options)
        return answer["threshold"], sorted(row["probability"] for row in answer["results"] if row["reasons"])

    _, everyone = flagged(threshold=0)
    assert flagged(threshold=0.3) == (0.3, [p for p in everyone if p >= 0.3])
    assert flagged(top=400) == (everyone[-400], everyone[-400:])


def test_a_row_is_scored_by_a_model_trained_on_just_what_it_holds(client):
    partial_history = ROW | {"age": 30, HISTORY[0]: 400}
    answer = classify(client, passengers=[ROW, ROW | dict.fromkeys(ATTRIBUTES, 0.3), partial_history])
    assert [row["scored_on"] for row in answer["results"]] == ["rfm", "attributes", "attributes"]
    assert len({row["probability"] for row in answer["results"]}) == 3
    assert "mean_discount is unknown for 1 of those scored" in " ".join(answer["notes"])


def test_the_batch_does_not_move_the_line(client):
    whales = [ROW | {"trips": 90, "spend": 1e9}] * 50
    alone, among = (classify(client, passengers=rows)["results"][0] for rows in ([ROW], [ROW, *whales]))
    assert alone == among


def test_sent_trips_are_not_stored_and_may_be_newer_than_the_store(client):
    trip = {"passenger_id": "new", "departure_date": str(END + timedelta(2)), "fare": 900}
    answer = classify(client, trips=[trip | {"passenger_id": "void", "status": "refunded"}, trip])
    assert answer["as_of"] == trip["departure_date"]
    assert [(row["passenger_id"], row["segment"]) for row in answer["results"]] == [("void", "dormant"), ("new", "low")]
    assert classify(client, passenger_ids=["new"])["results"][0]["segment"] is None


def test_every_process_follows_new_trips_and_ignores_those_after_as_of(client, database_url):
    before = classify(client, passenger_ids=IDS)
    low = next(row["passenger_id"] for row in before["results"] if row["segment"] == "low")
    with open_database(database_url) as elsewhere:
        store(elsewhere, pl.DataFrame({"passenger_id": low, "departure_date": [END + timedelta(1)] * 30, "fare": 5e3}))
    after = classify(client, passenger_ids=[low])
    assert (after["as_of"], after["results"][0]["segment"]) == (str(END + timedelta(1)), "high")
    assert classify(client, passenger_ids=IDS, as_of=str(END)) == before


def test_a_booked_trip_changes_nobodys_score(client, db):
    before = classify(client, passenger_ids=IDS)
    store(db, pl.DataFrame({"passenger_id": IDS[0], "departure_date": clock.today() + timedelta(1), "fare": 9e3}))
    assert classify(client, passenger_ids=IDS) == before


def test_a_past_day_is_answered_as_a_model_trained_then_would_have(client, db):
    day = END - timedelta(200)
    run_job(db, PassengerTraining(method="logistic"))
    refitted = classify(client, passenger_ids=IDS, as_of=str(day))
    assert f"refitted as of {day}" in refitted["notes"][0]
    assert run_job(db, PassengerTraining(method="logistic", as_of=day)).model["active"]
    assert classify(client, passenger_ids=IDS, as_of=str(day))["results"] == refitted["results"]


def test_a_day_that_could_only_be_answered_with_hindsight_is_refused(client):
    answer = client.post(CLASSIFY, json={"passenger_ids": IDS[:1], "as_of": str(END - timedelta(600))})
    assert answer.status_code == 422
    assert "hindsight" in answer.json()["detail"]


@pytest.mark.parametrize("kind", ["passenger_ids", "trips", "passengers"])
def test_an_empty_batch_has_no_results(client, kind):
    assert classify(client, **{kind: []})["results"] == []


@pytest.mark.parametrize(
    ("body", "named"),
    [
        *(({"passengers": [ROW, {k: v for k, v in ROW.items() if k != name}]}, f"`{name}`") for name in RFM),
        ({"passengers": [ROW | {"spned": 1}]}, "spned"),
        ({"passengers": [ROW | {"spend": "NaN"}]}, "passengers.0.spend"),
        ({"passengers": [ROW, ROW | {"first_share": 40}]}, "passengers.1.first_share: must be a number from 0 to 1"),
        ({"passengers": [ROW | {"lifetime_travel_days": 0}]}, "lifetime_travel_days"),
        ({"trips": [{"passenger_id": "a", "departure_date": "2025-01-01"}]}, "fare"),
        ({"trips": [{"passenger_id": "a", "departure_date": "soon", "fare": 1}]}, "departure_date"),
        ({"passenger_ids": [], "passengers": []}, "exactly one"),
        ({"passenger_ids": [], "threshold": 2}, "threshold"),
        ({"passenger_ids": [], "as_of": "0001-01-01"}, "as_of"),
        ({}, "exactly one"),
    ],
)
def test_a_fault_is_named(client, body, named):
    answer = client.post(CLASSIFY, json=body)
    assert answer.status_code == 422
    assert named in answer.json()["detail"]


@pytest.mark.parametrize(
    ("content", "media_type", "status"),
    [
        pytest.param(b'{"trips":[{"a":' + b"[" * 100_000, "application/json", 422, id="deep"),
        pytest.param(b'{"passenger_ids":["\xff"]}', "application/json", 422, id="not UTF-8"),
        pytest.param(json.dumps({"passenger_ids": [1] * (bodies.MAX_ROWS + 1)}), "application/json", 413, id="many"),
        pytest.param(b'{"passenger_ids":[' + b"1," * 7_000_000, "application/json", 413, id="far too many"),
        pytest.param(b"no table", bodies.ARROW, 422, id="not Arrow"),
        pytest.param(b"PAR1 cut short\x04\0\0\0PAR1", bodies.PARQUET, 422, id="not Parquet"),
        pytest.param(pl.DataFrame([ROW]).drop("spend").write_ipc(None).getvalue(), bodies.ARROW, 422, id="no spend"),
        pytest.param(pl.DataFrame([ROW | {"age": "old"}]).write_ipc(None).getvalue(), bodies.ARROW, 422, id="text"),
    ],
)
def test_a_bad_body_is_refused(client, content, media_type, status):
    assert client.post(CLASSIFY, content=content, headers={"Content-Type": media_type}).status_code == status


def test_without_a_model_the_answer_says_to_train_one(migrated_url):
    with open_database(migrated_url) as db, admin_client(db) as client:
        answer = client.post(CLASSIFY, json={"passengers": [ROW]})
    assert answer.status_code == 409
    assert "paxcast train passengers" in answer.json()["detail"]
