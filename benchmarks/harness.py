"""What the benchmarks share: data sets, throwaway databases and servers, timers, and the table that they print."""

import atexit
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psycopg
from sqlalchemy import make_url

KEY = "key-for-benchmarks"
POSTGRES = os.environ.get("PAXCAST_TEST_POSTGRES")
DATABASES = ["sqlite", "postgresql"] if POSTGRES else ["sqlite"]
PAXCAST = [sys.executable, "-m", "paxcast"]
PUBLIC_DATA = os.environ.get("PAXCAST_BENCH_DATA")


def data_sets(kind):
    """The "sales" or "trips" files to measure on, by name: the public sets of docs/datasets.md, or a simulated one."""
    if PUBLIC_DATA:
        return {path.name.split(".")[0]: path for path in sorted(Path(PUBLIC_DATA, kind).iterdir())}
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path, days = Path(folder.name, "simulated.csv"), {"sales": "730", "trips": "1460"}[kind]
    subprocess.run([*PAXCAST, "simulate", kind, "--days", days, "--out", path], check=True, stdout=subprocess.DEVNULL)
    return {"simulated": path}


@contextmanager
def scratch_database(kind):
    """The URL of an empty "sqlite" or "postgresql" database."""
    if kind == "sqlite":
        with tempfile.TemporaryDirectory() as folder:
            yield f"sqlite:///{folder}/paxcast.db"
        return
    name = f"paxcast_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def environment(url):
    return os.environ | {"PAXCAST_DATABASE_URL": url, "PAXCAST_ADMIN_KEY": KEY}


@dataclass
class Usage:
    seconds: float
    peak_mb: float


def measure(command, url=""):
    """Run a command to its end, and return its wall time and peak memory. Needs GNU time."""
    with tempfile.NamedTemporaryFile("r") as report:
        started = time.perf_counter()
        timed = ["time", "--format=%M", f"--output={report.name}", *map(str, command)]
        subprocess.run(timed, env=environment(url), check=True, stdout=subprocess.DEVNULL)
        return Usage(time.perf_counter() - started, int(report.read()) / 1024)


def paxcast(url, *arguments):
    return measure([*PAXCAST, *arguments], url)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port, env=None, probe="/healthz"):
    """A server on loopback, and a client for it that sends the admin key."""
    process = subprocess.Popen(list(map(str, command)), env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    headers = {"Authorization": f"Bearer {KEY}"}
    try:
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=600) as client:
            _await_answer(client, probe, process)
            yield client
    finally:
        process.terminate()
        process.wait()


def _await_answer(client, probe, process):
    for _ in range(1800):
        try:
            if client.get(probe).is_success:
                return
        except httpx2.TransportError:
            assert process.poll() is None, "the server exited"
        time.sleep(0.1)
    raise TimeoutError("the server did not start")


def serving(url, *options):
    port = free_port()
    return running([*PAXCAST, "serve", "--port", port, *options], port, environment(url))


def medians(*contenders, repeats=5):
    """The median seconds of each function. They take turns, so that a slow spell of the machine hits all alike."""
    times = [[] for _ in contenders]
    for _ in range(repeats):
        for contender, samples in zip(contenders, times, strict=True):
            started = time.perf_counter()
            contender()
            samples.append(time.perf_counter() - started)
    return [statistics.median(samples) for samples in times]


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def report(work, ours, peer=None, peer_name="", note=""):
    """Print one Markdown row. Times are in seconds; a ratio above 1 means that Paxcast is faster."""
    against = (peer_name, duration(peer), f"{peer / ours:.2f}x") if peer else ("", "", "")
    print("|", " | ".join([work, duration(ours), *against, note]), "|", flush=True)
