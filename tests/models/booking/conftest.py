import pytest

from paxcast_models.simulation import simulate_sales
from tests.models.booking.making import TODAY, curves_of, fits


@pytest.fixture(scope="package")
def priced():
    """One simulated market of six series, with capacity, fares and revenue."""
    return simulate_sales(6, 200, lead=63, seed=5, country=None, fares=True)


@pytest.fixture(scope="package")
def market(priced):
    return priced.drop("fare", "cumulative_revenue")


@pytest.fixture(scope="package")
def fitted(market):
    return fits(curves_of(market), [TODAY])[TODAY]
