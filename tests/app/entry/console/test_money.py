"""Revenue, a train, and Today's ranking, on simulated trains with stops and fares."""

import polars as pl
import pytest

from paxcast.platform.store.database import open_database
from tests.app.entry.console.railway import store_and_train
from tests.app.entry.console.reading import link, readouts, text
from tests.conftest import new_database


@pytest.fixture(scope="module")
def database_url(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("trains"), like=migrated_url) as url:
        with open_database(url) as db:
            store_and_train(db)
        yield url


def test_revenue_shows_and_exports_the_totals_of_whole_months(admin, client):
    page = admin.get("/console/revenue?service=SIM201")
    exported = pl.read_csv(admin.press(page, "Export CSV").content)
    asked = {"service": "SIM201", "departure_from": "2025-03-01", "departure_to": "2025-08-31"}
    months = client.get("/v1/forecasts/totals", params=asked | {"by": "month", "include_departed": True}).json()
    for month, readout in zip(months["results"], readouts(page), strict=True):
        assert f"Forecast: {month['revenue_forecast']:,.0f}" in readout
        by_market = exported.filter(month=month["month"])["revenue_forecast"]
        assert by_market.sum() == pytest.approx(month["revenue_forecast"], abs=0.1)
        assert all(f"{figure:,.0f}" in text(page) for figure in by_market)
    tickets = readouts(admin.get("/console/revenue?service=SIM201&measure=tickets"))
    assert f"Forecast: {months['results'][-1]['forecast']:,.0f}" in tickets[-1]


def test_today_leads_to_the_train_whose_limits_are_worth_most(admin, client):
    today = admin.get("/console")
    train = admin.get(link(today, "/console/train"))
    limits = client.get("/v1/booking-limits", params=train.url.params).json()["results"]
    most = pl.read_csv(client.get("/v1/booking-limits/export").content)["expected_gain"].max()
    assert f"{most:,.0f}" in text(today)
    assert f"should earn {most:,.0f} more" in text(train)
    assert all(row["reason"] in text(train) for row in limits)
    for leg in client.get("/v1/legs", params=train.url.params).json()["results"]:
        assert f"{leg['origin']} In hand {leg['sales_in_hand']:,} Forecast {leg['forecast']:,.0f}" in text(train)
    exported = pl.read_csv(admin.press(train, "Export CSV").content)
    assert exported["seats_available"].to_list() == [row["seats_available"] for row in limits]
    assert "seats_left" in pl.read_csv(admin.press(train, "Export bid prices").content).columns
