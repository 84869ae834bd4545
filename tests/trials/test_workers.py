"""Workers that are killed, stopped, told to cancel, and made to share."""

import statistics
import time

import polars as pl

from paxcast_models.simulation import simulate_sales
from tests.trials.conftest import CSV, JOBS, LONG, finished, job_state, under_load, until, usual_reads

ROUNDS = 20 if LONG else 1
SLOW_TRAINING = {"kind": "passengers", "method": "rbm-gasa-bpnn"}


def start_training(http, workers, settings):
    """The job's id, and the worker that has begun it."""
    job_id = http.post(JOBS, json=settings).raise_for_status().json()["id"]
    until(lambda: job_state(http, job_id)["progress"] > 0)
    assert job_state(http, job_id)["status"] == "running"
    (busy,) = (worker for worker in workers if job_id in {event["job_id"] for event in worker.events("job started")})
    return job_id, busy


def versions(http):
    return [version["id"] for version in http.get("/v1/models").json()["results"]]


def test_another_worker_finishes_what_a_killed_one_began(deployment):
    http, workers, takeovers = deployment.api().http, deployment.workers(1), []
    with under_load(usual_reads(http)) as load:
        for seed in range(ROUNDS):
            workers += deployment.workers(1)
            before = versions(http)
            job_id, busy = start_training(http, workers, SLOW_TRAINING | {"seed": seed})
            busy.kill()
            killed = time.monotonic()
            workers.remove(busy)
            until(lambda job_id=job_id: job_state(http, job_id)["attempts"] == 2)
            takeovers.append(time.monotonic() - killed)
            job = finished(http, job_id)
            assert job["status"] == "succeeded"
            assert versions(http) == [job["model"]["id"], *before]
    assert set(load.statuses) == {200}
    print(f"{ROUNDS} kills: taken over in {statistics.median(takeovers):.0f} s (worst {max(takeovers):.0f} s)", end="")
    print(f"; {load.statuses[200]:,} reads answered meanwhile")


def test_a_correction_is_never_overwritten_by_the_large_file_before_it(deployment):
    http, _ = deployment.api().http, deployment.workers(2)
    large = simulate_sales(series=24, days=200)
    first, second = large.head(1), large.slice(1, 1)
    queued = [
        http.post("/v1/sales?background=true", content=file.write_csv(), headers=CSV).json()
        for file in (large, first.with_columns(cumulative_sales=7), second.with_columns(cumulative_sales=8))
    ]
    http.post("/v1/sales", content=second.with_columns(cumulative_sales=9).write_csv(), headers=CSV).raise_for_status()
    assert [job_state(http, job["id"])["status"] for job in queued] == ["succeeded"] * 3
    stored = pl.read_csv(http.get("/v1/sales").content, try_parse_dates=True)
    key = ["service", "origin", "destination", "cabin", "departure_date", "days_before"]
    corrected = large.head(2).select(key).cast(dict(stored.select(key).schema))
    assert corrected.join(stored, on=key, maintain_order="left")["cumulative_sales"].to_list() == [7, 9]


def test_sigterm_hands_the_job_back_and_cancel_stops_it(deployment):
    http, workers = deployment.api().http, deployment.workers(2)
    before = versions(http)
    job_id, busy = start_training(http, workers, SLOW_TRAINING)
    busy.terminate()
    assert busy.wait(60) == 0
    (heir,) = set(workers) - {busy}
    until(lambda: job_id in {event["job_id"] for event in heir.events("job started")})

    cancelled = time.monotonic()
    job = http.post(f"{JOBS}/{job_id}/cancel").json()
    until(lambda: heir.cpu_percent(0.5) < 25)
    print(f"the worker was idle {time.monotonic() - cancelled:.1f} s after the cancel")
    assert (job["status"], job["attempts"], versions(http)) == ("cancelled", 1, before)
    assert job_id not in {event["job_id"] for event in heir.events("job succeeded")}
