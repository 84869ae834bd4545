"""What was erased is in none of SQLite's files, nor in the temporary folder."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from sqlalchemy import make_url

from paxcast.platform.store.database import open_database
from tests.conftest import POSTGRES
from tests.trials.conftest import CSV, JOBS, finished, until

pytestmark = pytest.mark.skipif(bool(POSTGRES), reason="PostgreSQL's files are its operator's")

TRIPS = "passenger_id,departure_date,fare,remark\nZQ7734001,2025-06-01,500,Wilhelmina Quist\n"
KILLED_AFTER_THE_COMMIT = """
import os, sys
from paxcast.loyalty import profiles
from paxcast.platform.store import database, sqlite
sqlite.empty_log = lambda *_: os._exit(9)
with database.open_database(sys.argv[1]) as db:
    profiles.erase(db, "ZQ7734001")
"""


def files_with(text, url):
    store = Path(make_url(url).database)
    # In another process, since closing a file here would drop this one's locks on it.
    found = subprocess.run(["grep", "-l", text, *store.parent.glob(f"{store.name}*")], capture_output=True, text=True)
    return found.stdout.split()


def test_an_erased_id_and_an_uploads_other_columns_leave_no_trace(deployment):
    http = deployment.api("--worker").http
    upload = http.post("/v1/trips?background=true", content=TRIPS, headers=CSV).json()
    assert finished(http, upload["id"])["status"] == "succeeded"
    until(lambda: not files_with("Wilhelmina", deployment.url), seconds=30)
    until(lambda: all(job["finished_at"] for job in http.get(JOBS).json()["results"]))
    assert files_with("ZQ7734001", deployment.url)
    http.delete("/v1/passengers/ZQ7734001").raise_for_status()
    assert files_with("ZQ7734001", deployment.url) == []


def test_the_next_process_finishes_an_erasure_that_a_crash_cut_short(client, database_url):
    client.post("/v1/trips", content=TRIPS, headers=CSV).raise_for_status()
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER_THE_COMMIT, database_url]).returncode == 9
    assert files_with("ZQ7734001", database_url)
    with open_database(database_url):
        assert files_with("ZQ7734001", database_url) == []


def test_an_export_that_is_killed_leaves_nothing_in_the_temporary_folder(deployment, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    api = deployment.api(TMPDIR=str(scratch))
    seen = set()
    with ThreadPoolExecutor(1) as pool:
        export = pool.submit(api.http.get, "/v1/trips?format=xlsx")
        while not export.done():  # a kill at any moment would leave what is there at that moment
            with suppress(FileNotFoundError):
                seen |= {file for file in scratch.rglob("*") if file.is_file() and b"SIM0" in file.read_bytes()}
            time.sleep(0.005)
    assert (export.result().status_code, seen) == (200, set())
