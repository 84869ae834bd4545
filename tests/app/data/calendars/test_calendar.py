from datetime import date

from paxcast.data.calendars import service


def test_the_calendar_follows_edits_from_http_and_the_command_line(client, cli, db):
    def load():
        with db.read() as conn:
            return service.load(conn)

    assert load().holidays([2024]) == {}
    client.put("/v1/calendar/country", json={"country": "cn"})
    fair = {"name": "广交会", "first_day": "2024-04-15", "last_day": "2024-04-16"}
    event = client.post("/v1/calendar/events", json=fair).json()
    cli("calendar", "add", "[strike]", "--from", "2024-03-01", "--exclude")

    assert load().holidays([2024])[date(2024, 4, 16)] == "广交会"
    assert "Spring Festival" in load().holidays([2024])[date(2024, 2, 10)]
    assert {date(2024, 2, 3), date(2024, 2, 4)} & load().weekend_days([2024]) == {date(2024, 2, 3)}
    assert load().excluded_days() == {date(2024, 3, 1)}
    assert "[strike]" in cli("calendar", "show").stdout

    assert client.delete(f"/v1/calendar/events/{event['id']}").status_code == 204
    assert date(2024, 4, 16) not in load().holidays([2024])


def test_a_subdivision_and_working_days_are_stored(client, db):
    assert client.put("/v1/calendar/country", json={"country": "gb-eng"}).json()["country"] == "GB-ENG"
    worked = {"name": "Stocktaking", "first_day": "2025-05-04", "last_day": "2025-05-05", "working": True}
    assert client.post("/v1/calendar/events", json=worked).json()["working"]
    with db.read() as conn:
        calendar = service.load(conn)
    assert calendar.holidays([2025])[date(2025, 4, 21)] == "Easter Monday"
    assert date(2025, 5, 4) not in calendar.weekend_days([2025])
    assert date(2025, 5, 5) not in calendar.holidays([2025])


def test_an_event_is_stored_once_and_its_id_is_never_given_to_another(client):
    fair = {"name": "Fair", "first_day": "2024-04-15", "last_day": "2024-04-16"}
    first = client.post("/v1/calendar/events", json=fair).json()["id"]
    assert client.post("/v1/calendar/events", json=fair).status_code == 409
    client.delete(f"/v1/calendar/events/{first}")
    client.post("/v1/calendar/events", json=fair | {"name": "Race"})
    assert client.delete(f"/v1/calendar/events/{first}").status_code == 404
    assert [event["name"] for event in client.get("/v1/calendar").json()["events"]] == ["Race"]


def test_faulty_entries_are_refused(client):
    assert "ISO 3166" in client.put("/v1/calendar/country", json={"country": "ZZ"}).json()["detail"]
    assert client.put("/v1/calendar/country", json={"country": "GB-XYZ"}).status_code == 422
    backwards = {"name": "x", "first_day": "2024-04-15", "last_day": "2024-04-14"}
    assert "on or after" in client.post("/v1/calendar/events", json=backwards).json()["detail"]
