"""Imports over HTTP, as jobs and from the command line."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from paxcast.data import undo
from paxcast.entry.tables import metadata
from paxcast.files.imports.schemas import Kind, Options
from paxcast.files.imports.service import prepare
from paxcast_models.progress import silent
from tests.conftest import run_queued

SALES = "service,departure_date,days_before,cumulative_sales\n京沪,2024-03-13,1,980\n"
TRIPS = "passenger_id,name,departure_date,fare\nMEMBER-1,TEST/A,2024-03-13,10\nMEMBER-2,TEST/B,2024-03-13,MEMBER-2\n"


def everything_but_trips(db):
    with db.read() as conn:
        tables = [table for table in metadata.sorted_tables if not table.name.startswith("trip_")]
        return repr([conn.execute(select(table)).all() for table in tables])


def test_json_rows_a_raw_body_and_a_form_are_alike(client):
    row = {"service": "京沪", "departure_date": "2024-03-13", "days_before": 1, "cumulative_sales": 980}
    assert client.post("/v1/sales", json=[row]).json()["new"] == 1
    stated = {"content-type": "text/csv; charset=big5hkscs"}
    assert (
        client.post("/v1/sales", content=SALES.replace("京沪", "台北").encode("big5"), headers=stated).json()["new"]
        == 1
    )
    form = client.post("/v1/sales", files={"file": ("march.csv", SALES.encode("utf-16"))}).json()
    assert (form["unchanged"], form["source"]) == (1, "march.csv")
    assert [series["service"] for series in client.get("/v1/series").json()["results"]] == ["京沪", "台北"]
    assert [record["unchanged"] for record in client.get("/v1/imports").json()["results"]] == [1, 0, 0]


def test_options_come_in_the_query_the_form_or_a_profile(client, store):
    client.put("/v1/imports/profiles/north", json={"set": ["origin=A"]}).raise_for_status()
    client.post("/v1/sales", files={"file": SALES.encode()}, data={"dry_run": "true"}).raise_for_status()
    assert store.rows("sales", "origin") == []
    client.post("/v1/sales?profile=north&set=cabin=first", content=SALES).raise_for_status()
    assert store.rows("sales", "origin cabin") == ["A first"]
    assert client.get("/v1/imports/profiles").json()["results"][0]["name"] == "north"
    assert client.delete("/v1/imports/profiles/north").status_code == 204


@pytest.mark.parametrize(
    "request_parts",
    [
        {"params": {"dryrun": "true"}, "content": SALES},
        {"params": {"encoding": "rot13"}, "content": SALES},
        {"files": {"file": SALES.encode()}, "data": {"dryrun": "true"}},
        {"files": {"a": SALES.encode(), "b": SALES.encode()}},
        {"content": SALES, "headers": {"content-type": "multipart/form-data"}},
        {"json": [{"departure_date": "2024-03-13", "days_before": 1, "cumulative_sales": 1.7}]},
        {"json": [{}]},
        {},
    ],
)
def test_a_faulty_request_is_a_problem_document(client, store, request_parts):
    answer = client.post("/v1/sales", **request_parts)
    assert (answer.status_code, answer.headers["content-type"]) == (422, "application/problem+json")
    assert store.frame("sales").is_empty()


def test_records_and_logs_hold_no_passenger_data(client, db, caplog):
    with caplog.at_level(logging.INFO, "paxcast"):
        report = client.post("/v1/trips?skip_bad_rows=true", content=TRIPS).json()
    assert report["skipped"][0]["value"] == "MEMBER-2"
    assert client.get("/v1/imports").json()["results"][0]["skipped"][0]["row"] == 3
    kept = everything_but_trips(db) + repr([vars(record) for record in caplog.records])
    assert "MEMBER" not in kept
    assert "TEST/" not in kept


@pytest.mark.parametrize(("skip", "status", "stored"), [(True, "succeeded", ["MEMBER-1"]), (False, "failed", [])])
def test_a_job_takes_its_file_from_the_database_and_keeps_none_of_it(client, store, skip, status, stored):
    first, again = (client.post(f"/v1/trips?background=true&skip_bad_rows={skip}", content=TRIPS) for _ in range(2))
    assert (first.status_code, first.json()["id"]) == (202, again.json()["id"])
    run_queued(store.db)
    job = client.get(first.headers["location"]).json()
    assert (job["status"], store.rows("trips", "passenger_id")) == (status, stored)
    assert job["result"]["new"] == 1 if skip else "row 3, column fare" in job["reason"]
    assert "MEMBER" not in everything_but_trips(store.db)


def test_imports_apply_in_the_order_in_which_they_were_accepted(client, store):
    for sold in (1, 2, 1, 3):
        client.post("/v1/sales?background=true", content=SALES.replace("980", str(sold))).raise_for_status()
    store.load("sales", SALES)
    run_queued(store.db)
    assert store.rows("sales", "cumulative_sales") == ["980"]
    assert [record["changed"] for record in client.get("/v1/imports").json()["results"]] == [1, 1, 1, 1, 0]


def test_the_record_says_which_imports_were_undone(client, store):
    store.load("sales", SALES)
    store.load("trips", TRIPS, skip_bad_rows=True)
    undo.in_turn(store.db)
    assert [bool(record["undone_at"]) for record in client.get("/v1/imports").json()["results"]] == [True, False]


def test_a_cancelled_job_keeps_none_of_its_file(client, db):
    job = client.post("/v1/trips?background=true", content=TRIPS).json()
    client.post(f"/v1/admin/training-jobs/{job['id']}/cancel").raise_for_status()
    assert "MEMBER" not in everything_but_trips(db)


def test_concurrent_imports_lose_nothing(store):
    def load(writer):
        store.load("sales", f"service,departure_date,D-{writer}\nG7,2024-03-13,{writer}\nG9,2024-03-13,{writer}")
        store.load("trips", f"passenger_id,departure_date,fare\na,2024-03-1{writer},1\nb,2024-03-13,1")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(load, range(8)))
    assert store.rows("sales", "cumulative_sales") == list("76543210") * 2
    assert store.rows("trips", "passenger_id") == [*"a" * 8, "b"]


def test_readers_see_nothing_of_an_import_until_it_commits(store, tmp_path):
    (path := tmp_path / "sales.csv").write_bytes(SALES.encode())
    with path.open("rb") as file, store.db.write() as conn:
        assert prepare(store.db, Kind.SALES, file, Options(), "test", silent)(conn).new == 1
        assert store.frame("sales").is_empty()
    assert store.frame("sales").height == 1


def test_the_command_line(cli, tmp_path):
    (tmp_path / "in.csv").write_text(TRIPS, "utf-8")
    assert "row 3, column fare" in cli("import", "trips", "in.csv", fails=True).stderr
    done = cli("import", "trips", "in.csv", "--skip-bad-rows", "--set", "service=G7")
    assert "1 new trips" in done.stdout
    assert "fare <- fare" in done.stdout
    assert "Skipped row 3" in done.stdout
    cli("export", "trips", "--service", "g7", "--out", "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("MEMBER-1,,2024-03-13,,G7,")
    assert "Deleted 1 trips" in cli("delete", "trips", "--from", "2024-03-13").stdout
