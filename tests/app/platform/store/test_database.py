"""Migrations, snapshots and caches."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

import paxcast_migrations
from paxcast.data.sales.tables import series
from paxcast.entry.tables import metadata
from paxcast.platform.errors import Conflict, Invalid, Unavailable
from paxcast.platform.store import derived, faults, revisions
from paxcast.platform.store.database import open_database
from paxcast.platform.store.memory import remember
from tests.conftest import copy_store, new_database


def test_migrations_match_the_tables(db):
    with db.read() as conn:
        assert (
            compare_metadata(MigrationContext.configure(conn, opts={"version_table": "paxcast_version"}), metadata)
            == []
        )
    assert ScriptDirectory(Path(paxcast_migrations.__file__).parent).get_current_head() == paxcast_migrations.HEAD


def test_processes_that_start_together_migrate_once(tmp_path):
    with new_database(tmp_path) as url, ThreadPoolExecutor(4) as pool:
        command, env = [sys.executable, "-m", "paxcast", "migrate"], os.environ | {"PAXCAST_DATABASE_URL": url}
        runs = list(pool.map(lambda _: subprocess.run(command, env=env, capture_output=True, text=True), range(4)))
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 4


def test_a_newer_database_is_refused(db, cli):
    with db.write() as conn:
        conn.execute(text("UPDATE paxcast_version SET version_num = '9999'"))
    assert "written by a newer Paxcast" in cli("keys", "list", fails=True).stderr


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_sqlite_files_are_private(tmp_path):
    with open_database(f"sqlite:///{tmp_path}/new/paxcast.db"):
        modes = {file.name: file.stat().st_mode & 0o777 for file in (tmp_path / "new").iterdir()}
    assert modes == dict.fromkeys(["paxcast.db", "paxcast.db-wal", "paxcast.db-shm"], 0o600)


@pytest.mark.parametrize("url", ["mysql://me:hunter2@localhost/db", "hunter2", "sqlite://"])
def test_a_wrong_url_is_refused_without_repeating_it(url):
    with pytest.raises(Invalid) as refusal, open_database(url):
        pass
    assert "hunter2" not in str(refusal.value)


def test_an_old_sqlite_is_refused_with_the_version_that_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(Conflict, match=r"needs SQLite 3\.35"), open_database(f"sqlite:///{tmp_path}/paxcast.db"):
        pass
    assert not (tmp_path / "paxcast.db").exists()


def test_a_file_that_is_no_database_is_named_as_such_and_left_alone(tmp_path):
    file = tmp_path / "sales.csv"
    file.write_text("service,departure_date\n")
    with pytest.raises(Unavailable, match="not a SQLite"), faults.explained(), open_database(f"sqlite:///{file}"):
        pass
    assert file.read_text() == "service,departure_date\n"


def test_a_revision_never_comes_round_again(db):
    seen = []
    for _ in range(2):
        with db.write() as conn:
            conn.execute(text("DELETE FROM revisions"))  # as a restore takes them back
            seen += [revisions.bump(conn, "sales"), revisions.bump(conn, "sales")]
    assert seen == sorted(set(seen))


def test_a_copy_hands_out_no_id_that_its_source_has_used(db, database_url, tmp_path):
    def add_series(conn):
        names = {column.name: "" for column in series.c if not column.primary_key} | {"revision": 1}
        return conn.execute(series.insert().values(names).returning(series.c.id)).scalar_one()

    with db.write() as conn:
        gone = add_series(conn)
        conn.execute(series.delete())
    with new_database(tmp_path) as url:
        copy_store(database_url, url)
        with open_database(url) as copy, copy.write() as conn:
            assert add_series(conn) > gone


def test_a_reader_keeps_its_snapshot(db):
    with db.read() as reader:
        reader.execute(text("SELECT * FROM revisions")).all()
        with db.write() as writer:
            revisions.bump(writer, "sales")
        assert revisions.current(reader)["sales"] == 0
    with db.read() as reader:
        assert revisions.current(reader)["sales"] > 0


def test_only_readers_remember_and_only_while_the_stamp_holds(db):
    with db.write() as conn:
        assert remember(conn, "x", 1, lambda: "uncommitted") == "uncommitted"
    with db.read() as conn:
        answers = [remember(conn, "x", stamp, lambda value=value: value) for stamp, value in [(1, 1), (1, 2), (2, 3)]]
    assert answers == [1, 1, 3]


def test_a_kept_frame_serves_until_it_is_outdated(db):
    with db.write() as conn:
        derived.keep(conn, "scores", "old", pl.DataFrame({"a": [1]}))
    with db.read() as conn:
        found = [derived.frame(conn, "scores", stamp, lambda: pl.DataFrame({"a": [2]})) for stamp in ("old", "new")]
    assert [frame.item() for frame in found] == [1, 2]
