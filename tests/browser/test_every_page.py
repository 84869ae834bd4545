"""Every page fits a phone and a laptop, passes axe's checks and works by keyboard."""

from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from paxcast.data.trips import service as trips
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import BacktestSettings
from paxcast_models.simulation import simulate_trips
from tests.app.entry.console.railway import SOON, store_and_train
from tests.conftest import new_database, run_job

WCAG_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}
TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture(scope="module")
def database_url(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("trained"), like=migrated_url) as url:
        with open_database(url) as db:
            store_and_train(db)
            with db.write() as conn:
                trips.merge(conn, simulate_trips(1000))
            backtest = BacktestSettings(service="SIM201", departure_from=SOON - timedelta(14), horizons=[1, 7])
            for settings in (PassengerTraining(method="logistic"), backtest):
                assert (job := run_job(db, settings)).status == "succeeded", job.reason
        yield url


def test_every_page_fits_and_passes_axe(page, client):
    series_id = client.get("/v1/forecasts", params={"service": "SIM201"}).json()["results"][0]["series_id"]
    client.post(
        "/v1/overrides", json={"series_id": series_id, "departure_date": str(SOON), "override": 9, "reason": "A"}
    )
    client.post("/v1/campaigns", json={"name": "Spring", "threshold": 0, "top": 40}).raise_for_status()
    paths = [
        *("", "/revenue", "/departures", "/accuracy", "/passengers", "/data", "/models", "/sign-in"),
        f"/departure?series_id={series_id}&departure_date={SOON}",
        f"/train?service=SIM202&departure_date={SOON}",
        "/campaign?name=Spring",
        "/passenger?id=sim00000001",
    ]
    for path in paths:
        page.set_viewport_size({"width": 1280, "height": 800})
        assert page.goto(f"/console{path}").ok, path
        assert (found := Axe().run(page, options=WCAG_AA)).violations_count == 0, (path, found.generate_report())
        for width in (1280, 1024, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert not page.evaluate(TOO_WIDE), (path, width)


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"The keyboard does not reach {target}.")


def follow(page, role, name):
    tab_to(page, page.get_by_role(role, name=name).first)
    page.keyboard.press("Enter")


def test_from_today_to_a_trains_limits_by_keyboard(page):
    follow(page, "link", "Departures")
    expect(page).to_have_title("Departures · Paxcast")
    tab_to(page, page.get_by_label("Service"))
    page.keyboard.type("SIM202")
    follow(page, "button", "Filter")
    page.wait_for_url("**/departures?service=SIM202")
    follow(page, "link", "Skip the calendar")
    follow(page, "link", "SIM202")
    expect(page.get_by_role("heading", name="Booking curve")).to_be_visible()
    follow(page, "link", "Legs and limits")
    expect(page.get_by_role("heading", name="Booking limits")).to_be_visible()
    with page.expect_download() as download:
        follow(page, "button", "Export CSV")
    assert "seats_available" in download.value.path().read_text(encoding="utf-8").partition("\n")[0]
