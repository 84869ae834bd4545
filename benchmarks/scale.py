"""How much a second worker speeds up training, forecasting and scoring, on simulated data.

    python benchmarks/scale.py [--series N] [--passengers N] [--repeats N] [--keep POSTGRESQL_URL]

The largest case is --series 10000 --passengers 3100000. Filling that store takes longer than the jobs, so name a
database to keep it for the next run. Each worker is held to a core of its own, as if it were a small machine.
PostgreSQL runs on the same cores, which favours the single worker, beside which one core is free.
"""

import argparse
import os
import statistics
import time
from collections import defaultdict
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

SEED = 2027
QUIET_SECONDS = 3  # workers queue a refresh within two seconds of a change
POLL_SECONDS = 0.25


def fill(db, series, passengers):
    markets = sales_batches(series, 730, end=world.END, seed=SEED)
    while batch := list(islice(markets, 10)):
        with db.write() as conn:
            sales.merge(conn, pl.concat(batch))
    for batch in trip_batches(passengers, 1095, end=world.END, seed=SEED):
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


def await_idle(db, workers):
    busy_at = time.monotonic()
    while time.monotonic() < busy_at + QUIET_SECONDS:
        time.sleep(POLL_SECONDS)
        assert all(worker.poll() is None for worker in workers), "a worker died"
        with db.read() as conn:
            if jobs.unfinished(conn) or heartbeats.count_live(conn) < len(workers):
                busy_at = time.monotonic()


def timed(db, workers, settings):
    """The kind and seconds of a job, and of each that it sets off."""
    with db.write() as conn:
        first = jobs.submit(conn, settings)
    await_idle(db, workers)
    with db.read() as conn:
        done = [job for job in jobs.list_jobs(conn, Page()) if job.created_at >= first.created_at]
    for job in reversed(done):
        assert job.status == "succeeded", job.reason
        yield job.kind, (job.finished_at - job.created_at).total_seconds()


def measure(db, url, count, repeats):
    """Each kind of job's median seconds on `count` workers, and the most memory that a worker took."""
    samples = defaultdict(list)
    with ExitStack() as stack:
        workers = [start_worker(url, core, stack) for core in sorted(os.sched_getaffinity(0))[:count]]
        await_idle(db, workers)
        for settings in [TrainForecasts(), PassengerTraining()] * repeats:
            for kind, seconds in timed(db, workers, settings):
                samples[kind].append(seconds)
        return {kind: statistics.median(seconds) for kind, seconds in samples.items()}, max(map(peak_gb, workers))


def main(series, passengers, repeats, keep):
    with nullcontext(keep) if keep else scratch_database("postgresql") as url, open_database(url) as db:
        with db.read() as conn:
            empty = not histories.count(conn)
        if empty:
            fill(db, series, passengers)
        with db.read() as conn:
            print(f"{series:,} series, {histories.count(conn):,} trips; medians of {repeats}")
        (alone, peak_alone), (shared, peak_shared) = (measure(db, url, count, repeats) for count in (1, 2))
    for kind, seconds in shared.items():
        report(f"Job {kind}, two workers", seconds, alone.get(kind), "one worker")
    print(f"Peak memory of a worker: {peak_alone:.1f} GB alone, {peak_shared:.1f} GB as one of two")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=100)
    parser.add_argument("--passengers", type=int, default=30_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", metavar="POSTGRESQL_URL")
    main(**vars(parser.parse_args()))
