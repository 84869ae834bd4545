"""Training the forecaster, and reading what training found."""

from dataclasses import asdict, dataclass, replace
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales import curves
from paxcast.data.sales.schemas import SeriesFilter
from paxcast.platform import clock
from paxcast.platform.errors import Conflict, NotFound
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.revenue.forecasts import context, learning, loading, markets, results
from paxcast.revenue.forecasts.issued import record
from paxcast.revenue.forecasts.learning import ExampleTask, Model
from paxcast.revenue.forecasts.outlooks import FORECASTS
from paxcast.revenue.forecasts.outputs import NO_EXTRA, Frames, Task
from paxcast.revenue.forecasts.schemas import LEVEL, CorrelationReport, TrainForecasts
from paxcast_models.booking.correlation import Correlations
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.methods import NAMES
from paxcast_models.booking.seasons import day_date
from paxcast_models.errors import Remedy
from paxcast_models.progress import stage

UNMEASURED = "There are too few past departures to measure its accuracy."


@dataclass(frozen=True)
class ShardResult:
    """What one pass over a shard's curves finds, once there is a forecaster."""

    correlations: Correlations
    outlook: Frames
    finished: np.ndarray  # the days that have a departure to learn from


def gather(job: Job, task: ExampleTask) -> pl.DataFrame:
    return task.run(loading.load(job.db, task.shard), job.checkpoint)


def finish_shard(job: Job, task: Task) -> ShardResult:
    job.checkpoint()
    loaded = loading.load(job.db, task.shard)
    finished = np.unique(loaded.curves.day[loaded.curves.learnable])
    return ShardResult(Correlations.of(loaded.curves, loaded.origin), FORECASTS.run(task, loaded), finished)


def last_day(latest: date | None, as_of: date | None) -> date:
    """The `latest` day with sales, or `as_of` if that is earlier."""
    if latest is None:
        raise Conflict("No sales are stored.", Remedy("Import booking curves first", command="import sales FILE"))
    return min(latest, as_of or clock.today())


def train(job: Job, settings: TrainForecasts) -> Save:
    with job.db.read() as conn:
        as_of, present = last_day(curves.latest_day(conn), settings.as_of), context.of(conn, method=settings.method)
        network = loading.network(conn, as_of)

    example_tasks, wanted = learning.example_tasks(network, as_of, list(NAMES)), network.roster.markets()
    examples = job.map(gather, example_tasks, "Learning from past departures", stage(job.progress, 0, 0.3))
    fitted, report = learning.fit(pl.concat(examples), as_of, settings.seed, stage(job.progress, 0.3, 0.4))
    tasks = FORECASTS.tasks(network, wanted, fitted, settings.method, LEVEL)
    found = job.map(finish_shard, tasks, "Forecasting", stage(job.progress, 0.4, 1))
    finished = np.concatenate([part.finished for part in found])
    if not len(finished):
        raise Conflict(
            f"No departure of the {HISTORY} days to {as_of} has its final sales (0 days before), "
            "so there is nothing to learn from."
        )
    model = Model(fitted, Correlations.join([part.correlations for part in found]))
    quality = {
        "series": len(model.correlations.series_id),
        "wape": report.wape.get(settings.method),
        "advanced_pickup_wape": report.wape.get("advanced-pickup"),
    }

    def save(conn: Connection) -> dict[str, object]:
        version = registry.save(
            conn,
            model,
            settings,
            seed=settings.seed,
            span=(day_date(finished.min()), as_of),
            quality=quality,
            report=asdict(report) | {"calendar": context.fingerprint(network.calendar)},
            held_back=None if report.measured else UNMEASURED,
        )
        if version.active and as_of == present.as_of:  # so that no other job need go through the curves again
            used = replace(present, model_version=version.id, model_stamp=context.stamp_of(version))
            outlook = FORECASTS.joined([part.outlook for part in found])
            refresh = results.Refresh(FORECASTS, used, network.roster, wanted, outlook, NO_EXTRA)
            results.store(conn, refresh)
            record.keep(conn, refresh)
        return {"model": version}

    return save


def correlations(conn: Connection, wanted: SeriesFilter) -> CorrelationReport:
    """The paper's correlations as the active model found them, averaged over the matching series."""
    version = registry.active(conn, ModelKind.FORECASTS)
    if version is None:
        raise Conflict("No forecast model is active.", Remedy("Train one", command="train forecasts"))
    ids = markets.roster(conn, context.of(conn).as_of).matching(wanted)
    found = registry.load(conn, version, Model).correlations.of_series(np.array(ids))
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
