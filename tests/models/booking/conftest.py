import pytest

from paxcast_models.simulation import simulate_sales


@pytest.fixture(scope="package")
def market():
    """One simulated market of six series, with capacity."""
    return simulate_sales(6, 200, lead=63, seed=5, country=None)
