"""Alerts and feeds over HTTP."""

from datetime import timedelta

import polars as pl

from paxcast.platform import clock
from paxcast.revenue.alerts import detection
from paxcast.revenue.alerts.schemas import FindAlerts
from tests.app.steady import AS_OF, changed, curves, leaving, store
from tests.conftest import run_job

SALES = pl.col("cumulative_sales")


def listed(client, **query):
    return client.get("/v1/alerts", params=query).json()


def test_alerts_say_why_and_are_ranked_by_seats(client, db):
    store(db, changed(changed(curves(), leaving(5), SALES * 3 // 5), leaving(11), SALES * 2))
    client.post("/v1/calendar/events", json={"name": "Fair", "first_day": "2025-07-11", "last_day": "2025-07-11"})
    answer = listed(client)
    assert (answer["as_of"], answer["by_kind"]) == (str(AS_OF), {"ahead": 1, "behind": 1})
    assert [
        (alert["service"], alert["departure_date"], alert["seats"], alert["why"]) for alert in answer["results"]
    ] == [
        ("G1", "2025-07-11", 90, "180 sold with 11 days to go; recent Fridays had 90 by now. In the calendar: Fair."),
        ("G1", "2025-07-05", 60, "90 sold with 5 days to go; recent Saturdays had 150 by now."),
    ]
    assert listed(client, kind="behind")["total"] == listed(client, departure_date="2025-07-05")["total"] == 1


def test_the_list_stays_short(client, db):
    frame = changed(curves("G1", "G2", "G3", "G4", "G5", "G6"), pl.col("departure_date") > AS_OF, SALES // 2)
    store(db, frame.filter((pl.col("service") == "G1") | (pl.col("seen") < 0)))
    stale = listed(client, kind="stale")["results"]
    assert [alert["why"] for alert in stale] == ["No snapshot has come since 29 June for G6; G5; G4 and 2 more series."]
    assert listed(client, series_id=1)["total"] == detection.PER_SERIES
    assert [list(listed(client, search=words)["by_kind"]) for words in ("g1", "g2", "x")] == [
        ["behind"],
        ["behind", "stale"],
        [],
    ]
    feeds = client.get("/v1/feeds").json()
    assert (feeds["series_reported"], feeds["series_on_sale"]) == (1, 6)


def test_an_acknowledged_alert_stays_away_until_it_doubles(client, db):
    store(db, changed(curves(), leaving(5), SALES * 3 // 2))
    path = f"/v1/alerts/{listed(client)['results'][0]['id']}/acknowledgement"
    assert client.put(path).json()["acknowledged_by"] == "configured admin key"
    assert (listed(client)["total"], listed(client, acknowledged=True)["total"]) == (0, 1)
    assert client.delete(path).status_code == 204
    assert listed(client)["total"] == 1

    client.put(path)
    store(db, changed(curves(until=1), leaving(5), SALES * 3 // 2))
    assert listed(client)["total"] == 0
    store(db, changed(curves(until=1), leaving(5), SALES * 2))
    assert [(alert["seats"], alert["acknowledged_by"]) for alert in listed(client)["results"]] == [(160, None)]


def test_an_unknown_alert_cannot_be_acknowledged(client):
    assert client.put("/v1/alerts/ahead-2025-07-05-1/acknowledgement").status_code == 404


def test_what_the_job_kept_gives_way_to_new_sales(client, db):
    store(db, changed(curves(), leaving(5), SALES * 2))
    assert run_job(db, FindAlerts()).result == {"alerts": 1}
    with db.read() as conn:
        assert not detection.JOB.is_due(conn)
    assert listed(client)["total"] == 1
    store(db, curves())
    assert listed(client)["total"] == 0
    with db.read() as conn:
        assert detection.JOB.is_due(conn)


def test_feeds_are_late_from_the_second_morning(client, db, monkeypatch):
    assert client.get("/v1/feeds").json()["sales"] == {"latest_day": None, "days_late": None}
    store(db, curves())
    for days_on, late in [(0, 0), (1, 0), (3, 2)]:
        monkeypatch.setattr(clock, "today", lambda days_on=days_on: AS_OF + timedelta(days_on))
        assert client.get("/v1/feeds").json()["sales"] == {"latest_day": str(AS_OF), "days_late": late}
