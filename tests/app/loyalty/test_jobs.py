"""Training, the scoring job and its shards, and erasure."""

import polars as pl
import pytest
from sqlalchemy import insert, select

from paxcast.entry.tables import metadata
from paxcast.loyalty import population, scoring
from paxcast.loyalty.schemas import PassengerTraining, Scoring
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.context import Job
from paxcast.platform.jobs.tables import job_shards
from paxcast.platform.registry.tables import model_versions
from paxcast.platform.store.database import open_database
from paxcast.platform.store.tables import derived_frames
from paxcast_models import codec
from paxcast_models.simulation.world import END
from tests.app.loyalty.conftest import IDS, QUICK, TRIPS, classify, store
from tests.conftest import admin_client, run_job, run_queued

TRAINING = "/v1/admin/training-jobs"


def is_due(db):
    with db.read() as conn:
        return scoring.is_due(conn)


def kept(db):
    with db.read() as conn:
        frame = conn.scalar(select(derived_frames.c.frame).filter_by(name=population.KEPT))
    return frame and codec.decode(frame, pl.DataFrame)


def test_the_same_data_and_seed_give_the_same_model_from_the_command_line(cli, db):
    done = cli("train", "passengers", *(word for name, value in QUICK.items() for word in (f"--{name}", value)))
    assert "It now serves" in done.stdout
    with db.read() as conn:
        first, second = conn.scalars(select(model_versions.c.model))
    assert first == second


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


def test_a_failed_training_says_what_to_do(cli):
    done = cli("train", "passengers", "--window-days", 900, fails=True)
    assert "needs 1800 days of trips, has 1095. Use a shorter window: --window-days 547" in done.stderr


@pytest.mark.parametrize(
    "settings",
    [{"population": 10**6}, {"generations": 10**6}, {"hidden_units": 0}, {"preset": "paper", "method": "boosting"}],
)
def test_settings_past_a_limit_are_refused(client, settings):
    assert client.post(TRAINING, json={"kind": "passengers", **settings}).status_code == 422


def test_the_experiments_are_one_command(cli, tmp_path):
    done = cli("experiments", "--out", "found", "--seeds", 1, "--method", "bpnn", "--population", 4, "--generations", 1)
    assert "rbm-gasa-bpnn" in done.stdout
    assert [pl.read_csv(tmp_path / "found" / f"{name}.csv").height for name in ("comparison", "sweep")] == [5, 44]
    assert "rate 0.45" in (tmp_path / "found" / "plots.html").read_text(encoding="utf-8")


def test_shards_give_what_one_process_does(db, monkeypatch):
    with db.read() as conn:
        alone = population.load(conn).table
    monkeypatch.setattr(scoring, "TRIPS_PER_SHARD", 3000)
    run_job(db, Scoring())
    assert kept(db).equals(alone)

    def by_way_of_bytes(job, function, shards, *_):
        assert len(shards) > 3
        sent = [codec.decode(codec.encode(shard), type(shard)) for shard in shards]
        return [codec.decode(codec.encode(function(job, shard)), pl.DataFrame) for shard in sent]

    monkeypatch.setattr(Job, "map", by_way_of_bytes)
    assert run_job(db, Scoring()).result["kept"]
    assert kept(db).equals(alone)


def test_kept_scores_serve_until_something_changes(db, client, monkeypatch):
    assert is_due(db)
    run_job(db, Scoring())
    assert not is_due(db)
    with monkeypatch.context() as patched:
        patched.delattr(population, "feature_batches")
        assert len(classify(client, passenger_ids=IDS)["results"]) == len(IDS)
    store(db, pl.DataFrame({"passenger_id": "new", "departure_date": END, "fare": 1.0}))
    assert is_due(db)
    assert classify(client, passenger_ids=["new"])["results"][0]["segment"] == "low"


def test_erasure_leaves_the_id_in_no_table(db, client):
    store(db, TRIPS.filter(passenger_id=IDS[0]).with_columns(passenger_id=pl.lit("ERASE-ME"), trip_id=pl.row_index()))
    run_job(db, PassengerTraining(method="logistic"))
    run_job(db, Scoring())
    assert classify(client, passenger_ids=["ERASE-ME"])["results"][0]["segment"]
    with db.write() as conn:
        shard = {"id": "s", "position": 0, "function": "", "attempts": 1, "input": b"", "output": b"ERASE-ME"}
        conn.execute(insert(job_shards).values(job_id=jobs.submit(conn, Scoring()).id, **shard))

    assert client.delete("/v1/passengers/ERASE-ME").json() == {"trips": TRIPS.filter(passenger_id=IDS[0]).height}
    assert kept(db) is None
    with db.read() as conn:
        dump = repr([conn.execute(select(table)).all() for table in metadata.tables.values()])
    assert "passenger erased" in dump
    assert "ERASE-ME" not in dump
    assert classify(client, passenger_ids=["ERASE-ME"])["results"][0]["segment"] is None
    assert client.delete("/v1/passengers/ERASE-ME").status_code == 404


def test_scores_worked_out_before_an_erasure_are_not_kept(db, cli):
    save = scoring.run(Job("under way", db), Scoring())
    cli("erase", IDS[0])
    with db.write() as conn:
        assert not save(conn)["kept"]
    assert kept(db) is None


def test_a_model_outlives_the_trips_that_it_learned_from(client, db):
    client.delete("/v1/trips", params={"departure_to": "2100-01-01"}).raise_for_status()
    assert run_job(db, Scoring()).result["passengers"] == 0
    row = {"passenger_id": "a", "days_since_last_trip": 12, "trips": 1, "spend": 500}
    assert classify(client, passengers=[row])["results"][0]["segment"] == "low"
    assert classify(client, passenger_ids=IDS[:1])["results"][0]["segment"] is None
    assert client.get("/v1/prospects").json()["total"] == 0
