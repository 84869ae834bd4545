import os
import subprocess
import sys

import pytest

from tests.app import steady

ROWS = [
    {"service": service, "departure_date": day, "passenger_id": "a", "fare": 10, "D-0": 5}
    for service in ("G1", "")
    for day in ("2024-03-13", "2024-03-14")
]
FIELDS = {"sales": ("service", "departure_date", "D-0"), "trips": ("service", "departure_date", "passenger_id", "fare")}


@pytest.fixture(params=FIELDS)
def data(request, client):
    rows = [{field: row[field] for field in FIELDS[request.param]} for row in ROWS]
    client.post(f"/v1/{request.param}", json=rows).raise_for_status()
    return request.param


def test_a_filter_that_says_nothing_deletes_nothing(api, client, data):
    for query in (
        "",
        "dry_run=false",
        "service=",
        "service=%20",
        "cabin=&departure_from=2024-03-01",
        "service=G1&origin=",
        "service=&origin=&destination=&cabin=",
        "departure_from=",
        "departure_from=0",
        "departure_to=1728000000",
        "servce=G1&departure_from=2024-03-01",
    ):
        assert client.delete(f"/v1/{data}?{query}").status_code == 422, query
    assert client.get(f"/v1/{data}?service=").status_code == 422
    assert api.export(data).height == len(ROWS)


def test_a_series_that_is_named_in_full_may_have_empty_names(client, data):
    assert client.delete(f"/v1/{data}?service=G1&origin=&destination=&cabin=").json()["deleted"] == 2


def test_a_dry_run_says_what_would_go(api, client, data):
    query = {"departure_from": "2024-03-14", "departure_to": "2024-03-14"}
    foreseen = client.delete(f"/v1/{data}", params=query | {"dry_run": True}).json()
    assert foreseen == {"deleted": 2, "first_date": "2024-03-14", "last_date": "2024-03-14", "dry_run": True}
    assert api.export(data).height == len(ROWS)
    assert client.delete(f"/v1/{data}", params=query).json() == foreseen | {"dry_run": False}
    assert api.rows(data, "departure_date") == ["2024-03-13"] * 2


@pytest.mark.parametrize("path", ["trips?fare_class=Y", "timetable?origin=A", "features?service=G1", "features"])
def test_a_filter_that_the_data_lacks_is_not_passed_over(client, path):
    assert client.delete(f"/v1/{path}").status_code == 422


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("data", ["trips"], indirect=True)
def test_the_command_refuses_an_unset_variable_and_asks_a_terminal(api, cli, database_url, data):
    assert "service is empty" in cli("delete", data, "--service", "", fails=True).stderr
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    command = [sys.executable, "-m", "paxcast", "delete", data, "--service", "G1"]
    env = os.environ | {"PAXCAST_DATABASE_URL": database_url}
    done = subprocess.run(command, env=env, stdin=terminal, stdout=terminal, stderr=terminal, timeout=300)
    os.close(terminal)
    with os.fdopen(keyboard, "rb", buffering=0) as screen:
        assert b"This would delete 2 trips" in screen.read(4096)
    assert (done.returncode, api.export(data).height) == (1, len(ROWS))


@pytest.mark.parametrize("way_back", ["import", "undo"])
def test_overrides_outlast_a_deletion(api, client, way_back):
    sales, departure = steady.curves().drop("seen", "capacity"), {"service": "G1", "departure_date": str(steady.day(5))}
    api.load("sales", sales)
    client.post("/v1/overrides", json=departure | {"override": 180, "reason": "a strike"}).raise_for_status()
    client.delete("/v1/sales?service=G1").raise_for_status()
    assert client.get("/v1/series").json()["results"] == []
    api.load("sales", sales) if way_back == "import" else api.undo()
    assert client.get("/v1/forecasts", params=departure).json()["results"][0]["override"] == 180
