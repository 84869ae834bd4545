"""A PostgreSQL that somebody else has set up, for other programs too."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from paxcast.platform.store.database import open_database
from tests.conftest import admin_client, copy_store
from tests.trials.conftest import JOBS, Deployment, finished, until, usual_reads

ODD_DEFAULTS = {
    "DateStyle": "German",
    "TimeZone": "Pacific/Kiritimati",
    "default_transaction_isolation": "serializable",
    "extra_float_digits": "-12",
    "bytea_output": "escape",
    "client_encoding": "LATIN1",
    "standard_conforming_strings": "off",
    "array_nulls": "off",
}


@pytest.fixture(scope="module", autouse=True)
def _shared(server):
    """Two roles own a schema each and may do nothing else. A third owns nothing."""
    server.execute(
        "CREATE DATABASE shared LOCALE_PROVIDER icu ICU_LOCALE 'de' TEMPLATE template0",
        "REVOKE ALL ON DATABASE shared FROM PUBLIC",
        *(f"CREATE ROLE {role} LOGIN" for role in ("north", "south", "guest")),
        "GRANT CONNECT ON DATABASE shared TO north, south, guest",
        *(f"ALTER DATABASE shared SET {name} = '{value}'" for name, value in ODD_DEFAULTS.items()),
    )
    server.execute(
        "CREATE SCHEMA AUTHORIZATION north",
        "CREATE SCHEMA AUTHORIZATION south",
        "CREATE TABLE jobs (title text)",
        "SET ROLE south",
        "CREATE TABLE alembic_version AS SELECT 'f3a9c1' AS version_num",
        database="shared",
    )


def answers(http):
    reads = [*usual_reads(http), *(lambda route=route: http.get(route) for route in ("/v1/models", "/v1/alerts"))]
    return [read().raise_for_status().json() for read in reads], http.get("/v1/sales").text


def test_two_stores_work_side_by_side_and_one_behind_pgbouncer(server, trained_url, db, tmp_path):
    with admin_client(db) as usual, ExitStack() as stack:
        expected = answers(usual)
        pooled = server.url("shared", "north", port=stack.enter_context(server.pgbouncer("north")))
        copy_store(trained_url, pooled)
        copy_store(trained_url, server.url("shared", "south"))
        deployment = Deployment(pooled, tmp_path, stack)
        north = deployment.api("--worker").http
        south = deployment.api("--worker", PAXCAST_DATABASE_URL=server.url("", "south"), PGDATABASE="shared").http

        for http, service in ((north, "北京"), (south, "Zürich\\")):
            until(lambda http=http: http.get("/readyz").json()["workers"] == 1)
            assert answers(http) == expected
            row = {"service": service, "departure_date": "2025-03-04", "cumulative_sales": 1}
            requests = [
                lambda http=http, rows=[row | {"days_before": day}]: http.post("/v1/sales", json=rows)
                for day in range(8)
            ]
            with ThreadPoolExecutor(8) as pool:
                statuses = pool.map(lambda request: request().status_code, requests + usual_reads(http) * 20)
            assert set(statuses) == {200}
            assert http.get("/v1/sales", params={"service": service}).text.count("2025-03-04") == 8

        row["days_before"] = 9
        queued = [(http, http.post("/v1/sales?background=true", json=[row])) for http in (north, south)]
        assert [finished(http, job.json()["id"])["status"] for http, job in queued] == ["succeeded"] * 2
        for http in (north, south):
            until(lambda http=http: all(job["status"] == "succeeded" for job in http.get(JOBS).json()["results"]))
        assert not any(process.events("supervision failed") for process in deployment.processes)

    with psycopg.connect(server.url("shared")) as conn:
        assert conn.execute("SELECT version_num FROM south.alembic_version").fetchall() == [("f3a9c1",)]
        queues = conn.execute("SELECT schemaname FROM pg_tables WHERE tablename = 'workflow_status' ORDER BY 1")
        assert queues.fetchall() == [("north",), ("south",)]


def refusal(tmp_path, url, *command):
    with ExitStack() as stack:
        process = Deployment(url, tmp_path, stack).start(*command)
        assert process.wait(120) == 1
    assert "Traceback" not in process.log.read_text()
    return process.log.read_text()


@pytest.mark.parametrize(("role", "cause"), [("guest", "denies"), ("paxcast", "Another program has a table")])
def test_a_role_with_no_room_of_its_own_is_refused_with_the_remedy(server, tmp_path, role, cause):
    said = refusal(tmp_path, server.url("shared", role), "migrate")
    assert cause in said
    assert "CREATE SCHEMA AUTHORIZATION" in said


def test_an_encoding_that_cannot_hold_every_name_is_refused(server, tmp_path):
    server.execute("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    assert "ENCODING 'UTF8'" in refusal(tmp_path, server.url("latin"), "migrate")


def test_a_server_whose_worker_cannot_start_stops_and_says_why(server, tmp_path):
    server.execute("CREATE DATABASE crowded")
    server.execute("CREATE TABLE notifications (message text)", database="crowded")
    assert "Another program has a table" in refusal(tmp_path, server.url("crowded"), "serve", "--port", "0")
    with open_database(server.url("crowded")) as db, admin_client(db) as http:
        assert http.get("/readyz").json()["workers"] == 0
