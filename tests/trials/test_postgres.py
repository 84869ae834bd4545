"""What an operator does to PostgreSQL: restart it, back it up, and move to it. These use a server of their own."""

import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from paxcast.platform.store.database import open_database
from tests.conftest import POSTGRES, admin_client, copy_store
from tests.trials.conftest import JOBS, LONG, Deployment, finished, under_load, until, usual_reads

pytestmark = pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL: make test-postgres")


class Server:
    def __init__(self, folder):
        self.folder, self.programs = folder, max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.owner = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        folder.chmod(0o777)
        self.run("initdb", "--auth=trust", "--username=paxcast", "--encoding=UTF8", "--no-sync", "data")

    def url(self, database="postgres"):
        return f"postgresql://paxcast@127.0.0.1:{self.port}/{database}"

    def run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.owner, env={}, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self.run("pg_ctl", "start", "--pgdata=data", "--log=log", f"--options={options}")

    def stop(self, mode="fast"):
        self.run("pg_ctl", "stop", "--pgdata=data", f"--mode={mode}")


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        server.start()
        yield server
        server.stop()


def answers(url):
    with open_database(url) as db, admin_client(db) as http:
        reads = [*usual_reads(http), lambda: http.get("/v1/models")]
        return [read().raise_for_status().json() for read in reads]


@pytest.fixture(scope="module")
def own_url(server, trained_url):
    copy_store(trained_url, server.url())
    return server.url()


def test_a_restored_backup_gives_the_same_answers(server, own_url):
    server.run("pg_dump", "--format=custom", "--file=backup", own_url)
    server.run("createdb", f"--maintenance-db={own_url}", "restored")
    server.run("pg_restore", "--no-owner", f"--dbname={server.url('restored')}", "backup")
    assert answers(server.url("restored")) == answers(own_url)


def test_a_restart_under_load_gives_only_503s_and_then_recovery(server, own_url, tmp_path):
    with ExitStack() as stack:
        deployment = Deployment(own_url, tmp_path, stack)
        http, _ = deployment.api().http, deployment.workers(1)
        row = {"service": "X", "departure_date": "2025-01-01", "days_before": 0, "cumulative_sales": 1}
        requests = [*usual_reads(http), lambda: http.post("/v1/sales", json=[row]), lambda: http.get("/readyz")]
        with under_load(requests) as load:
            for seed, mode in enumerate(["fast", "immediate"] * 3 if LONG else ["immediate"]):
                job_id = http.post(JOBS, json={"kind": "passengers", "method": "bpnn", "seed": seed}).json()["id"]
                enough = load.statuses[503] + 40
                server.stop(mode)
                until(lambda enough=enough: load.statuses[503] > enough)
                assert (http.get("/healthz").status_code, http.get("/readyz").status_code) == (200, 503)
                server.start()
                until(lambda: all(request().is_success for request in requests * 5))
                assert finished(http, job_id)["status"] == "succeeded"
        assert all(process.poll() is None for process in deployment.processes)
    assert {(answer.status_code, answer.headers.get("retry-after")) for answer in load.refusals} == {(503, "2")}
    print(f"across the restarts: {dict(load.statuses)}")
