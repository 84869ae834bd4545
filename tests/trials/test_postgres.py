"""What an operator does to PostgreSQL: restart it, back it up, and move to it. These use a server of their own."""

from contextlib import ExitStack

import pytest

from paxcast.platform.store.database import open_database
from tests.conftest import admin_client, copy_store
from tests.trials.conftest import JOBS, LONG, Deployment, finished, under_load, until, usual_reads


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


def test_a_restore_under_running_processes_never_serves_old_figures(server, trained_url, tmp_path):
    server.execute("CREATE DATABASE live")
    url = server.url("live")
    copy_store(trained_url, url)
    with ExitStack() as stack:
        deployment = Deployment(url, tmp_path, stack)
        watching, _ = deployment.api().http, deployment.workers(1)
        importing = stack.enter_context(admin_client(stack.enter_context(open_database(url))))
        read = usual_reads(watching)[0]
        departure = read().json()["results"][-1]
        names = {name: departure[name] for name in ("service", "origin", "destination", "cabin", "departure_date")}

        def sell(extra):
            row = {"days_before": departure["days_before"], "cumulative_sales": departure["sales_in_hand"] + extra}
            importing.post("/v1/sales", json=[names | row]).raise_for_status()

        def extra_sold():
            return read().json()["results"][-1]["sales_in_hand"] - departure["sales_in_hand"]

        server.run("pg_dump", "--format=custom", "--file=live.dump", url)
        sell(1)
        assert extra_sold() == 1
        restore = ["pg_restore", "--clean", f"--dbname={url}", "live.dump"]
        server.run(*restore)
        sell(2)  # as many changes as before the restore
        assert extra_sold() == 2

        with under_load([read], pause=0.005) as load:
            server.run(*restore)
        assert set(load.statuses) <= {200, 503}
        assert extra_sold() == 0
        job = watching.post(JOBS, json={"kind": "forecasts"}).json()
        assert finished(watching, job["id"])["status"] == "succeeded"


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
