"""An analyst's first morning, in Chromium, against `paxcast serve` and its worker."""

import polars as pl
import pytest
from playwright.sync_api import expect

from benchmarks.harness import KEY, serving
from paxcast.files.exports.files import write
from paxcast_models.simulation import simulate_sales, simulate_trips

TRAINING = 120_000  # milliseconds
STATION = "北京南<b>"


@pytest.fixture
def api(database_url):
    with serving(database_url) as client:
        yield client


@pytest.fixture
def origin(api):
    return str(api.base_url).rstrip("/")


def go_to(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
    expect(page).to_have_title(f"{name} · Paxcast")


def upload(page, kind, frame, path):
    write(frame, path)
    page.get_by_label("File", exact=True).set_input_files(path)
    page.get_by_label("It holds").select_option(kind)
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text(f"Preview of {path.name}. {frame.height:,} rows")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#imports")).to_contain_text(path.name)


def test_from_an_empty_database_to_an_override_and_a_list_of_prospects(window, api, tmp_path):
    page = window.new_page()
    page.goto("/")
    expect(page.get_by_label("Your key")).to_be_focused()
    page.keyboard.type(KEY)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Upload a file").click()
    upload(page, "sales", simulate_sales(2, 100, lead=28).with_columns(origin=pl.lit(STATION)), tmp_path / "销售.csv")
    upload(page, "trips", simulate_trips(1000), tmp_path / "trips.csv")

    go_to(page, "Models")
    page.get_by_role("button", name="Train forecasts").click()
    expect(page.get_by_text("Saved as version 1")).to_be_visible(timeout=TRAINING)  # without a reload
    page.get_by_label("Method").select_option("logistic")
    page.get_by_role("button", name="Train passengers").click()
    expect(page.get_by_text("Saved as version 2")).to_be_visible(timeout=TRAINING)

    page.get_by_role("link", name="See the forecasts").click()
    page.locator(".month a").nth(2).click()
    expect(page.get_by_role("heading", name="2 departures")).to_be_visible()
    page.get_by_role("link", name=STATION).first.click()
    expect(page.get_by_label("Final sales you expect")).to_be_visible()
    figure = int(page.locator(".tile.info strong").inner_text()) + 1  # near the forecast, so that nothing is asked
    page.get_by_label("Final sales you expect").focus()
    for typed, key in [(str(figure), "Tab"), ("Cup final", "Enter")]:
        page.keyboard.type(typed)
        page.keyboard.press(key)
    expect(page.get_by_text("In force", exact=True)).to_be_visible()
    expect(page.locator(".legend")).to_contain_text("Override")
    served = [row for row in api.get("/v1/forecasts").json()["results"] if row["override"]]
    assert [(row["origin"], row["override"], row["override_reason"]) for row in served] == [
        (STATION, figure, "Cup final")
    ]

    page.locator(".probe").last.hover()
    expect(page.locator(".readout")).to_contain_text(f"Override: {figure}")

    go_to(page, "Passengers")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    exported, listed = pl.read_csv(download.value.path()), api.get("/v1/prospects?list=grow").json()
    assert (exported.height, exported["passenger_id"][0]) == (listed["total"], listed["results"][0]["passenger_id"])
    page.get_by_role("link", name=exported["passenger_id"][0]).click()
    expect(page.get_by_role("img", name="Spend in each month")).to_be_visible()

    go_to(page, "Today")
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_title("Sign in · Paxcast")
