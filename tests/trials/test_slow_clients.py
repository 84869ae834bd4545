"""Clients that stall, dawdle, or ask for slow things, while others are served."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import httpx2
import pytest
import uvicorn

from paxcast.entry.api import create_app
from paxcast.platform.http import bodies, connections
from paxcast_models.simulation.world import END
from tests.conftest import ADMIN_KEY
from tests.trials.conftest import CSV, under_load, until, usual_reads

KEY = f"Authorization: Bearer {ADMIN_KEY}\r\n"
UPLOAD = f"POST /v1/sales HTTP/1.1\r\nHost: x\r\n{KEY}Content-Type: text/csv\r\nContent-Length: 9000000\r\n\r\n"
SIGN_IN = "POST /console/sign-in HTTP/1.1\r\nHost: x\r\nContent-Length: 900\r\n\r\nkey="
HEADER = b"service,departure_date,days_before,cumulative_sales,remark\n"


def stall(stack, url, sent):
    connection = stack.enter_context(socket.create_connection((url.host, url.port), timeout=120))
    connection.sendall(sent.encode())
    return connection


def test_stalled_uploads_and_forms_hold_up_nobody(deployment):
    http = deployment.api().http
    large = HEADER + b"".join(b"X,2025-03-04,%d,1,%b\n" % (day, b"." * 9000) for day in range(200))
    with ExitStack() as stack:
        for sent in [UPLOAD + "." * 2_000_000] * 12 + [SIGN_IN] * 300:
            stall(stack, http.base_url, sent)
        answers = [read() for read in usual_reads(http)] + [http.get("/healthz"), http.get("/readyz")]
        answers.append(http.post("/v1/sales", content=large, headers=CSV))
    assert [answer.status_code for answer in answers] == [200] * 5


@pytest.fixture
def impatient(db, monkeypatch):
    """The address of a server whose deadlines are all two seconds."""
    for module, name in ((bodies, "SILENCE_SECONDS"), (bodies, "KEYLESS_SECONDS"), (connections, "HEADER_SECONDS")):
        monkeypatch.setattr(module, name, 2)
    config = uvicorn.Config(create_app(db, ADMIN_KEY), http=connections.HttpWithDeadline, ws="none", log_config=None)
    server = uvicorn.Server(config)
    with connections.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        until(lambda: server.started)
        yield httpx2.URL(connections.url_of(listener))
        server.should_exit = True
        thread.join()


def test_every_stall_meets_a_deadline_which_a_steady_upload_never_does(impatient):
    def steady():
        yield HEADER
        for day in range(16):
            time.sleep(0.25)
            yield b"X,2025-03-04,%d,1,\n" % day

    with ExitStack() as stack:
        stalled = [stall(stack, impatient, sent) for sent in ("", "GET /healthz HTTP/1.1\r\nHo", UPLOAD, SIGN_IN)]
        headers = CSV | {"Authorization": f"Bearer {ADMIN_KEY}"}
        assert httpx2.post(impatient.join("/v1/sales"), content=steady(), headers=headers, timeout=120).is_success
        assert [connection.recv(12) for connection in stalled] == [b"", b"", b"HTTP/1.1 408", b"HTTP/1.1 408"]


def test_thirty_reads_of_past_days_leave_the_usual_reads_alone(deployment):
    http = deployment.api().http
    routes = ["/v1/forecasts", "/v1/prospects"] * 15
    reads = [*usual_reads(http), lambda: http.get("/readyz")]
    assert all(read().is_success for read in reads)

    def look_back(days):
        return http.get(routes[days], params={"as_of": str(END - timedelta(days + 1)), "limit": 1})

    with under_load(reads, pause=0.05) as load, ThreadPoolExecutor(30) as pool:
        past = list(pool.map(look_back, range(30)))
    assert set(load.statuses) == {200}
    assert {(answer.status_code, answer.headers.get("retry-after")) for answer in past} == {(200, None), (429, "30")}
    assert look_back([answer.status_code for answer in past].index(429)).status_code == 200
    print(f"the slowest of {len(load.seconds)} usual reads took {max(load.seconds):.2f} s")
