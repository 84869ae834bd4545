"""Double clicks, stale tabs, refusals, an ended sign-in and a stopped server, in Chromium."""

import polars as pl
import pytest
from playwright.sync_api import expect

from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import TrainForecasts
from tests.app.steady import changed, curves, day, leaving, store
from tests.conftest import ADMIN_KEY, new_database, run_job

DEPARTURE = f"/console/departure?service=G1&departure_date={day(5)}"


@pytest.fixture(scope="module")
def trained_url(migrated_url, tmp_path_factory):
    """G1 and G11, each with one departure far ahead, and three versions of the model."""
    sales = changed(curves("G1", "G11", capacity=400), leaving(5), pl.col("cumulative_sales") * 3 // 2)
    with new_database(tmp_path_factory.mktemp("trained"), like=migrated_url) as url:
        with open_database(url) as db:
            store(db, sales)
            assert [run_job(db, TrainForecasts()).model["active"] for _ in range(3)] == [True] * 3
        yield url


@pytest.fixture
def database_url(trained_url, tmp_path):
    with new_database(tmp_path, like=trained_url) as url:
        yield url


def button(page, name):
    return page.get_by_role("button", name=name).first


def click_twice(page, target):
    """A double click whose second half comes after the page has answered the first."""
    box = target.bounding_box()
    target.click()
    expect(page.get_by_role("status")).not_to_be_empty()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("[aria-busy]")).to_have_count(0)


def type_override(page, figure, reason):
    page.goto(DEPARTURE)
    page.get_by_label("Final sales you expect").focus()
    page.keyboard.type(str(figure))
    page.keyboard.press("Tab")
    page.keyboard.type(reason)


def overrides(client):
    return [(made["override"], made["state"]) for made in client.get("/v1/overrides").json()["results"]]


def test_a_double_click_acts_once(page, client):
    page.goto("/console/models")
    click_twice(page, button(page, "Roll back to version 2"))
    assert client.get("/readyz").json()["models"]["forecasts"] == 2

    page.goto("/console")
    waiting = client.get("/v1/alerts").json()["total"]
    click_twice(page, button(page, "Acknowledge"))
    assert client.get("/v1/alerts").json()["total"] == waiting - 1 > 0

    page.goto("/console/data")
    for label, typed in [("New event", "Fair"), ("From", day(3)), ("To", day(4))]:
        page.get_by_label(label, exact=True).fill(str(typed))
    button(page, "Add event").dblclick()
    expect(page.get_by_role("status")).to_have_text("Event added.")
    assert len(client.get("/v1/calendar").json()["events"]) == 1


def test_a_stale_page_is_told_what_has_changed_and_changes_nothing(page, client):
    page.goto("/console/models")
    client.post("/v1/admin/models/forecasts/rollback").raise_for_status()
    button(page, "Roll back to version 2").click()
    expect(page.get_by_role("alert")).to_contain_text("Version 2 serves forecasts now, not version 3.")
    button(page, "Show how things stand now").click()
    expect(button(page, "Roll back to version 1")).to_be_visible()

    event = {"name": "Fair", "first_day": str(day(3)), "last_day": str(day(4))}
    fair = client.post("/v1/calendar/events", json=event).json()
    page.goto("/console/data")
    client.delete(f"/v1/calendar/events/{fair['id']}")
    client.post("/v1/calendar/events", json=event | {"name": "Strike"})
    button(page, "Remove: Fair").click()
    expect(page.get_by_role("alert")).to_be_focused()
    assert [event["name"] for event in client.get("/v1/calendar").json()["events"]] == ["Strike"]


def test_a_colleagues_override_and_a_doubtful_figure_are_each_asked_about(page, client):
    type_override(page, 25_000, "Cup final")
    client.post(
        "/v1/overrides", json={"service": "G1", "departure_date": str(day(5)), "override": 310, "reason": "Fog"}
    )
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has meanwhile overridden this departure with 310: Fog")
    button(page, "Replace that override").click()

    figure = page.get_by_label("Final sales you expect")
    expect(figure).to_have_accessible_description(
        "25,000 is more than the 400 seats. Is that meant? Save it all the same"
    )
    expect(figure).to_be_focused()
    expect(page.get_by_label("Reason")).to_have_value("Cup final")
    page.keyboard.press("Enter")  # asks again, and is no answer
    button(page, "Save it all the same").wait_for()
    assert overrides(client) == [(310, "in_force")]
    button(page, "Save it all the same").click()
    expect(page.get_by_role("status")).to_have_text("Override saved.")
    assert overrides(client) == [(25_000, "in_force"), (310, "replaced")]


def test_a_save_outlasts_an_ended_sign_in_and_a_stopped_server(page, window, site, client):
    type_override(page, 321, "Cup final")
    window.clear_cookies()
    page.keyboard.press("Enter")
    with window.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    opened.value.get_by_label("Your key").fill(ADMIN_KEY)
    opened.value.keyboard.press("Enter")
    expect(opened.value).to_have_title("Today · Paxcast")

    site.stop()
    button(page, "Save override").click()
    expect(page.get_by_role("alert")).to_contain_text("Paxcast did not answer")
    site.start()
    button(page, "Save override").click()
    expect(page.get_by_role("status")).to_have_text("Override saved.")
    assert overrides(client) == [(321, "in_force")]


def test_a_page_that_follows_a_job_says_when_it_has_lost_touch(page, site):
    page.goto("/console/models")
    button(page, "Train forecasts").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    site.stop()
    expect(page.get_by_text("the progress shown here is old")).to_be_visible()
    site.start()
    expect(page.get_by_text("the progress shown here is old")).to_be_hidden()


def test_an_export_follows_filters_that_are_only_typed_and_tells_g1_from_g11(page):
    page.goto("/console/departures")
    page.get_by_label("Service").select_option("G1")
    page.get_by_label("First departure").fill(str(day(19)))
    with page.expect_download() as download:
        button(page, "Export CSV").click()
    assert download.value.suggested_filename == "departures.csv"
    assert pl.read_csv(download.value.path())["service"].to_list() == ["G1", "G1"]


def test_a_files_options_do_not_outlive_it(page, client):
    def choose(name, header, service):
        rows = f"{header},departure_date,days_before,cumulative_sales\n{service},{day(3)},3,12\n".encode()
        page.get_by_label("File", exact=True).set_input_files({"name": name, "mimeType": "text/csv", "buffer": rows})
        button(page, "Preview").click()

    page.goto("/console/data")
    choose("first.csv", "Linie", "G7")
    page.get_by_label("Read Linie as").select_option(label="Train or flight number")
    page.get_by_text("More options").click()
    page.get_by_label("Values for every row").fill("cabin=first")
    expect(button(page, "Import")).to_be_hidden()
    button(page, "Preview again").click()
    expect(page.locator("#preview")).to_contain_text("G7 first")
    button(page, "Import").click()
    expect(page.locator("#imports")).to_contain_text("first.csv")

    choose("second.csv", "service", "G8")
    button(page, "Import").click()
    expect(page.locator("#imports")).to_contain_text("second.csv")
    stored = {(row["service"], row["cabin"]) for row in client.get("/v1/series").json()["results"]}
    assert stored == {("G1", ""), ("G11", ""), ("G7", "first"), ("G8", "")}

    page.on("dialog", lambda question: question.accept())
    button(page, "Undo").click()
    expect(page.get_by_role("status")).to_have_text("Undone.")
    assert "G8" not in client.get("/v1/series").text
