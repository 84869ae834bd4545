"""Departures, overrides, accuracy and models: what the pages show, and what their forms do."""

import re

import polars as pl
import pytest

from paxcast.entry.job_kinds import KINDS
from paxcast.platform.jobs import waiting
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts import detail
from paxcast.revenue.forecasts.schemas import TrainForecasts
from tests.app.entry.console.reading import Forms, complaints, link, readouts, text
from tests.app.steady import changed, curves, day, leaving, store
from tests.conftest import new_database, run_job, run_queued

MARKUP = "<i x='\">北京南</i>"
DEPARTURE = f"/console/departure?series_id=1&departure_date={day(5)}"


@pytest.fixture(scope="module")
def trained_url(migrated_url, tmp_path_factory):
    """The one series has markup in its name."""
    with new_database(tmp_path_factory.mktemp("trained"), like=migrated_url) as url:
        with open_database(url) as db:
            store(db, changed(curves(MARKUP, capacity=400), leaving(5), pl.col("cumulative_sales") * 3 // 2))
            assert run_job(db, TrainForecasts()).status == "succeeded"
        yield url


@pytest.fixture
def database_url(trained_url, tmp_path):
    with new_database(tmp_path, like=trained_url) as url:
        yield url


def test_departures_are_filtered_sorted_and_exported_alike(admin):
    query = f"search=北京&departure_from={day(4)}&departure_to=&sort=sales_in_hand&descending=true&measure=load_factor"
    page = admin.get(f"/console/departures?{query}")
    assert "July 2025 Mon Tue Wed Thu Fri Sat Sun 1 50% 2 50%" in text(page)
    assert re.search(rf"17 departures .*? {re.escape(MARKUP)} Sat 5 Jul 2025 225 ", text(page))
    exported = pl.read_csv(admin.press(page, "Export CSV").content)
    assert (exported.height, *exported.select("service", "sales_in_hand").row(0)) == (17, MARKUP, 225)


def test_a_departure_is_overridden_and_the_override_withdrawn(admin, client):
    page = admin.press(admin.get(DEPARTURE), "Save override", override=333, reason=MARKUP)
    assert f"Override 333 {MARKUP}" in text(page)
    drawn = {lines[0]: lines[1:] for lines in readouts(page)}
    assert (drawn["5 days out"][0], drawn["0 days out"][0]) == ("Sold: 225", "Override: 333")
    assert f"{MARKUP} configured admin key In force 333" in text(admin.get("/console/accuracy"))
    assert "Withdrawn by configured admin key" in text(admin.press(page, "Withdraw"))
    assert client.get("/v1/forecasts/departure?" + DEPARTURE.partition("?")[2]).json()["forecast"]["override"] is None


def test_a_doubtful_override_is_questioned_beside_its_field(admin):
    page, typed = admin.get(DEPARTURE), {"override": 25_000, "reason": "A match"}
    asked = admin.press(page, "Save override", **typed)
    assert complaints(asked) == {"override": "25,000 is more than the 400 seats. Is that meant?"}
    assert "Override 25,000" in text(admin.press(page, "Save override", **typed, remedy="confirm=true"))


def test_faults_are_worded_for_an_analyst_field_by_field(admin):
    refused = admin.press(admin.get(DEPARTURE), "Save override", override=-1, reason=" ", expires_on="0025-07-01")
    expected = {
        "override": "The least that fits here is 0.",
        "reason": "Fill this in.",
        "expires_on": "The least that fits here is 1900-01-01.",
    }
    assert (refused.status_code, complaints(refused)) == (422, expected)


def test_a_failure_is_a_page_that_names_its_request(admin, monkeypatch):
    monkeypatch.setattr(detail, "explain", None)
    answer = admin.get(DEPARTURE)
    assert f"under request {answer.headers['x-request-id']}" in text(answer, 500)


def test_an_earlier_day_shows_its_own_overrides_and_cannot_change_the_present(admin, db):
    admin.press(admin.get(DEPARTURE), "Save override", override=301, reason="Then")
    store(db, curves(MARKUP, until=1).filter(seen=1))
    admin.press(admin.get(DEPARTURE), "Replace override", override=302, reason="Later")

    then = admin.get(f"{DEPARTURE}&as_of={day(0)}")
    assert "5 days to go as of Mon 30 Jun 2025" in text(then)
    assert "imported later are included" in text(then)
    assert ("Override 301" in text(then), "Later" in text(then)) == (True, False)
    assert [button["text"] for button in Forms(then).buttons] == ["Sign out"]
    assert text(admin.get(f"{DEPARTURE}&as_of={day(3)}")) == text(admin.get(DEPARTURE))


def test_a_backtest_is_chosen_drawn_tabled_and_exported(admin, db, client):
    chosen = {"departure_from": day(-6), "horizons": [3, 7], "methods": ["auto", "model-2"]}
    page = admin.get("/console/accuracy")
    assert complaints(admin.press(page, "Run a backtest", methods=[])) == {"methods": "Choose at least one."}
    assert "Waiting for a worker" in text(admin.press(page, "Run a backtest", **chosen))
    run_queued(db)
    page, scores = admin.get("/console/accuracy"), client.get("/v1/backtests").json()["results"][0]["by_lead"]
    wapes = {(score["method"], score["days_before"]): f"{score['wape']:.1%}" for score in scores}
    assert readouts(page)[1] == ["7", f"auto: {wapes['auto', 7]}", f"model-2: {wapes['model-2', 7]}"]
    assert re.search(rf"3 days out 7 days out .* model-2 \S+ {wapes['model-2', 3]} {wapes['model-2', 7]}", text(page))
    assert pl.read_csv(admin.press(page, "Export CSV").content).height == 7 * 2 * 2
    assert "trained on no such series" in text(admin.get("/console/accuracy?service=G9"))


def test_issued_forecasts_and_each_authors_overrides_are_scored(admin, db):
    admin.press(admin.get(DEPARTURE), "Save override", override=300, reason="A match")
    waiting.refresh(db, *KINDS.values())
    store(
        db, changed(curves(MARKUP, until=5), leaving(5), pl.col("cumulative_sales") * 3 // 2).filter(pl.col("seen") > 0)
    )
    waiting.refresh(db, *KINDS.values())
    page = admin.get("/console/accuracy")
    assert [line.partition(":")[0] for line in readouts(page)[0]] == ["30 Jun", "1 day out", "3 days out"]
    assert "Model’s WAPE configured admin key 1 1 0 0 0.0%" in text(page)
    assert "as of Mon 30 Jun 2025" in text(admin.get(link(page, "/console/departure?")))


def test_a_cancelled_departure_says_so(admin, client):
    client.post(
        "/v1/timetable", json=[{"service": MARKUP, "departure_date": str(day(5)), "status": "cancelled"}]
    ).raise_for_status()
    assert "Cancelled Sat 5 Jul 2025" in text(admin.get("/console/departures"))
    assert "as of Mon 30 Jun 2025 Cancelled" in text(admin.get(DEPARTURE))
    assert "Sat 5 Jul 2025 Cancelled" in text(admin.get("/console"))


def test_models_are_trained_cancelled_rolled_back_and_activated(admin, db, client):
    def active():
        return client.get("/readyz").json()["models"]["forecasts"]

    queued = admin.press(admin.get("/console/models"), "Train passengers", window_days=100)
    assert "No worker is running" in text(queued)
    assert "Cancelled" in text(admin.press(queued, "Cancel"))
    admin.press(queued, "Train forecasts")
    run_queued(db)
    trained = admin.get("/console/models")
    assert ("Saved as version 2. See the forecasts" in text(trained), active()) == (True, 2)
    rolled_back = admin.press(trained, "Roll back to version 1")
    assert (admin.press(trained, "Roll back").status_code, active()) == (409, 1)
    admin.press(rolled_back, "Activate")
    assert active() == 2


def test_a_reader_is_offered_no_form_but_signing_out(visitor, client):
    visitor.sign_in(client.post("/v1/admin/keys", json={"name": MARKUP}).json()["key"])
    for path in ("/console", DEPARTURE, "/console/accuracy", "/console/data", "/console/models"):
        page = visitor.get(path)
        assert MARKUP in text(page)
        assert re.findall(r'method="post" action="(.*?)"', page.text) == ["/console/sign-out"]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/console/nowhere", 404, "There is no such page."),
        ("/console/passenger?id=<i x=", 404, "No passenger has that id."),
        ("/console/departure?series_id=1&departure_date=2020-01-01", 404, "no departure on 2020-01-01"),
        ("/console/departures?departure_from=soon", 422, "be a date like 2025-06-30."),
        ("/console/departures?offset=9000&path=x&query=y", 200, "20 departures"),
    ],
)
def test_odd_addresses_get_readable_pages(admin, path, status, words):
    assert words in text(admin.get(path), status)
