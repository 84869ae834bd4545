"""Alerts and feeds over HTTP."""

from datetime import timedelta

import polars as pl

from paxcast.platform import clock
from paxcast.revenue.alerts import detection, service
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
    assert listed(client, series_id=1)["total"] == service.PER_SERIES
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
    assert run_job(db, FindAlerts()).result["changed"] == 1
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


def acknowledge_first(client, **query):
    return client.put(f"/v1/alerts/{listed(client, **query)['results'][0]['id']}/acknowledgement").json()


def test_a_seen_jump_does_not_return_as_pace_or_hide_the_next_jump(client, db):
    def with_group(until, leaves_on=None):
        booked = leaving(10) & (pl.col("seen") >= 0) & (pl.col("seen") < (leaves_on or 99))
        return changed(curves(until=until), booked, SALES + 60)

    store(db, with_group(0))
    assert acknowledge_first(client)["kind"] == "jump"
    store(db, with_group(1))
    assert listed(client)["total"] == 0
    assert list(listed(client, acknowledged=True)["by_kind"]) == ["ahead"]
    store(db, with_group(2, leaves_on=2))
    assert [(alert["kind"], alert["seats"], alert["acknowledged_by"]) for alert in listed(client)["results"]] == [
        ("jump", 60, None)
    ]


def test_a_series_fourth_alert_appears_once_one_is_seen(client, db):
    store(db, changed(curves(), pl.any_horizontal(leaving(offset) for offset in (2, 3, 4, 5)), SALES // 2))
    assert [alert["seats"] for alert in listed(client)["results"]] == [90, 85, 80]
    assert listed(client, departure_date="2025-07-05")["total"] == 1
    acknowledge_first(client)
    assert [alert["seats"] for alert in listed(client)["results"]] == [85, 80, 75]


def test_whoever_saw_an_alert_first_stays_on_it(client, db):
    store(db, changed(curves(), leaving(5), SALES * 2))
    first = acknowledge_first(client)
    key = client.post("/v1/admin/keys", json={"name": "colleague", "role": "write"}).json()["key"]
    again = client.put(f"/v1/alerts/{first['id']}/acknowledgement", headers={"Authorization": f"Bearer {key}"})
    assert again.json() == first


def test_oversold_comes_first_and_then_money(client, db):
    frame = changed(curves("G1", "G2", "G3", capacity=900), leaving(5) & (pl.col("service") != "G3"), SALES // 2)
    small = pl.when(leaving(1) & (pl.col("service") == "G3")).then(185).otherwise("capacity")
    store(db, frame.with_columns(capacity=small, fare=pl.col("service").replace_strict({"G1": 10, "G2": 90, "G3": 1})))
    assert [(alert["kind"], alert["service"], alert["revenue"]) for alert in listed(client)["results"]] == [
        ("oversold", "G3", 5),
        ("behind", "G2", 75 * 90),
        ("behind", "G1", 75 * 10),
    ]
    assert listed(client, service="g2")["total"] == 1
    assert client.get("/v1/alerts", params={"service": "G22"}).status_code == 404


def test_departures_that_stop_are_alerted_once_for_a_train(client, db):
    train = pl.concat(curves().with_columns(cabin=pl.lit(cabin)) for cabin in ("first", "second"))
    emptied = changed(train, leaving(5) & (pl.col("seen") > -3), 0)
    store(db, emptied.filter(~(leaving(8) & (pl.col("seen") > -5))))
    assert [(one["kind"], one["cabin"], one["departure_date"], one["seats"]) for one in listed(client)["results"]] == [
        ("cancelled", "", "2025-07-05", 400),
        ("vanished", "", "2025-07-08", 400),
    ]


def test_a_snapshot_that_is_nearly_all_missing_has_not_arrived(client, db):
    store(db, curves("G1", "G2").filter((pl.col("service") == "G1") | (pl.col("seen") < 0) | leaving(1)))
    feeds = client.get("/v1/feeds").json()
    assert (feeds["series_reported"], feeds["departures_on_sale"] - feeds["departures_reported"]) == (1, 18)
    assert [(gap["service"], gap["on_sale"], gap["missing"]) for gap in feeds["gaps"]] == [("G2", 19, 18)]


def test_the_command_line_and_the_metrics_show_the_same_alerts(client, db, cli, tmp_path):
    store(db, changed(curves(), leaving(5) | leaving(6), SALES * 2))
    assert 'paxcast_open_alerts{kind="ahead"} 2.0' in client.get("/metrics").text
    first, second = listed(client)["results"]
    cli("alerts", "--acknowledge", first["id"], "--out", "alerts.csv")
    assert pl.read_csv(tmp_path / "alerts.csv").select("id", "why").rows() == [(second["id"], second["why"])]
