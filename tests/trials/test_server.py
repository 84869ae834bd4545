"""One `paxcast serve`, from its first start to SIGTERM."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
from sqlalchemy import make_url

from tests.trials.conftest import CSV, JOBS, PASSENGERS, finished, until


def test_the_first_key_is_shown_once_and_logs_hold_no_secrets(deployment):
    first = deployment.api("--worker", PAXCAST_ADMIN_KEY="")
    (key,) = re.findall(r"pax_\S+", first.log.read_text())
    assert f"Paxcast is serving {first.http.base_url.join('/console')}" in first.log.read_text()
    assert first.http.get("/v1/models").status_code == 401
    first.await_event("worker started")
    first.kill()
    until(lambda: first.events("worker stopped"))  # it does not outlive its server

    again = deployment.api("--worker", PAXCAST_ADMIN_KEY="")
    http, passenger = again.http, PASSENGERS["passenger_ids"][0]
    http.headers["Authorization"] = f"Bearer {key}"
    http.post("/v1/passengers/classify", json=PASSENGERS).raise_for_status()
    http.get(f"/v1/passengers/{passenger}").raise_for_status()
    assert http.post("/v1/trips", json=[{"passenger_id": passenger, "fare": "?"}]).status_code == 422
    http.delete(f"/v1/passengers/{passenger}").raise_for_status()
    assert finished(http, http.post(JOBS, json={"kind": "forecasts"}).json()["id"])["status"] == "succeeded"

    request_id = http.get("/readyz").headers["x-request-id"]
    until(lambda: request_id in {event["request_id"] for event in again.events("request")})
    for secret in filter(None, ("pax_", "SIM0", make_url(deployment.url).password)):
        assert secret not in again.log.read_text()


def test_sigterm_finishes_the_request_in_hand_and_stops_the_worker(deployment):
    api, sending, terminated = deployment.api("--worker"), threading.Event(), threading.Event()
    api.await_event("worker started")
    family = api.children()

    def slow_file():
        yield b"departure_date,days_before,cumulative_sales\n"
        sending.set()
        terminated.wait()
        yield b"2025-01-01,0,7\n"

    def is_closed():
        try:
            httpx2.get(api.http.base_url.join("/healthz"))
        except httpx2.TransportError:
            return True

    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(api.http.post, "/v1/sales", content=slow_file(), headers=CSV)
        sending.wait()
        assert not is_closed()
        api.terminate()
        until(is_closed)
        terminated.set()
        assert upload.result().is_success
    assert api.wait(60) == 0
    assert api.events("worker stopped")
    assert psutil.wait_procs(family, timeout=0)[1] == []
