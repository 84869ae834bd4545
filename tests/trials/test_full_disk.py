"""A disk that fills up: a small tmpfs, which only root can mount."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from paxcast.platform.store.database import open_database
from paxcast_models.simulation import simulate_trips
from tests.conftest import POSTGRES, admin_client, copy_store
from tests.trials.conftest import CSV, Deployment, until, usual_reads


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], capture_output=True).returncode:
            pytest.skip("cannot mount a tmpfs")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, but=0):
    """Leave `but` bytes free, and return the file that takes the rest."""
    ballast = disk / "ballast"
    with suppress(OSError):
        ballast.write_bytes(bytes(shutil.disk_usage(disk).free - but))
    return ballast


def test_a_backup_is_whole_or_absent(trained_url, deployment, disk, tmp_path, client):
    def back_up(folder):
        process = deployment.start("copy", trained_url, PAXCAST_DATABASE_URL=f"sqlite:///{folder}/backup.db")
        return process.wait(120), process.log.read_text()

    copy_store(trained_url, f"sqlite:///{tmp_path}/sample.db")
    size = (tmp_path / "sample.db").stat().st_size
    ballast = fill(disk, but=size // 2)
    status, said = back_up(disk)
    assert (status, "disk is full" in said, list(disk.iterdir())) == (1, True, [ballast]), said

    os.truncate(ballast, ballast.stat().st_size - size * 3 // 4)  # room for the file, but not for a log of it too
    (disk / "backup.db-wal").touch()  # of an earlier backup, deleted without it
    assert back_up(disk)[0] == 0
    assert {file.name for file in disk.iterdir()} == {"ballast", "backup.db"}
    alone = shutil.copy(disk / "backup.db", tmp_path)
    with closing(sqlite3.connect(alone)) as conn:
        assert conn.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with open_database(f"sqlite:///{alone}") as db, admin_client(db) as restored:
        assert [read().json() for read in usual_reads(restored)] == [read().json() for read in usual_reads(client)]


def test_a_failed_export_leaves_the_earlier_file(deployment, disk):
    (disk / "sales.csv").write_text("yesterday's")
    fill(disk, but=8192)
    export = deployment.start("export", "sales", "--out", str(disk / "sales.csv"))
    assert export.wait(120) == 1
    assert {file.name for file in disk.iterdir()} == {"ballast", "sales.csv"}
    assert (disk / "sales.csv").read_text() == "yesterday's"


@pytest.fixture
def url_on_disk(request, disk):
    if not POSTGRES:
        yield f"sqlite:///{disk}/paxcast.db"
        return
    server, space = request.getfixturevalue("server"), disk / "space"
    space.mkdir()
    shutil.chown(space, server.owner)
    server.execute(f"CREATE TABLESPACE small LOCATION '{space}'", "CREATE DATABASE cramped TABLESPACE small")
    yield server.url("cramped")
    server.execute("DROP DATABASE cramped WITH (FORCE)", "DROP TABLESPACE small")


def test_a_full_disk_is_named_in_the_answer_the_log_and_the_probe(url_on_disk, disk, tmp_path):
    trips = simulate_trips(passengers=2000).write_csv()
    with ExitStack() as stack:
        api = Deployment(url_on_disk, tmp_path, stack).api()
        assert api.http.get("/readyz").status_code == 200
        ballast = fill(disk, but=16384)
        for answer in (api.http.post("/v1/trips", content=trips, headers=CSV), api.http.get("/readyz")):
            assert (answer.status_code, "disk is full" in answer.json()["detail"]) == (503, True), answer.text
        assert api.await_event("storage failed")["code"] in ("SQLITE_FULL", "53100")
        assert api.http.get("/v1/imports").json() == {"results": []}

        ballast.unlink()
        until(lambda: api.http.get("/readyz").is_success)
        assert api.http.post("/v1/trips", content=trips, headers=CSV).is_success
