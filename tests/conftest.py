"""Real databases, built by the real migrations: SQLite, or PostgreSQL when PAXCAST_TEST_POSTGRES names a server."""

import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

import psycopg
import pytest
from fastapi.testclient import TestClient
from hypothesis import settings
from sqlalchemy import make_url

from paxcast.entry import copying
from paxcast.entry.api import create_app
from paxcast.entry.job_kinds import KINDS
from paxcast.platform.jobs import running
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.context import Job
from paxcast.platform.store.database import open_database
from paxcast_models.progress import silent

ADMIN_KEY = "key-for-tests"
POSTGRES = os.environ.get("PAXCAST_TEST_POSTGRES")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def until(condition, seconds=180):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


@contextmanager
def new_database(folder, like=None):
    """The URL of an empty database, or of a copy of the closed one at `like`."""
    name = f"paxcast_{uuid.uuid4().hex}"
    if not POSTGRES:
        if like:
            shutil.copy(make_url(like).database, folder / name)
        yield f"sqlite:///{folder / name}"
        return
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {make_url(like).database if like else 'template0'}")
    yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def copy_store(source_url, target_url):
    with (
        open_database(source_url) as source,
        open_database(target_url) as target,
        source.read() as origin,
        target.write() as conn,
    ):
        copying.copy(origin, conn, silent)


def run_queued(db):
    """Run the queued jobs in this thread, as a worker would, and return how each ended."""
    with db.read() as conn:
        queued = jobs.unfinished(conn)
    for job in queued:
        running.run_job(Job(job.id, db), KINDS)
    with db.read() as conn:
        return [jobs.get(conn, job.id) for job in queued]


def run_job(db, job_settings):
    with db.write() as conn:
        jobs.submit(conn, job_settings)
    return run_queued(db)[-1]


def admin_client(db):
    return TestClient(create_app(db, ADMIN_KEY), headers={"Authorization": f"Bearer {ADMIN_KEY}"})


@pytest.fixture(scope="session")
def migrated_url(tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("migrated")) as url:
        with open_database(url):
            pass
        yield url


@pytest.fixture
def database_url(migrated_url, tmp_path):
    """Override this in a module, with `new_database(tmp_path, like=...)`, to start each test from trained models."""
    with new_database(tmp_path, like=migrated_url) as url:
        yield url


@pytest.fixture
def db(database_url):
    with open_database(database_url) as database:
        yield database


@pytest.fixture
def client(db):
    with admin_client(db) as http:
        yield http


@pytest.fixture
def cli(database_url, tmp_path):
    """Run `paxcast` in a process of its own, in `tmp_path`. It must succeed unless `fails`."""

    def run(*arguments, fails=False):
        done = subprocess.run(
            [sys.executable, "-m", "paxcast", *map(str, arguments)],
            env=os.environ | {"PAXCAST_DATABASE_URL": database_url, "PYTHONUTF8": "1"},
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
