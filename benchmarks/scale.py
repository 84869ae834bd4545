"""The largest case: 10,000 simulated series and 30 million simulated trips, with one worker and with two.

    python benchmarks/scale.py [POSTGRESQL_URL]

Each worker is held to a core of its own, as if it were a small machine. Filling the store takes longer than the jobs,
so name a database to keep it for the next run.
"""

import os
import sys
import time
from contextlib import ExitStack, nullcontext
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL

import polars as pl
import psutil
from harness import PAXCAST, environment, report, scratch_database

from paxcast.data.sales import service as sales
from paxcast.data.trips import histories
from paxcast.data.trips import service as trips
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.jobs import heartbeats
from paxcast.platform.jobs import service as jobs
from paxcast.platform.schemas import Page
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.schemas import TrainForecasts
from paxcast_models.simulation import sales_batches, trip_batches, world

SERIES, PASSENGERS, SEED = 10_000, 3_100_000, 2027
QUIET_SECONDS = 5


def fill(db):
    markets = sales_batches(SERIES, 730, end=world.END, seed=SEED)
    while batch := list(islice(markets, 10)):
        with db.write() as conn:
            sales.merge(conn, pl.concat(batch))
    for batch in trip_batches(PASSENGERS, 1095, end=world.END, seed=SEED):
        with db.write() as conn:
            trips.merge(conn, batch)


def start_worker(url, core, stack):
    worker = psutil.Popen(
        ["taskset", "--cpu-list", str(core), *PAXCAST, "worker"], env=environment(url), stderr=DEVNULL
    )
    stack.callback(worker.wait)
    stack.callback(worker.terminate)
    return worker


def peak_gb(worker):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{worker.pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 2**20


def settle(db, workers):
    """Wait until the workers have had nothing to do for a while."""
    quiet = 0
    while quiet < QUIET_SECONDS:
        time.sleep(1)
        assert all(worker.poll() is None for worker in workers), "a worker died"
        with db.read() as conn:
            quiet = 0 if jobs.unfinished(conn) or heartbeats.count_live(conn) < len(workers) else quiet + 1


def time_jobs(db, url, settings, count):
    """Time a training run, and the jobs that the new model sets off."""
    with ExitStack() as stack:
        workers = [start_worker(url, core, stack) for core in sorted(os.sched_getaffinity(0))[:count]]
        settle(db, workers)
        with db.write() as conn:
            first = jobs.submit(conn, settings)
        settle(db, workers)
        note = f"peak {max(map(peak_gb, workers)):.1f} GB a worker"
    with db.read() as conn:
        done = [job for job in jobs.list_jobs(conn, Page()) if job.created_at >= first.created_at]
    for job in reversed(done):
        assert job.status == "succeeded", job.reason
        report(f"Job {job.kind}, {count} worker(s)", (job.finished_at - job.created_at).total_seconds(), note=note)


def main(kept):
    with nullcontext(kept) if kept else scratch_database("postgresql") as url, open_database(url) as db:
        with db.read() as conn:
            empty = not histories.count(conn)
        if empty:
            fill(db)
        with db.read() as conn:
            print(f"{SERIES:,} series, {histories.count(conn):,} trips")
        for count in (1, 2):
            for settings in (TrainForecasts(), PassengerTraining()):
                time_jobs(db, url, settings, count)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else None)
