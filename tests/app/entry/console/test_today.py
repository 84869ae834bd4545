"""Today says only what is so."""

import polars as pl

from paxcast.revenue.forecasts.schemas import TrainForecasts
from tests.app.entry.console.reading import link, text
from tests.app.steady import changed, curves, day, leaving, store
from tests.conftest import run_job


def ahead(*services):
    return changed(curves(*services), leaving(5), pl.col("cumulative_sales") * 3 // 2)


def test_every_series_with_departures_missing_is_named_and_its_old_rows_are_marked(admin, db):
    services = [f"G{number}" for number in range(1, 16)]
    lost = pl.col("service").is_in(services[:5]) & (pl.col("seen") == 0) & ~leaving(3)
    store(db, curves(*services).remove(lost))
    run_job(db, TrainForecasts())
    today = admin.get("/console")
    assert "Arrived" not in text(today)
    assert all(f" {service} 18 " in text(today) for service in services[:5])
    assert "as of 29 Jun" in text(admin.get(link(today, "/console/departures?service=")))
    assert "as of 29 Jun" not in text(admin.get("/console/departures?service=G11"))


def test_an_acknowledged_alert_leaves_the_list_and_stays_on_its_departures_page(admin, db, client):
    store(db, ahead("<i x="))
    today = admin.get("/console")
    [alert] = client.get("/v1/alerts").json()["results"]
    assert f"<i x= Sat 5 Jul 2025 Far ahead {alert['seats']} {alert['why']}" in text(today)
    assert alert["why"] not in text(admin.press(today, "Acknowledge"))
    departure = admin.get(link(today, "/console/departure?"))
    assert f"{alert['why']} Seen by configured admin key" in text(departure)
    assert admin.press(departure, "Reopen").url == departure.url

    stale = admin.get("/console")
    colleague = client.post("/v1/admin/keys", json={"name": "Night desk", "role": "write"}).json()["key"]
    client.put(f"/v1/alerts/{alert['id']}/acknowledgement", headers={"Authorization": f"Bearer {colleague}"})
    assert "Night desk (key 1) acknowledged this already" in text(admin.press(stale, "Acknowledge"), 409)


def test_an_emptied_page_gives_way_to_the_one_before(admin, db):
    store(db, ahead("G1", "G2", "G3"))
    after = admin.press(admin.get("/console?limit=2&offset=2"), "Acknowledge")
    assert (text(after).split().count("Acknowledge"), "Nothing" in text(after)) == (2, False)


def test_a_stand_in_is_not_called_the_active_version(admin, db, client):
    store(db, curves())
    store(db, curves(until=1))
    run_job(db, TrainForecasts())
    client.post("/v1/undo").raise_for_status()
    assert "Forecast model A stand-in In place of version 1" in text(admin.get("/console"))
    assert "Chosen, not serving" in text(admin.get("/console/models"))
    assert "come from a stand-in" in text(admin.get(f"/console/departure?series_id=1&departure_date={day(5)}"))
