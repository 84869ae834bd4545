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
    assert date(2024, 2, 4) in load().working_weekends([2024])
    assert load().excluded_days() == {date(2024, 3, 1)}
    assert "[strike]" in cli("calendar", "show").stdout

    assert client.delete(f"/v1/calendar/events/{event['id']}").status_code == 204
    assert date(2024, 4, 16) not in load().holidays([2024])


def test_faulty_entries_are_refused(client):
    assert "ISO 3166" in client.put("/v1/calendar/country", json={"country": "ZZ"}).json()["detail"]
    backwards = {"name": "x", "first_day": "2024-04-15", "last_day": "2024-04-14"}
    assert "on or after" in client.post("/v1/calendar/events", json=backwards).json()["detail"]
