"""The job that trains a passenger model and saves it as a version."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.data.trips import histories
from paxcast.loyalty.context import resolve_day
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion
from paxcast_models.calendar import Calendar
from paxcast_models.errors import Remedy, UnfitData
from paxcast_models.passenger.features import TRIP_COLUMNS
from paxcast_models.passenger.report import Report
from paxcast_models.passenger.settings import Settings
from paxcast_models.passenger.training import sample_passengers, train
from paxcast_models.progress import Progress, stage

_LEAST_CLEAR_FALL = 0.02  # of ROC-AUC


@dataclass(frozen=True)
class TrainingData:
    """All that training reads from the store."""

    trips: pl.DataFrame
    as_of: date
    settings: Settings
    calendar: Calendar


def gather(conn: Connection, asked: PassengerTraining, progress: Progress) -> TrainingData:
    as_of, stored, calendar = resolve_day(conn, asked.as_of), histories.count(conn), calendars.load(conn)
    if as_of is None or not stored:
        raise UnfitData("There are no trips to train on.", Remedy("Import some", command="import trips FILE"))

    def batches() -> Iterator[pl.DataFrame]:
        done = 0
        for batch in histories.batches(conn, as_of, list(TRIP_COLUMNS)):
            progress((done := done + batch.height) / stored, "Reading trips")
            yield batch

    country = asked.country or calendar.country
    settings = Settings(**asked.model_dump(exclude={"kind", "as_of", "country"}), country=country)
    return TrainingData(sample_passengers(batches()), as_of, settings, replace(calendar, country=country))


def run(job: Job, asked: PassengerTraining) -> Save:
    with job.db.read() as conn:
        given = gather(conn, asked, stage(job.progress, 0, 0.1))
    model, report = train(given.trips, given.as_of, given.settings, given.calendar, stage(job.progress, 0.1, 1))
    used = asked.model_copy(update={"as_of": given.as_of, "country": given.settings.country})
    first_day: date = given.trips.select(pl.min("departure_date")).item()

    def save(conn: Connection) -> dict[str, object]:
        version = registry.save(
            conn,
            model,
            used,
            seed=used.seed,
            span=(first_day, given.as_of),
            quality=_headline(report),
            report=report,
            held_back=_fall(report, used, registry.active(conn, ModelKind.PASSENGERS)),
        )
        return {"model": version}

    return save


def _headline(report: Report) -> dict[str, float]:
    quality = report.quality
    return {
        "roc_auc": quality.roc_auc,
        "roc_auc_error": quality.roc_auc_error,
        "rank_by_value_roc_auc": report.floor.roc_auc,
        "top_decile_lift": quality.deciles[0].lift,
        "threshold": quality.at_base_rate.threshold,
    }


def _fall(report: Report, used: PassengerTraining, active: ModelVersion | None) -> str | None:
    """Why the new model should not replace `active`. With another window or label rule, it answers another question."""
    if active is None or (active.settings["window_days"], active.settings["labels"]) != (used.window_days, used.labels):
        return None
    new, old = report.quality.roc_auc, active.quality["roc_auc"]
    chance = 2 * math.hypot(report.quality.roc_auc_error, active.quality["roc_auc_error"])
    if old - new <= max(chance, _LEAST_CLEAR_FALL):
        return None
    return (
        f"It validates clearly worse than version {active.id}, which still serves: ROC-AUC {new:.3f} against "
        f"{old:.3f}. Check the latest trips, or activate it if the fall is expected."
    )


JOB = JobKind(PassengerTraining, run)
