"""Training, the scoring job and its shards, and erasure."""

from datetime import timedelta

import polars as pl
import pytest
from sqlalchemy import select, text

from paxcast.entry.tables import metadata
from paxcast.loyalty import scoring
from paxcast.loyalty.context import FeatureContext
from paxcast.loyalty.schemas import PassengerTraining, Scoring
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.context import Job
from paxcast.platform.registry.tables import model_versions
from paxcast.platform.store.database import open_database
from paxcast_models import codec
from paxcast_models.errors import PaxcastError, Remedy
from paxcast_models.passenger import bpnn
from paxcast_models.simulation.world import END
from tests.app.loyalty.conftest import IDS, QUICK, TRIPS, classify, listed, outdate, store
from tests.conftest import admin_client, run_job, run_queued

TRAINING = "/v1/admin/training-jobs"


def is_due(db):
    with db.read() as conn:
        return scoring.is_due(conn)


def reported(db):
    with db.read() as conn:
        return [dict(row) for row in conn.execute(text("SELECT * FROM report_passengers ORDER BY 1")).mappings()]


def test_the_same_data_and_seed_give_the_same_model_from_the_command_line(command, db):
    done = command("train", "passengers", *(word for name, value in QUICK.items() for word in (f"--{name}", value)))
    assert "It now serves" in done
    with db.read() as conn:
        first, second = conn.scalars(select(model_versions.c.model))
    assert first == second
    assert "sorting by spend" in done
    assert {row["model_version"] for row in reported(db)} == {2}


def test_a_switch_of_model_reaches_another_process(client, database_url):
    before = classify(client, passenger_ids=IDS)
    with open_database(database_url) as db, admin_client(db) as elsewhere:
        job = elsewhere.post(TRAINING, json={"kind": "passengers", "method": "logistic"}).json()
        run_queued(db)
        version = elsewhere.get(f"{TRAINING}/{job['id']}").json()["model"]
        assert (version["active"], version["settings"]["as_of"]) == (True, str(END))
        assert classify(client, passenger_ids=IDS)["results"] != before["results"]
        elsewhere.post("/v1/admin/models/passengers/rollback")
    assert classify(client, passenger_ids=IDS) == before


def test_a_clearly_worse_model_is_kept_but_not_activated(client, db):
    barely_trained = PassengerTraining(method="bpnn", preset="paper", labels="top-fifth", learning_rate=0.001)
    version = run_job(db, barely_trained).model
    assert not version["active"]
    assert "clearly worse than version 1" in version["held_back"]
    assert classify(client, passenger_ids=[])["model_version"] == 1


def test_a_failed_training_says_what_to_do(command):
    with pytest.raises(PaxcastError) as failure:
        command("train", "passengers", "--window-days", 900)
    assert "has 1095. Use a shorter window: --window-days 547" in failure.value.worded(Remedy.as_command_line)


@pytest.mark.parametrize(
    "settings",
    [{"population": 10**6}, {"generations": 10**6}, {"hidden_units": 0}, {"preset": "paper", "method": "boosting"}],
)
def test_settings_past_a_limit_are_refused(client, settings):
    assert client.post(TRAINING, json={"kind": "passengers", **settings}).status_code == 422


def test_the_experiments_are_one_command(command, tmp_path, monkeypatch):
    monkeypatch.setattr(bpnn, "_UPDATES", 100)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    done = command(
        "experiments", "--out", "found", "--seeds", 1, "--method", "bpnn", "--population", 4, "--generations", 1
    )
    assert "rbm-gasa-bpnn" in done
    assert [pl.read_csv(tmp_path / "found" / f"{name}.csv").height for name in ("comparison", "sweep")] == [5, 44]
    assert "rate 0.45" in (tmp_path / "found" / "plots.html").read_text(encoding="utf-8")


def test_the_report_has_the_apis_scores_and_features(client, db):
    rows, answer = reported(db), classify(client, passenger_ids=IDS)
    shared = answer["results"][0].keys() - {"reason", "reasons"}
    assert [{name: row[name] for name in shared} for row in rows] == [
        {name: row[name] for name in shared} for row in answer["results"]
    ]
    assert {(str(row["as_of"]), row["model_version"]) for row in rows} == {(answer["as_of"], 1)}
    assert client.get(f"/v1/passengers/{IDS[0]}").json()["features"].items() <= rows[0].items()
    assert {row["passenger_id"] for row in rows if row["list"] == "keep"} == set(listed(client, list="keep"))


def test_shards_give_what_one_process_does_and_nobody_sees_half_of_a_refresh(db, monkeypatch):
    alone = reported(db)

    def by_way_of_bytes(job, function, shards, *_):
        assert len(shards) > 3
        outputs = []
        for shard in shards:
            function(job, shard)  # a shard may run twice
            output = function(job, codec.decode(codec.encode(shard), type(shard)))
            outputs.append(codec.decode(codec.encode(output), pl.DataFrame))
            assert reported(db) == alone
        return outputs

    monkeypatch.setattr(scoring, "ROWS_PER_SHARD", 3000)
    monkeypatch.setattr(Job, "map", by_way_of_bytes)
    assert run_job(db, Scoring()).result["kept"]
    assert reported(db) == alone
    with db.read() as conn:
        assert conn.scalar(text("SELECT count(*) FROM passenger_scores")) == len(alone)


def test_kept_scores_serve_until_something_changes(db, client, command, monkeypatch):
    assert not is_due(db)
    with monkeypatch.context() as patched:
        patched.delattr(FeatureContext, "_combined")
        assert len(classify(client, passenger_ids=IDS)["results"]) == len(IDS)
        assert listed(client)
    store(db, pl.DataFrame({"passenger_id": "new", "departure_date": END, "fare": 1.0}))
    assert is_due(db)
    assert classify(client, passenger_ids=["new"])["results"][0]["segment"] == "low"
    command("prospects", "--out", "prospects.csv")
    assert "new" in {row["passenger_id"] for row in reported(db)}


def test_erasure_leaves_the_id_in_no_table_and_everybody_elses_scores_in_place(db, client):
    (gone,), before = listed(client, top=1), reported(db)
    own = TRIPS.filter(passenger_id=gone)
    client.post("/v1/campaigns", json={"name": "spring"}).raise_for_status()
    client.post("/v1/opt-outs", json={"passenger_ids": [gone]}).raise_for_status()
    with db.write() as conn:
        under_way = jobs.submit(conn, Scoring())

    assert client.delete(f"/v1/passengers/{gone}").json() == {"trips": own.height, "feature_rows": 0}
    with db.read() as conn:
        dump = repr([conn.execute(select(table)).all() for table in metadata.tables.values()])
        assert jobs.get(conn, under_way.id).status == "cancelled"
    assert "passenger erased" in dump
    assert gone not in dump
    assert not is_due(db)
    assert reported(db) == [row for row in before if row["passenger_id"] != gone]
    assert sum(row["passengers"] for row in client.get("/v1/segments").json()["results"]) == len(IDS) - 1

    store(db, own)
    assert classify(client, passenger_ids=[gone])["results"][0]["segment"] is None
    assert client.delete(f"/v1/passengers/{gone}").status_code == 404


def test_an_erasure_does_not_pass_outdated_scores_off_as_current(db, command):
    store(db, pl.DataFrame({"passenger_id": "new", "departure_date": END, "fare": 1.0}))
    assert "Erased the passenger" in command("erase", IDS[0])
    assert is_due(db)


def test_scores_from_data_that_changed_meanwhile_are_not_kept(db, monkeypatch):
    before, write_scores = reported(db), scoring.write_scores
    monkeypatch.setattr(scoring, "write_scores", lambda job, part: outdate(db) or write_scores(job, part))
    assert not run_job(db, Scoring()).result["kept"]
    assert reported(db) == before


def test_a_model_that_is_no_better_than_chance_flags_nobody_and_says_why(client, db):
    client.delete("/v1/trips", params={"departure_to": "2100-01-01"}).raise_for_status()
    days = [END - timedelta(back) for back in range(0, 300, 33)]
    fares = TRIPS["fare"].shuffle(0).head(len(days) * 600)
    store(
        db, pl.DataFrame({"passenger_id": IDS[:600] * len(days), "departure_date": sorted(days * 600), "fare": fares})
    )
    assert run_job(db, PassengerTraining(window_days=99, **QUICK)).model["active"]
    for options in ({}, {"top": 100}):
        answer = classify(client, passenger_ids=IDS, **options)
        assert not any(row["potential_high_value"] for row in answer["results"])
        assert "no better than chance" in answer["notes"][0]
        assert listed(client, **options) == listed(client, list="keep", **options) == []


def test_a_model_outlives_the_trips_that_it_learned_from(client, db):
    client.delete("/v1/trips", params={"departure_to": "2100-01-01"}).raise_for_status()
    assert run_job(db, Scoring()).result["passengers"] == 0
    row = {"passenger_id": "a", "days_since_last_trip": 12, "trips": 1, "spend": 500}
    assert classify(client, passengers=[row])["results"][0]["segment"] == "low"
    assert classify(client, passenger_ids=IDS[:1])["results"][0]["segment"] is None
    assert client.get("/v1/prospects").json()["total"] == 0
