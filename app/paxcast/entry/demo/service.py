"""Filling a database with simulated data and models trained on it."""

import io
from datetime import timedelta

import polars as pl

from paxcast.data.calendars import service as calendars
from paxcast.data.calendars.schemas import CountryChoice
from paxcast.entry.job_kinds import KINDS
from paxcast.files.imports.schemas import Kind, Options
from paxcast.files.imports.service import import_file
from paxcast.loyalty.campaigns import service as campaigns
from paxcast.loyalty.campaigns.schemas import NewCampaign
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform import clock
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs import waiting
from paxcast.platform.jobs.worker import working
from paxcast.platform.store.database import Database
from paxcast.revenue.forecasts.schemas import BacktestSettings, TrainForecasts
from paxcast_models.simulation import simulate_sales, simulate_trains, simulate_trips, world


def load(db: Database) -> None:
    """Two years of flights' sales, half a year of two trains' and three years of trips, up to last night."""
    yesterday = clock.today() - timedelta(1)
    with db.write() as conn:
        calendars.set_country(conn, CountryChoice(country=world.COUNTRY))
    one_class = simulate_trains(1, stops=4, load=1.2, end=yesterday, first_number=201)
    three_classes = simulate_trains(1, stops=3, fare_classes=3, end=yesterday, first_number=301)
    for kind, frame in [
        (Kind.TIMETABLE, pl.concat([one_class.timetable, three_classes.timetable])),
        (Kind.SALES, simulate_sales(series=12, end=yesterday, fares=True)),
        (Kind.SALES, pl.concat([one_class.sales, three_classes.sales])),
        (Kind.TRIPS, simulate_trips(end=yesterday)),
    ]:
        file = io.BytesIO()
        frame.write_parquet(file)
        import_file(db, kind, file, Options(), f"simulated {kind}")


def train(db: Database) -> None:
    """Both models and a backtest, side by side, and then a first campaign."""
    with db.write() as conn:
        queued = [jobs.request(conn, job) for job in (PassengerTraining(), TrainForecasts(), BacktestSettings())]
    with working(db, KINDS):
        for job in queued:
            waiting.follow(db, job, KINDS)
        campaigns.create(db, NewCampaign(name="demo"))
