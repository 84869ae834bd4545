"""A small simulated network, stored and trained once."""

from datetime import date

import pytest

from paxcast.data.sales import service as sales
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import TrainForecasts
from paxcast_models.simulation import simulate_sales
from tests.conftest import new_database, run_job


@pytest.fixture(scope="package")
def network():
    """Two markets, of six series and of two, up to 2025-06-30."""
    return simulate_sales(8, 130, end=date(2025, 6, 30), lead=30, seed=3)


@pytest.fixture(scope="package")
def trained_url(migrated_url, tmp_path_factory, network):
    with new_database(tmp_path_factory.mktemp("trained"), like=migrated_url) as url:
        with open_database(url) as db:
            with db.write() as conn:
                sales.merge(conn, network)
            job = run_job(db, TrainForecasts())
            assert job.status == "succeeded", job.reason
        yield url


@pytest.fixture
def template_url(migrated_url):
    """Override this with `trained_url` in a module whose tests start from the network."""
    return migrated_url


@pytest.fixture
def database_url(template_url, tmp_path):
    with new_database(tmp_path, like=template_url) as url:
        yield url


@pytest.fixture
def empty(migrated_url, tmp_path):
    with new_database(tmp_path, like=migrated_url) as url, open_database(url) as db:
        yield db
