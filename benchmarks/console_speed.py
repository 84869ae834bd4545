"""How long each page of the console takes, with 1,000 simulated series and a million simulated passengers.

    python benchmarks/console_speed.py [--large]

`--large` has 10,000 series. A page's first answer comes from a process that has just started; the other figure is the
median of the next five. The store is filled once, on SQLite, and copied to PostgreSQL.
"""

import sys
import time
from datetime import timedelta
from itertools import islice

import polars as pl
from harness import DATABASES, KEY, duration, medians, report, scratch_database, serving

from paxcast.data.sales import service as sales
from paxcast.data.trips import service as trips
from paxcast.entry import copying
from paxcast.entry.job_kinds import KINDS
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.jobs import running
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.context import Job
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.overrides import service as overrides
from paxcast.revenue.forecasts.overrides.schemas import NewOverride
from paxcast.revenue.forecasts.schemas import BacktestSettings, TrainForecasts
from paxcast_models.progress import silent
from paxcast_models.simulation import sales_batches, simulate_trips, trip_batches, world

PASSENGERS = 1_000_000
SEEN = pl.col("departure_date") - pl.duration(days="days_before")


def run(db, settings):
    with db.write() as conn:
        job = jobs.submit(conn, settings)
    running.run_job(Job(job.id, db), KINDS)
    with db.read() as conn:
        job = jobs.get(conn, job.id)
    assert job.status == "succeeded", job.reason


def keep_up(db):
    """Do what a worker does after an import."""
    for kind in KINDS.values():
        with db.read() as conn:
            due = kind.is_due and kind.is_due(conn)
        if due:
            run(db, kind.settings())


def fill(db, series):
    """Two years of sales and of trips, and then one more night's sales."""
    markets, last_night = sales_batches(series, 730, end=world.END), []
    while batch := list(islice(markets, 10)):
        rows = pl.concat(batch)
        last_night.append(rows.filter(SEEN.eq(world.END)))
        with db.write() as conn:
            sales.merge(conn, rows.filter(SEEN.lt(world.END)))
    with db.write() as conn:  # what a page costs does not depend on how many passengers the model was trained on
        trips.merge(conn, simulate_trips(5000, 730, seed=1).with_columns(pl.col("passenger_id") + "T"))
    run(db, PassengerTraining(window_days=182))
    run(db, TrainForecasts())
    run(db, BacktestSettings(service="SIM101", departure_from=world.END - timedelta(7)))
    keep_up(db)
    for batch in trip_batches(PASSENGERS, 730, end=world.END):
        with db.write() as conn:
            trips.merge(conn, batch)
    with db.write() as conn:
        sales.merge(conn, pl.concat(last_night))
    keep_up(db)
    for series_id in range(1, 21):
        day = world.END + timedelta(7)  # a Monday, when every service runs
        overrides.create(db, NewOverride(series_id=series_id, departure_date=day, override=99, reason="A trial"))


def time_pages(url, kind):
    pages = {
        "Today": "",
        "Departures": "/departures",
        "Departures, searched and sorted": "/departures?search=port+economy&sort=load_factor&descending=true",
        "One departure": f"/departure?series_id=500&departure_date={world.END + timedelta(7)}",
        "Accuracy": "/accuracy",
        "Passengers": "/passengers",
        "Passengers, filtered": "/passengers?reason=recently&min_trips=2&offset=3000",
        "One passenger": "/passenger?id=SIM00500000",
        "Data": "/data",
        "Models": "/models",
    }
    with serving(url, "--no-worker") as browser:
        browser.post("/console/sign-in", data={"key": KEY})
        for name, path in pages.items():

            def visit(path=path):
                assert browser.get(f"/console{path}").status_code == 200, path

            started = time.perf_counter()
            visit()
            first = time.perf_counter() - started
            report(f"Console: {name} ({kind})", *medians(visit), note=f"first {duration(first)}")


def main(series):
    with scratch_database("sqlite") as filled, open_database(filled) as db:
        fill(db, series)
        time_pages(filled, "sqlite")
        for kind in DATABASES[1:]:
            with scratch_database(kind) as url, open_database(url) as other:
                with db.read() as source, other.write() as target:
                    copying.copy(source, target, silent)
                time_pages(url, kind)


if __name__ == "__main__":
    main(10_000 if "--large" in sys.argv else 1000)
