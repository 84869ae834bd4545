"""Training the forecaster, and reading what training found."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast import clock
from paxcast.errors import Conflict, NotFound
from paxcast.forecasts import markets
from paxcast.forecasts.markets import Shard
from paxcast.forecasts.schemas import CorrelationReport, TrainForecasts
from paxcast.jobs.context import Job, JobKind, Save
from paxcast.registry import service as registry
from paxcast.registry.schemas import ModelKind
from paxcast.sales import series
from paxcast.sales.curves import latest_day
from paxcast.sales.schemas import SeriesFilter
from paxcast_models.booking import forecaster
from paxcast_models.booking.correlation import Correlations
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.examples import make_examples
from paxcast_models.booking.forecaster import Forecaster
from paxcast_models.booking.methods import AUTO, NAMES
from paxcast_models.booking.seasons import day_date, day_number
from paxcast_models.progress import stage

LOOKBACK = 2 * HISTORY  # the oldest example has a history of its own


@dataclass(frozen=True)
class Model:
    """What a model version stores."""

    forecaster: Forecaster
    correlations: Correlations


@dataclass(frozen=True)
class Lesson:
    """The arguments of `make_examples`."""

    shard: Shard
    starts: np.ndarray
    methods: list[str]
    first_fit: int


@dataclass(frozen=True)
class Findings:
    examples: pl.DataFrame
    correlations: Correlations
    finished: np.ndarray  # the days that have a departure to learn from


def last_day(conn: Connection, as_of: date | None) -> date:
    """The last day that there is data for, up to `as_of`."""
    latest = latest_day(conn)
    if latest is None:
        raise Conflict("No sales are stored. Import booking curves first: paxcast import sales FILE.")
    return min(latest, as_of or clock.today())


def lessons(conn: Connection, first_fit: date, as_of: date, methods: list[str]) -> list[Lesson]:
    """The work of making examples for fits from `first_fit` to `as_of`."""
    roster = markets.roster(conn, first_fit)
    shards = markets.shards(conn, roster.markets(), as_of, LOOKBACK + (as_of - first_fit).days)
    return [Lesson(shard, roster.starts, methods, day_number(first_fit)) for shard in shards]


def study(job: Job, lesson: Lesson) -> Findings:
    with job.db.read() as conn:
        curves = markets.load(conn, lesson.shard)
    examples = make_examples(curves, lesson.starts, lesson.methods, lesson.first_fit, job.checkpoint)
    return Findings(examples, Correlations.of(curves, lesson.first_fit), np.unique(curves.day[curves.learnable]))


def train(job: Job, settings: TrainForecasts) -> Save:
    with job.db.read() as conn:
        as_of = last_day(conn, settings.as_of)
        work = lessons(conn, as_of, as_of, list(NAMES))
    found = job.map(study, work, "Learning from past departures", stage(job.progress, 0, 0.8))
    finished = np.concatenate([part.finished for part in found])
    if not len(finished):
        raise Conflict(
            f"No departure has its final sales (0 days before) by {as_of}, so there is nothing to learn from."
        )
    examples, progress = pl.concat(part.examples for part in found), stage(job.progress, 0.8, 1)
    fitted, report = forecaster.fit(examples, NAMES, day_number(as_of), settings.seed, progress)
    model = Model(fitted, Correlations.join([part.correlations for part in found]))
    quality = {
        "series": len(model.correlations.series_id),
        "wape": report.wape.get(AUTO),
        "advanced_pickup_wape": report.wape.get("advanced-pickup"),
    }

    def save(conn: Connection) -> dict[str, object]:
        span = day_date(finished.min()), as_of
        return {
            "model": registry.save(conn, model, settings, seed=settings.seed, span=span, quality=quality, report=report)
        }

    return save


def fit_now(conn: Connection, as_of: date) -> Forecaster:
    """The forecaster that training at `as_of` would save."""
    roster, day = markets.roster(conn, as_of), day_number(as_of)
    shards = markets.shards(conn, roster.markets(), as_of, LOOKBACK)
    examples = markets.each(conn, shards, lambda curves: make_examples(curves, roster.starts, NAMES, day))
    return forecaster.fit(pl.concat(examples), NAMES, day)[0]


def correlations(conn: Connection, wanted: SeriesFilter) -> CorrelationReport:
    """The paper's correlations as the active model found them, averaged over the matching series."""
    version = registry.active(conn, ModelKind.FORECASTS)
    if version is None:
        raise Conflict("No forecast model is active. Train one: paxcast train forecasts.")
    found = registry.load(conn, version, Model).correlations
    chosen = np.isin(found.series_id, series.find(conn, wanted)["series_id"])
    if not chosen.any():
        raise NotFound("The active model was trained on no such series.")
    return CorrelationReport(
        as_of=version.last_day,
        series=chosen.sum(),
        from_last_year=found.last_year[chosen].sum(),
        by_lead=found.by_lead[chosen].mean(axis=0, dtype=float).round(4).tolist(),
        by_lag=found.by_lag[chosen].mean(axis=0, dtype=float).round(4).tolist(),
    )


TRAINING = JobKind(TrainForecasts, train)
