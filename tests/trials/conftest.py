"""Real Paxcast processes on loopback. PAXCAST_LONG_TRIALS=1 runs the trials at full length; see `make trials`."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import psutil
import pytest

from paxcast.data.sales import service as sales
from paxcast.data.trips import service as trips
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import TrainForecasts
from paxcast_models.simulation import simulate_sales, simulate_trips
from tests.conftest import ADMIN_KEY, POSTGRES, new_database, run_job, until
from tests.trials.servers import Server

LONG = bool(os.environ.get("PAXCAST_LONG_TRIALS"))
JOBS = "/v1/admin/training-jobs"
CSV = {"Content-Type": "text/csv"}
PASSENGERS = {"passenger_ids": [f"SIM{number:08}" for number in range(1, 51)]}

collect_ignore_glob = [] if os.name == "posix" else ["*"]  # the trials send POSIX signals


def job_state(http, job_id):
    return http.get(f"{JOBS}/{job_id}").json()


def finished(http, job_id):
    return until(lambda: (job := job_state(http, job_id))["finished_at"] and job)


class Process(psutil.Popen):
    """`python ARGUMENTS`, with everything that it prints kept in a file."""

    def __init__(self, arguments, environment, log):
        self.log = log
        with log.open("w") as out:
            command = [sys.executable, *arguments]
            super().__init__(command, env=os.environ | environment, stdout=out, stderr=subprocess.STDOUT)

    def events(self, name):
        lines = self.log.read_text().split("\n")[:-1]
        return [event for line in lines if line.startswith("{") and (event := json.loads(line))["event"] == name]

    def await_event(self, name):
        until(lambda: self.events(name) or self.poll() is not None)
        assert self.events(name), self.log.read_text()
        return self.events(name)[0]


class Deployment:
    """API processes and workers on one database."""

    def __init__(self, url, folder, stack):
        self.url, self._folder, self._stack = url, folder, stack
        self.processes, self.python, self.environment = [], ["-m", "paxcast"], {}

    def start(self, *arguments, **environment):
        settings = {"PAXCAST_DATABASE_URL": self.url, "PAXCAST_ADMIN_KEY": ADMIN_KEY, "PYTHONUNBUFFERED": "1"}
        log = self._folder / f"{len(self.processes)}.log"
        process = Process([*self.python, *arguments], settings | self.environment | environment, log)
        self.processes.append(process)
        self._stack.callback(_end, process)
        return process

    def api(self, *options, **environment):
        """A process with `http`, a client that sends the admin key."""
        process = self.start("serve", "--port", "0", *(options or ["--no-worker"]), **environment)
        url = process.await_event("serving")["url"]
        client = httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {ADMIN_KEY}"}, timeout=180)
        process.http = self._stack.enter_context(client)
        assert process.http.get("/healthz").is_success
        return process

    def workers(self, count):
        started = [self.start("worker") for _ in range(count)]
        for process in started:
            process.await_event("worker started")
        return started


def _end(process):
    with process:
        if process.poll() is None:
            process.terminate()
            try:
                process.wait(40)
            except psutil.TimeoutExpired:
                process.kill()
                pytest.fail("a process ignored SIGTERM")


class Load:
    """What the readers saw: a count of each status, and each request's seconds."""

    def __init__(self):
        self.statuses, self.seconds, self.refusals = Counter(), [], []

    def send(self, request):
        answer = request()
        self.seconds.append(answer.elapsed.total_seconds())
        self.statuses[answer.status_code] += 1
        if not answer.is_success:
            self.refusals.append(answer)


def usual_reads(http):
    return [
        lambda: http.get("/v1/forecasts", params={"service": "SIM101", "cabin": "economy", "limit": 5}),
        lambda: http.post("/v1/passengers/classify", json=PASSENGERS),
    ]


@contextmanager
def under_load(requests, pause=0.1):
    """Repeat each request, in a thread of its own, for the length of the block and at most ten minutes."""
    load, stop, deadline = Load(), threading.Event(), time.monotonic() + 600

    def repeat(request):
        while not stop.wait(pause) and time.monotonic() < deadline:
            load.send(request)

    threads = [threading.Thread(target=repeat, args=[request]) for request in requests]
    for thread in threads:
        thread.start()
    try:
        yield load
    finally:
        stop.set()
        for thread in threads:
            thread.join()


@pytest.fixture(scope="session")
def trained_url(migrated_url, tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("trained"), like=migrated_url) as url:
        with open_database(url) as db:
            with db.write() as conn:
                sales.merge(conn, simulate_sales(series=6, days=300))
                trips.merge(conn, simulate_trips(passengers=2000))
            for settings in (TrainForecasts(), PassengerTraining(method="bpnn")):
                assert run_job(db, settings).reason is None
        yield url


@pytest.fixture(scope="session")
def server():
    if not POSTGRES:
        pytest.skip("needs PostgreSQL: make test-postgres")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        server.start()
        yield server
        server.stop()


@pytest.fixture
def database_url(trained_url, tmp_path):
    with new_database(tmp_path, like=trained_url) as url:
        yield url


@pytest.fixture
def deployment(database_url, tmp_path):
    with ExitStack() as stack:
        yield Deployment(database_url, tmp_path, stack)
