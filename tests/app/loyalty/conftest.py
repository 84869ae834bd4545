"""Each test starts from a store of simulated passengers with a trained model."""

import pytest

from paxcast.data.trips import service as trips
from paxcast.loyalty.schemas import PassengerTraining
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


@pytest.fixture(scope="session")
def passengers_url(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("passengers"), like=migrated_url) as url:
        with open_database(url) as db:
            store(db, TRIPS)
            assert run_job(db, PassengerTraining(**QUICK)).model["active"]
        yield url


@pytest.fixture
def database_url(passengers_url, tmp_path):
    with new_database(tmp_path, like=passengers_url) as url:
        yield url
