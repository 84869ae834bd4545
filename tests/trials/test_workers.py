"""Workers that are killed, stopped, told to cancel, and made to share."""

import statistics
import time

from tests.trials.conftest import JOBS, LONG, finished, job_state, under_load, until, usual_reads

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
