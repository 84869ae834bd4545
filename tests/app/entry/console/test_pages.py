"""What the pages show, and what their forms do."""

import html
import json
import re

import polars as pl
import pytest

from paxcast.data.trips import service as trips
from paxcast.entry.console import charts
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import TrainForecasts
from paxcast_models.simulation import simulate_trips
from tests.app.steady import changed, curves, day, leaving, store
from tests.conftest import new_database, run_job, run_queued

MARKUP = "<i x='\">北京南</i>"
DEPARTURE = f"/console/departure?series_id=1&departure_date={day(5)}"


@pytest.fixture(scope="module")
def trained_url(migrated_url, tmp_path_factory):
    """One series and every passenger have markup in their names."""
    with new_database(tmp_path_factory.mktemp("trained"), like=migrated_url) as url:
        with open_database(url) as db:
            store(db, changed(curves(MARKUP, capacity=400), leaving(5), pl.col("cumulative_sales") * 3 // 2))
            with db.write() as conn:
                trips.merge(conn, simulate_trips(1000).with_columns(passenger_id=MARKUP + "/" + pl.col("passenger_id")))
            for settings in (TrainForecasts(), PassengerTraining(method="logistic")):
                assert run_job(db, settings).status == "succeeded"
        yield url


@pytest.fixture
def database_url(trained_url, tmp_path):
    with new_database(tmp_path, like=trained_url) as url:
        yield url


def text(answer, status=200):
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "text/html; charset=utf-8"
    assert "<i x=" not in answer.text
    return " ".join(html.unescape(re.sub(r"<.*?>", " ", answer.text, flags=re.DOTALL)).split())


def figures(answer):
    return [json.loads(figure) for figure in re.findall(r"data-figure='(.*?)'", answer.text)]


def link(answer, path):
    return html.unescape(re.search(rf'"({re.escape(path)}[^"]*)"', answer.text)[1])


def test_today_shows_an_alert_until_it_is_acknowledged(admin):
    today, why = admin.get("/console"), "225 sold with 5 days to go; recent Saturdays had 150 by now."
    assert f"75 Far ahead {MARKUP} Sat 5 Jul 2025 {why}" in text(today)
    assert why in text(admin.get(link(today, "/console/departure?")))
    assert why not in text(admin.submit(link(today, "/console/alerts/"), back="/console"))
    seen = admin.get("/console?acknowledged=true")
    assert f"{why} Seen by configured admin key" in text(seen)
    assert why in text(admin.submit(link(seen, "/console/alerts/")))


def test_departures_are_filtered_sorted_and_exported_alike(admin):
    query = f"search=北京&departure_from={day(4)}&departure_to=&sort=sales_in_hand&descending=true&measure=load_factor"
    page = admin.get(f"/console/departures?{query}")
    assert "July 2025 Mon Tue Wed Thu Fri Sat Sun 1 50% 2 50%" in text(page)
    assert re.search(rf"17 departures .*? {re.escape(MARKUP)} Sat 5 Jul 2025 225 ", text(page))
    exported = pl.read_csv(admin.get(link(page, "/console/departures/export")).content)
    assert (exported.height, *exported.select("service", "sales_in_hand").row(0)) == (17, MARKUP, 225)


def test_a_departure_is_overridden_and_the_override_withdrawn(admin, client):
    page = admin.submit("/console/overrides", series_id=1, departure_date=day(5), override=333, reason=MARKUP)
    assert f"Override 333 {MARKUP}" in text(page)
    drawn = {trace["name"]: trace["y"] for trace in figures(page)[0]["data"]}
    assert (drawn["Sold"][-1], drawn["Override"], drawn["Capacity"]) == (225, [333], [400, 400])
    assert f"{MARKUP} configured admin key In force 333" in text(admin.get("/console/accuracy"))
    assert "Withdrawn" in text(admin.submit(link(page, "/console/overrides/")))
    assert client.get("/v1/forecasts/departure?" + DEPARTURE.partition("?")[2]).json()["forecast"]["override"] is None


def test_an_earlier_day_can_be_looked_at_but_not_overridden(admin):
    table = admin.get(f"/console/departures?as_of={day(-10)}")
    page = text(admin.get(link(table, "/console/departure?")))
    assert "Departs Sat 21 Jun 2025 · 1 day to go as of Fri 20 Jun 2025" in page
    assert "Save override" not in page


def test_accuracy_draws_the_backtest_once_it_has_run(admin, db, client):
    assert len(figures(admin.get("/console/accuracy"))) == 2
    assert "Waiting for a worker" in text(admin.submit("/console/admin/backtests", departure_from=day(-6), horizons=3))
    run_queued(db)
    scores = client.get("/v1/backtests").json()["results"][0]["by_lead"]
    by_lead = figures(admin.get("/console/accuracy"))[0]["data"]
    assert {trace["name"]: trace["y"] for trace in by_lead} == {score["method"]: [score["wape"]] for score in scores}
    assert "trained on no such series" in text(admin.get("/console/accuracy?service=G9"))


def test_prospects_and_their_histories_are_those_of_the_api(admin, client):
    [best, *others] = client.get("/v1/prospects", params={"top": 4}).json()["results"]
    page = admin.get("/console/passengers?top=4&reason=")
    assert f"1 {best['passenger_id']} {best['probability']:.0%} {best['reasons'][0]}" in text(page)
    exported = pl.read_csv(admin.get(link(page, "/console/passengers/export")).content)
    assert exported["passenger_id"].to_list() == [row["passenger_id"] for row in (best, *others)]
    profile = text(admin.get(link(page, "/console/passenger?")))
    assert f"Passenger {best['passenger_id']}" in profile
    assert f"Trips {best['trips']} In the last 365 days" in profile


def test_a_preview_stores_nothing_and_an_import_does(admin, client):
    file = {"file": ("<i x=销售.csv", "Zug,日期,提前天数,已售\nG7,2025-07-03,3,12\n".encode("gb18030"))}
    options = {"kind": "sales", "map": "Zug=service\r\n\r\n", "set": "origin=A\r\ndestination=B", "sheet": ""}
    for fields, words, stored in [({"dry_run": "true"}, "Preview of", 0), ({}, "Imported", 1)]:
        outcome = text(admin.submit("/console/data", file, **options, **fields))
        assert f"{words} <i x=销售.csv. 1 row: 1 new" in outcome
        assert "service Zug" in outcome
        assert client.get("/v1/departures", params={"search": "G7 a b"}).json()["total"] == stored


def test_a_faulty_file_is_explained_in_the_words_of_the_form(admin):
    file = {"file": ("f.csv", b"departure_date,days_before,cumulative_sales\n2025-07-03,3,<i x=\n2025-07-03,4,1\n")}
    refusal = text(admin.submit("/console/data", file, kind="sales"), 422)
    assert "row 2, column cumulative_sales: “<i x=”" in refusal
    assert "tick “Skip faulty rows”" in refusal
    skipped = text(admin.submit("/console/data", file, kind="sales", skip_bad_rows="true"))
    assert "2 cumulative_sales <i x=" in skipped


def test_the_calendar_is_edited(admin, client):
    admin.submit("/console/calendar/country", country="cn")
    page = admin.submit("/console/calendar/events", name=MARKUP, first_day=day(3), last_day=day(4), excluded="true")
    assert f"{MARKUP} Thu 3 Jul 2025 Fri 4 Jul 2025 Left out of learning" in text(page)
    assert client.get("/v1/calendar").json()["country"] == "CN"
    admin.submit(link(page, "/console/calendar/events/"))
    admin.submit("/console/calendar/country", country="")
    assert client.get("/v1/calendar").json() == {"country": None, "events": []}


def test_models_are_trained_cancelled_rolled_back_and_activated(admin, db, client):
    def active():
        return client.get("/readyz").json()["models"]["forecasts"]

    waiting = admin.submit("/console/admin/train/passengers", window_days=100, as_of="")
    assert "No worker is running" in text(waiting)
    assert "Cancelled" in text(admin.submit(link(waiting, "/console/admin/jobs/")))
    admin.submit("/console/admin/train/forecasts")
    run_queued(db)
    assert ("Saved as version 3" in text(admin.get("/console/models")), active()) == (True, 3)
    page = admin.submit("/console/admin/models/forecasts/rollback")
    assert active() == 1
    admin.submit(re.search(r"/console/admin/models/\d+/activate", page.text)[0])
    assert active() == 3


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
        ("/console/passenger?id=<i x=", 404, "No trips are stored"),
        ("/console/departure?series_id=1&departure_date=2020-01-01", 404, "no departure on 2020-01-01"),
        ("/console/departures?departure_from=soon", 422, "departure_from: Input should be a valid date"),
        ("/console/departures?offset=9000&path=x&query=y", 200, "20–20 of 20"),
    ],
)
def test_odd_addresses_get_readable_pages(admin, path, status, words):
    assert words in text(admin.get(path), status)


def test_labels_in_charts_stay_text():
    assert charts.bars("<a href='x'>A & B</a>", [])["name"] == "&lt;a href='x'&gt;A &amp; B&lt;/a&gt;"
