"""The job that trains a passenger model and saves it as a version."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.data.features import rows as stored_rows
from paxcast.data.trips import histories
from paxcast.loyalty.context import row_days
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform import clock
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion
from paxcast_models.calendar import Calendar
from paxcast_models.errors import Remedy, UnfitData
from paxcast_models.passenger.dated_rows import TOLERANCE
from paxcast_models.passenger.features import TRIP_COLUMNS
from paxcast_models.passenger.model import NOBODY, PassengerModel
from paxcast_models.passenger.report import Report
from paxcast_models.passenger.settings import Settings
from paxcast_models.passenger.sources import DatedRows, Source, Trips, sample_passengers
from paxcast_models.passenger.training import train
from paxcast_models.progress import Progress, stage

_LEAST_CLEAR_FALL = 0.02  # of ROC-AUC


@dataclass(frozen=True)
class TrainingData:
    """All that training reads from the store."""

    source: Source
    first_day: date
    used: PassengerTraining
    """What was asked, with its day, country and source filled in."""
    calendar: Calendar

    @property
    def settings(self) -> Settings:
        return Settings(**self.used.model_dump(exclude={"kind", "as_of", "source"}))


def gather(conn: Connection, asked: PassengerTraining, progress: Progress) -> TrainingData:
    """From trips, unless they span less than two windows and there are feature rows."""
    span, days, calendar = histories.span(conn), row_days(conn), calendars.load(conn)
    has_history = span and (span[1] - span[0]).days + 1 >= (2 - TOLERANCE) * asked.window_days
    if asked.source == "features" or (not asked.source and days and not has_history):
        return _from_rows(conn, days, asked, calendar)

    def batches() -> Iterator[pl.DataFrame]:
        done, stored = 0, histories.count(conn)
        for batch in histories.batches(conn, columns=list(TRIP_COLUMNS)):
            progress((done := done + batch.height) / stored, "Reading trips")
            yield batch

    return from_trips(batches(), span, asked, calendar)


def from_trips(
    batches: Iterable[pl.DataFrame], span: tuple[date, date] | None, asked: PassengerTraining, calendar: Calendar
) -> TrainingData:
    """`span` holds the first and the last day of the body of the trips."""
    if span is None:
        raise UnfitData("There are no trips to train on.", Remedy("Import some", command="import trips FILE"))
    as_of, calendar = (
        min(asked.as_of or span[1], clock.today()),
        replace(calendar, country=asked.country or calendar.country),
    )
    trips = sample_passengers(batch.filter(pl.col("departure_date").is_between(span[0], as_of)) for batch in batches)
    used = asked.model_copy(update={"as_of": as_of, "country": calendar.country, "source": "trips"})
    return TrainingData(Trips(trips, as_of, calendar), span[0], used, calendar)


def _from_rows(conn: Connection, days: list[date], asked: PassengerTraining, calendar: Calendar) -> TrainingData:
    days = [day for day in days if day <= (asked.as_of or date.max)]
    if not days:
        raise UnfitData("There are no feature rows to train on.", Remedy("Import some", command="import features FILE"))
    rows = sample_passengers(stored_rows.batches(conn, days[-1]))
    used = asked.model_copy(
        update={"as_of": days[-1], "country": asked.country or calendar.country, "source": "features"}
    )
    return TrainingData(DatedRows(rows, days[-1]), days[0], used, calendar)


def fit(data: TrainingData, progress: Progress) -> tuple[PassengerModel, Report]:
    return train(data.source, data.settings, progress)


def run(job: Job, asked: PassengerTraining) -> Save:
    with job.db.read() as conn:
        data = gather(conn, asked, stage(job.progress, 0, 0.1))
    model, report = fit(data, stage(job.progress, 0.1, 1))
    quality = _headline(model, report)

    def save(conn: Connection) -> dict[str, object]:
        version = registry.save(
            conn,
            model,
            data.used,
            seed=data.used.seed,
            span=(data.first_day, model.as_of),
            quality=quality,
            report=report,
            held_back=_fall(quality, data.used, registry.active(conn, ModelKind.PASSENGERS)),
        )
        return {"model": version}

    return save


def _headline(model: PassengerModel, report: Report) -> dict[str, float]:
    quality = report.quality
    return {
        "roc_auc": quality.roc_auc,
        "roc_auc_error": quality.roc_auc_error,
        **{f"rank_by_{baseline.name}_roc_auc": baseline.roc_auc for baseline in report.baselines},
        "top_decile_lift": quality.deciles[0].lift,
        "threshold": model.threshold,
        **({"lapse_roc_auc": report.lapsing.roc_auc} if report.lapsing else {}),
    }


def _fall(quality: dict[str, float], used: PassengerTraining, active: ModelVersion | None) -> str | None:
    """Why the new model should not replace `active`. With another window or label rule, it answers another question."""
    if active is None or (active.settings["window_days"], active.settings["labels"]) != (used.window_days, used.labels):
        return None
    new, old = quality["roc_auc"], active.quality["roc_auc"]
    margin = max(2 * math.hypot(quality["roc_auc_error"], active.quality["roc_auc_error"]), _LEAST_CLEAR_FALL)
    if old - new <= margin and not quality["threshold"] == NOBODY != active.quality["threshold"]:
        return None
    fault = "clearly worse than" if old - new > margin else "no better than chance, unlike"
    return (
        f"It validates {fault} version {active.id}: ROC-AUC {new:.3f} against {old:.3f}. "
        "Check the latest data, or activate it if the fall is expected."
    )


JOB = JobKind(PassengerTraining, run)
