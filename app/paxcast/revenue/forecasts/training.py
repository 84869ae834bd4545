"""Training the forecaster, and reading what training found."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import series
from paxcast.data.sales.schemas import SeriesFilter
from paxcast.platform.errors import Conflict, NotFound
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.revenue.forecasts import context, learning, markets
from paxcast.revenue.forecasts import open_departures as table
from paxcast.revenue.forecasts.context import Context
from paxcast.revenue.forecasts.learning import Model
from paxcast.revenue.forecasts.schemas import LEVEL, CorrelationReport, TrainForecasts
from paxcast_models.booking import forecaster
from paxcast_models.booking.correlation import Correlations
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.methods import AUTO, NAMES
from paxcast_models.booking.outlook import outlook
from paxcast_models.booking.seasons import day_date, day_number
from paxcast_models.errors import Remedy
from paxcast_models.progress import stage


@dataclass(frozen=True)
class ShardResult:
    """What one pass over a shard's curves finds, once there is a forecaster."""

    correlations: Correlations
    forecasts: pl.DataFrame
    finished: np.ndarray  # the days that have a departure to learn from


def finish_shard(job: Job, task: table.Task) -> ShardResult:
    job.checkpoint()
    with job.db.read() as conn:
        curves, day = markets.load(conn, task.shard), day_number(task.shard.as_of)
    forecasts = outlook(curves, task.forecaster, day, AUTO, LEVEL)
    return ShardResult(Correlations.of(curves, day), forecasts, np.unique(curves.day[curves.learnable]))


def train(job: Job, settings: TrainForecasts) -> Save:
    with job.db.read() as conn:
        as_of, latest = learning.last_day(conn, settings.as_of), context.of(conn).as_of
        example_tasks = learning.example_tasks(conn, as_of, as_of, list(NAMES))
        wanted, calendar, sales = markets.roster(conn, as_of).markets(), context.calendar(conn), markets.stamp(conn)
        shards = markets.shards(conn, wanted, as_of, HISTORY)

    examples = job.map(learning.gather, example_tasks, "Learning from past departures", stage(job.progress, 0, 0.3))
    fitting = stage(job.progress, 0.3, 0.4)
    fitted, report = forecaster.fit(pl.concat(examples), NAMES, day_number(as_of), settings.seed, fitting)
    tasks = [table.Task(shard, fitted) for shard in shards]
    found = job.map(finish_shard, tasks, "Working out each series' correlations", stage(job.progress, 0.4, 1))
    finished = np.concatenate([part.finished for part in found])
    if not len(finished):
        raise Conflict(
            f"No departure of the {HISTORY} days to {as_of} has its final sales (0 days before), "
            "so there is nothing to learn from."
        )
    model = Model(fitted, Correlations.join([part.correlations for part in found]))
    span = day_date(finished.min()), as_of
    quality = {
        "series": len(model.correlations.series_id),
        "wape": report.wape.get(AUTO),
        "advanced_pickup_wape": report.wape.get("advanced-pickup"),
    }

    def save(conn: Connection) -> dict[str, object]:
        version = registry.save(conn, model, settings, seed=settings.seed, span=span, quality=quality, report=report)
        if as_of == latest:  # so that the first reader need not go through the curves again
            variant = table.Variant(Context(as_of, version.id, calendar))
            table.keep(conn, variant, sales, wanted, pl.concat(part.forecasts for part in found))
        return {"model": version}

    return save


def correlations(conn: Connection, wanted: SeriesFilter) -> CorrelationReport:
    """The paper's correlations as the active model found them, averaged over the matching series."""
    version = registry.active(conn, ModelKind.FORECASTS)
    if version is None:
        raise Conflict("No forecast model is active.", Remedy("Train one", command="train forecasts"))
    found = registry.load(conn, version, Model).correlations.of_series(
        series.find(conn, wanted)["series_id"].to_numpy()
    )
    if not len(found.series_id):
        raise NotFound("The active model was trained on no such series.")
    return CorrelationReport(
        as_of=version.last_day,
        series=len(found.series_id),
        from_last_year=found.last_year.sum(),
        by_lead=found.by_lead.mean(axis=0, dtype=float).round(4).tolist(),
        by_lag=found.by_lag.mean(axis=0, dtype=float).round(4).tolist(),
    )


TRAINING = JobKind(TrainForecasts, train)
