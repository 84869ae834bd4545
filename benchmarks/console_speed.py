"""How long each page of the console takes, with 100 simulated series and 100,000 simulated passengers.

    python benchmarks/console_speed.py [--large]

`--large` has 1,000 series and a million passengers. A page's first answer comes from a process that has just started;
the other figure is the median of the next five. The store is filled once, on SQLite, and copied to PostgreSQL.
"""

import sys
import time
from datetime import timedelta
from itertools import chain, islice

import polars as pl
from harness import DATABASES, KEY, duration, medians, report, scratch_database, serving

from paxcast.data.sales import service as sales
from paxcast.data.timetable import service as timetable
from paxcast.data.trips import service as trips
from paxcast.entry import copying
from paxcast.entry.job_kinds import KINDS
from paxcast.loyalty.campaigns import service as campaigns
from paxcast.loyalty.campaigns.schemas import NewCampaign
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.jobs import running, waiting
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.context import Job
from paxcast.platform.store.database import open_database
from paxcast.revenue.forecasts.overrides import service as overrides
from paxcast.revenue.forecasts.overrides.schemas import NewOverride
from paxcast.revenue.forecasts.schemas import BacktestSettings, TrainForecasts
from paxcast_models.progress import silent
from paxcast_models.simulation import sales_batches, simulate_trains, simulate_trips, trip_batches, world

PASSENGERS_PER_SERIES = 1000
MONDAY = world.END + timedelta(7)  # when every service runs
SEEN = pl.col("departure_date") - pl.duration(days="days_before")
PAGES = {
    "Today": "",
    "Today, one service": "?service=SIM9001",
    "Revenue": "/revenue",
    "Revenue, one cabin": "/revenue?cabin=economy&measure=tickets",
    "Departures": "/departures",
    "Departures, filtered and sorted": "/departures?cabin=economy&sort=load_factor&descending=true",
    "One departure": f"/departure?series_id=80&departure_date={MONDAY}",
    "One train": f"/train?service=SIM9001&departure_date={MONDAY}",
    "Accuracy": "/accuracy",
    "Passengers": "/passengers",
    "Passengers, filtered": "/passengers?list=keep&rank_by=money&reason=days&min_trips=2&offset=3000",
    "Passengers aboard": f"/passengers?service=SIM101&departure_date={world.END}",
    "One campaign": "/campaign?name=Trial",
    "One passenger": "/passenger?id=SIM00050000",
    "Data": "/data",
    "Models": "/models",
}


def run(db, settings):
    with db.write() as conn:
        job = jobs.submit(conn, settings)
    running.run_job(Job(job.id, db), KINDS)
    with db.read() as conn:
        job = jobs.get(conn, job.id)
    assert job.status == "succeeded", job.reason


def keep_up(db):
    """Do what a worker does after an import."""
    waiting.refresh(db, *KINDS.values())


def fill(db, series):
    """Two years of sales with fares and of trips, two trains with eight stops, and then one more night's sales."""
    trains = simulate_trains(stops=8, first_number=9001)
    with db.write() as conn:
        timetable.merge(conn, trains.timetable)
    others = series - trains.sales.n_unique(["service", "origin", "destination"])
    markets, last_night = chain([trains.sales], sales_batches(others, 730, end=world.END, fares=True)), []
    while batch := list(islice(markets, 10)):
        rows = pl.concat(batch, how="diagonal_relaxed")
        last_night.append(rows.filter(SEEN.eq(world.END)))
        with db.write() as conn:
            sales.merge(conn, rows.filter(SEEN.lt(world.END)))
    with db.write() as conn:  # what a page costs does not depend on how many passengers the model was trained on
        trips.merge(conn, simulate_trips(5000, 730, seed=1).with_columns(pl.col("passenger_id") + "T"))
    run(db, PassengerTraining(window_days=182))
    run(db, TrainForecasts())
    run(db, BacktestSettings(service="SIM101", departure_from=world.END - timedelta(7)))
    keep_up(db)
    for batch in trip_batches(series * PASSENGERS_PER_SERIES, 730, end=world.END):
        with db.write() as conn:
            trips.merge(conn, batch)
    with db.write() as conn:
        sales.merge(conn, pl.concat(last_night, how="diagonal_relaxed"))
    for series_id in range(1, 21):
        overrides.create(db, NewOverride(series_id=series_id, departure_date=MONDAY, override=99, reason="A trial"))
    keep_up(db)
    campaigns.create(db, NewCampaign(name="Trial", top=10_000))


def time_pages(url, kind):
    with serving(url, "--no-worker") as browser:
        browser.post("/console/sign-in", data={"key": KEY})
        for name, path in PAGES.items():

            def visit(path=path):
                assert browser.get(f"/console{path}", follow_redirects=True).status_code == 200, path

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
    main(1000 if "--large" in sys.argv else 100)
