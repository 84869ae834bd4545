"""Every store that a release has written opens whole, and its models still serve. `record.py` made the fixtures."""

import gzip
import json
from pathlib import Path

import polars as pl
import psycopg
import pytest
from sqlalchemy import make_url

from paxcast.entry.model_versions import service as model_versions
from paxcast.platform.registry.service import FORMAT_VERSION
from paxcast.platform.store.database import open_database
from tests.conftest import POSTGRES, admin_client, new_database

VERSIONS = sorted(int(folder.name.removeprefix("format-")) for folder in Path(__file__).parent.glob("format-*"))
every_format = pytest.mark.parametrize("version", VERSIONS)


def unpacked(version, name):
    return gzip.decompress((Path(__file__).with_name(f"format-{version}") / f"{name}.gz").read_bytes())


@pytest.fixture
def database_url(tmp_path):
    with new_database(tmp_path) as url:
        yield url


# What a model works out may improve with a release. All else in an answer was stored, or follows from it.
FORECAST_FIELDS = {
    *("forecast", "low", "high", "mean", "note", "active_version"),
    *("revenue_forecast", "revenue_low", "revenue_high", "revenue_mean"),
    *("load_factor", "sell_out_probability", "unconstrained_demand", "turned_away"),
}
SCORE_FIELDS = {
    *("probability", "lapse_probability", "expected_spend", "potential_high_value", "segment"),
    *("reasons", "reason", "scored_on", "threshold", "notes"),
}
ESTIMATED = {
    "/v1/forecasts": FORECAST_FIELDS,
    "/v1/forecasts/correlations": {"by_lead", "by_lag"},
    "/v1/passengers/classify": SCORE_FIELDS,
    "/v1/passengers/SIM00000002": SCORE_FIELDS,
    "/v1/admin/models/2/activate": {"id", "created_at", "quality", "format_version"},
    "/v1/prospects": {*SCORE_FIELDS, "total", "results"},
    "/v1/models": {"active"},
}
GROWING = {"/v1/models", "/v1/admin/audit-log"}  # newest first; a refit adds to them


def assert_holds(recorded, given, place, estimated):
    """`given` has all that was `recorded`, and perhaps more fields. Those that are `estimated` need only be there."""
    match recorded:
        case dict():
            assert recorded.keys() <= given.keys(), place
            for name in recorded.keys() - estimated:
                assert_holds(recorded[name], given[name], f"{place}.{name}", estimated)
        case list():
            for position, pair in enumerate(zip(recorded, given, strict=True)):
                assert_holds(*pair, f"{place}[{position}]", estimated)
        case float():
            assert given == pytest.approx(recorded, rel=1e-4), place
        case _:
            assert given == recorded, place


def assert_models_still_serve(route, recorded, given):
    """Forecasts stay within the intervals that were recorded, and passengers keep their value."""

    def value(score):
        return "low" if score["segment"] == "potential_high" else score["segment"], score["probability"] is None

    if route == "/v1/forecasts":
        for before, now in zip(recorded["results"], given["results"], strict=True):
            assert before["low"] <= now["forecast"] <= before["high"]
    elif route == "/v1/passengers/classify":
        assert list(map(value, given["results"])) == list(map(value, recorded["results"]))


def assert_same_answers(db, version):
    recorded = json.loads(unpacked(version, "answers.json"))
    with admin_client(db) as http:
        http.headers["Authorization"] = f"Bearer {recorded['key']}"
        for route, text in recorded["exports"].items():
            stored, exported = (pl.read_csv(csv.encode(), infer_schema=False) for csv in (text, http.get(route).text))
            assert exported.select(stored.columns).equals(stored)
        for method, url, body, answer in recorded["answers"]:
            route, given = url.partition("?")[0], http.request(method, url, json=body).raise_for_status().json()
            if route in GROWING:
                given["results"] = given["results"][-len(answer["results"]) :]
            assert_holds(answer, given, url, ESTIMATED.get(route, set()) | {"model_version"})
            assert_models_still_serve(route, answer, given)


def restore(version, database_url):
    if POSTGRES:
        with psycopg.connect(database_url) as conn:
            conn.execute(unpacked(version, "postgresql.sql"))
    else:
        Path(make_url(database_url).database).write_bytes(unpacked(version, "sqlite.db"))


@every_format
def test_a_stored_database_opens_whole(version, database_url):
    restore(version, database_url)
    with open_database(database_url) as db:
        list(model_versions.upgrade(db))
        assert_same_answers(db, version)


@every_format
def test_a_sqlite_store_is_copied_whole_and_only_into_an_empty_database(version, database_url, cli, tmp_path):
    (tmp_path / "old.db").write_bytes(unpacked(version, "sqlite.db"))
    cli("copy", "sqlite:///old.db")
    assert "already holds" in cli("copy", "sqlite:///old.db", fails=True).stderr
    assert ("Refitting" in cli("forecast", "--out", "forecasts.csv").stderr) == (version < FORMAT_VERSION)
    with open_database(database_url) as db:
        assert_same_answers(db, version)
    assert cli("keys", "create", "the next id is free").stdout.startswith("pax_")


def test_an_earlier_model_is_refitted_once_from_its_settings_and_stays_on_record(database_url):
    restore(1, database_url)
    with open_database(database_url) as db, admin_client(db) as http:
        assert "earlier Paxcast" in http.get("/v1/prospects").json()["detail"]
        assert list(model_versions.upgrade(db))[:2] == [
            "Refitting forecasts model 1, which an earlier release saved, from its own settings.",
            "Version 4 now serves in its place. Version 1 stays on record.",
        ]
        assert list(model_versions.upgrade(db)) == []
        assert http.post("/v1/admin/models/3/activate").json()["id"] == 5
        versions = {version["id"]: version for version in http.get("/v1/models").json()["results"]}
    assert {number: version["refit_of"] for number, version in versions.items() if version["active"]} == {4: 1, 5: 3}
    assert versions[5]["settings"].items() >= versions[3]["settings"].items()
    assert [versions[number]["format_version"] for number in sorted(versions)] == [1, 1, 1, *[FORMAT_VERSION] * 2]


def test_a_model_whose_data_is_gone_stops_serving_and_says_why(database_url):
    restore(1, database_url)
    with open_database(database_url) as db, admin_client(db) as http:
        http.delete("/v1/trips", params={"departure_from": "2000-01-01"}).raise_for_status()
        assert "no longer serves" in list(model_versions.upgrade(db))[-1]
        versions = http.get("/v1/models", params={"kind": "passengers"}).json()["results"]
    assert not any(version["active"] for version in versions)
    assert "could not be refitted" in versions[0]["held_back"]


def test_the_present_format_has_its_fixture():
    assert list(range(1, FORMAT_VERSION + 1)) == VERSIONS
