"""The three lists, campaigns and one passenger."""

import polars as pl
import pytest

from paxcast.data.trips import service as trips
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.store.database import open_database
from paxcast_models.simulation import simulate_trips
from tests.app.entry.console.reading import complaints, link, text
from tests.conftest import new_database, run_job

PAGE = "/console/passengers"


@pytest.fixture(scope="module")
def trained_url(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("trained"), like=migrated_url) as url:
        with open_database(url) as db:
            with db.write() as conn:
                trips.merge(conn, simulate_trips(1000).with_columns(passenger_id="<I X=/" + pl.col("passenger_id")))
            assert run_job(db, PassengerTraining(method="logistic")).status == "succeeded"
        yield url


@pytest.fixture
def database_url(trained_url, tmp_path):
    with new_database(tmp_path, like=trained_url) as url:
        yield url


def test_each_list_and_its_export_are_those_of_the_api(admin, client):
    segments = client.get("/v1/segments").json()
    for name in ("grow", "win_back", "keep"):
        query = {"list": name, "top": 4, "rank_by": "money"}
        listed, page = client.get("/v1/prospects", params=query).json()["results"], admin.get(PAGE, params=query)
        assert f"1. {listed[0]['passenger_id']} {listed[0]['probability']:.0%}" in text(page)
        assert f"The window is 365 days. {segments['high_value']} {segments['comparison']}" in text(page)
        exported = pl.read_csv(admin.press(page, "Export CSV").content)
        assert exported["passenger_id"].to_list() == [row["passenger_id"] for row in listed]


def test_filtering_and_exporting_keep_what_the_address_says_and_add_what_is_typed(admin):
    page = admin.get(PAGE, params={"campaign": "Spring", "as_of": "2025-06-30", "offset": 15})
    query = admin.press(page, "Filter", top=20).url.params
    assert (query["campaign"], query["as_of"], query["top"], "offset" in query) == ("Spring", "2025-06-30", "20", False)
    exported = pl.read_csv(admin.press(page, "Export CSV", top=20, control_share=0.25).content)
    assert (exported.height, (exported["group"] == "control").sum()) == (20, 5)


def test_a_campaign_keeps_the_list_that_was_shown(admin, client):
    page = admin.get(PAGE, params={"list": "keep", "top": 20})
    campaign = admin.press(page, "Start it with the 20 passengers", name="<i x=/Spring")
    assert client.get("/v1/campaigns").json()["results"][0]["list"] == "keep"
    assert all(words in text(campaign) for words in ("too early", "Contact 18", "Control 2", "20 members"))
    assert pl.read_csv(admin.press(campaign, "Export CSV").content).height == 20
    assert list(complaints(admin.press(page, "Start it", name="<i x=/Spring"))) == ["name"]
    assert "The list has changed" in text(admin.press(page, "Start it", name="Summer", expected=21), 409)


def test_a_passenger_is_found_in_any_case_and_opts_out(admin, client):
    page = admin.get(PAGE)
    best = client.get("/v1/prospects?list=grow").json()["results"][0]
    profile = admin.press(page, "Look up", id=best["passenger_id"].lower())
    assert text(profile) == text(admin.get(link(page, "/console/passenger?")))
    assert f"Trips {best['trips']} In the last 365 days" in text(profile)
    assert complaints(admin.press(page, "Look up", id="nobody")) == {"id": "No passenger has that id."}

    opted_out = admin.press(profile, "Opt out")
    assert best["passenger_id"] not in text(admin.get(PAGE))
    admin.press(opted_out, "Opt back in")
    assert best["passenger_id"] in text(admin.get(PAGE))
