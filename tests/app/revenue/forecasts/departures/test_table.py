"""Searching, sorting and adding up departures over HTTP."""

import io

import polars as pl
import pytest

from tests.app.steady import curves, day, store


@pytest.fixture(autouse=True)
def sales(db):
    """G1 sells 200 of its 400 seats; the other sells 400, and states no capacity."""
    doubled = curves("Ｄ2 北京南 100%").with_columns(pl.col("cumulative_sales") * 2)
    store(db, pl.concat([curves(capacity=400), doubled]))


def table(client, **query):
    return client.get("/v1/departures", params=query).json()


@pytest.mark.parametrize(("search", "total"), [("g1", 20), ("北京 d2", 20), ("%", 20), ("_", 0), ("g1 北京", 0)])
def test_every_word_must_be_in_the_names(client, search, total):
    assert table(client, search=search)["total"] == total


def test_sorting_and_paging(client):
    first = table(client, sort="sales_in_hand", descending=True, limit=2, offset=1)
    assert (first["total"], [row["sales_in_hand"] for row in first["results"]]) == (40, [360, 340])
    for descending in (False, True):
        rows = table(client, sort="capacity", descending=descending)["results"]
        assert [row["capacity"] for row in rows] == [400] * 20 + [None] * 20


def test_an_earlier_day(client):
    answer = table(client, as_of=str(day(-10)), search="G1", departure_to=str(day(-9)))
    assert [(row["departure_date"], row["sales_in_hand"]) for row in answer["results"]] == [("2025-06-21", 190)]


def test_a_days_load_factor_counts_only_departures_with_a_capacity(client):
    tomorrow = client.get("/v1/departures/days").json()["results"][0]
    assert (tomorrow["departure_date"], tomorrow["departures"]) == ("2025-07-01", 2)
    assert (tomorrow["forecast"], tomorrow["load_factor"]) == pytest.approx((600, 0.5), rel=0.01)


def test_the_export_has_every_page_with_its_overrides(client):
    client.post("/v1/overrides", json={"service": "G1", "departure_date": str(day(3)), "override": 9, "reason": "=1+1"})
    exported = client.get("/v1/departures/export", params={"sort": "override", "departure_from": str(day(2))})
    rows = pl.read_csv(io.BytesIO(exported.content))
    assert (rows.height, *rows.select("override", "override_reason").row(0)) == (38, 9, "'=1+1")
