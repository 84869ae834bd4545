"""Each test starts from a store of simulated passengers with a trained model and its kept scores."""

import pytest
from typer.testing import CliRunner

from paxcast.data.trips import service as trips
from paxcast.entry.cli import app
from paxcast.loyalty.schemas import PassengerTraining, Scoring
from paxcast.platform.store import revisions
from paxcast.platform.store.database import open_database
from paxcast_models.simulation import simulate_trips
from tests.conftest import new_database, run_job

TRIPS = simulate_trips(1500, seed=3)
QUICK = {"country": "CN", "population": 6, "generations": 2}
CLASSIFY = "/v1/passengers/classify"
IDS = TRIPS["passenger_id"].unique(maintain_order=True).to_list()


def store(db, frame):
    with db.write() as conn:
        trips.merge(conn, frame)


def classify(client, **body):
    answer = client.post(CLASSIFY, json=body)
    assert answer.status_code == 200, answer.text
    return answer.json()


def prospects(client, **query):
    return client.get("/v1/prospects", params={"limit": 1000} | query).raise_for_status().json()


def listed(client, **query):
    return [row["passenger_id"] for row in prospects(client, **query)["results"]]


def outdate(db):
    """Make the kept scores out of date, and change nothing else."""
    with db.write() as conn:
        revisions.bump(conn, "calendar")


@pytest.fixture
def command(database_url, tmp_path, monkeypatch):
    """Run `paxcast` in this process, in `tmp_path`, and give what it printed."""
    monkeypatch.setenv("PAXCAST_DATABASE_URL", database_url)
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output


@pytest.fixture(scope="session")
def passengers_url(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("passengers"), like=migrated_url) as url:
        with open_database(url) as db:
            store(db, TRIPS)
            assert run_job(db, PassengerTraining(**QUICK)).model["active"]
            assert run_job(db, Scoring()).result["kept"]
        yield url


@pytest.fixture
def database_url(passengers_url, tmp_path):
    with new_database(tmp_path, like=passengers_url) as url:
        yield url
