"""A small store with stops, fare classes and closures."""

from datetime import date

from paxcast.data.sales import service as sales
from paxcast.data.timetable import service as timetable
from paxcast.revenue.forecasts.schemas import TrainForecasts
from paxcast_models.simulation import simulate_trains
from tests.conftest import run_job

AS_OF, SOON = date(2025, 6, 30), date(2025, 7, 4)


def store_and_train(db):
    """SIM201 and SIM202, each with three stops and two fare classes."""
    trains = simulate_trains(2, 100, stops=3, fare_classes=2, load=1.3, lead=21, end=AS_OF)
    with db.write() as conn:
        timetable.merge(conn, trains.timetable)
        sales.merge(conn, trains.sales)
    assert (job := run_job(db, TrainForecasts())).status == "succeeded", job.reason
