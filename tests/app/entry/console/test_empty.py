"""A store that lacks something says what to do next."""

import re
from html import unescape

import polars as pl
import pytest

from paxcast.revenue.forecasts.schemas import TrainForecasts
from tests.app.entry.console.reading import link, text
from tests.app.steady import AS_OF, curves, store
from tests.conftest import run_job

PAGES = ["/console", *(f"/console/{name}" for name in ("revenue", "departures", "accuracy", "passengers", "models"))]


@pytest.mark.parametrize("path", PAGES)
def test_every_page_leads_to_an_upload(admin, path):
    assert '<a href="/console/data">Upload' in admin.get(path).text


@pytest.mark.parametrize("names", [{}, {"origin": "A", "destination": "B"}])
def test_sales_that_name_no_service_lead_from_page_to_page(admin, db, names):
    store(db, curves(capacity=400).drop("service").with_columns(**{name: pl.lit(it) for name, it in names.items()}))
    run_job(db, TrainForecasts())
    departure = admin.get(link(admin.get("/console/departures"), "/console/departure?"))
    train = admin.get(link(departure, "/console/train"))
    assert "In hand 190" in text(train)
    for page in (departure, train):
        assert "20 departures" in text(admin.get(re.search('href="([^"]*)">Other dates', unescape(page.text))[1]))


def test_when_everything_has_left_an_earlier_day_is_offered(admin, client, db):
    store(db, curves().filter(pl.col("departure_date") <= AS_OF))
    run_job(db, TrainForecasts())
    assert "No departure is on sale" in admin.get("/console").text
    assert 'href="/console/departures?as_of=2025-05-31"' in admin.get("/console/departures").text

    client.delete("/v1/sales", params={"service": "G1"})
    assert [admin.get(path).status_code for path in PAGES] == [200] * len(PAGES)
