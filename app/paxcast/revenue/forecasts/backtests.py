"""Backtests: running them as jobs, and keeping the latest few."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from sqlalchemy import Connection, delete, insert, select

from paxcast.data.sales import curves
from paxcast.platform import clock
from paxcast.platform.errors import NotFound
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.schemas import Page
from paxcast.revenue.forecasts import loading, training
from paxcast.revenue.forecasts.backtest_plan import Plan, Refit, Replay
from paxcast.revenue.forecasts.schemas import Backtest, BacktestSettings
from paxcast.revenue.forecasts.tables import backtest_rows, backtests
from paxcast_models import codec
from paxcast_models.booking import backtest
from paxcast_models.booking.forecaster import Forecaster
from paxcast_models.progress import stage

KEPT = 10
_ROWS_PER_PART = 250_000


def refit(job: Job, task: Refit) -> Forecaster:
    return task.run(job.checkpoint)


def replay(job: Job, task: Replay) -> pl.DataFrame:
    return task.run(loading.load(job.db, task.shard), job.checkpoint)


def run(job: Job, settings: BacktestSettings) -> Save:
    with job.db.read() as conn:
        last = training.last_day(curves.latest_day(conn), settings.departure_to)
        plan = Plan.of(settings, last, partial(loading.network, conn))

    gathering, fitting, replaying = (stage(job.progress, *span) for span in ((0, 0.3), (0.3, 0.6), (0.6, 1)))
    examples = job.map(training.gather, plan.example_tasks(), "Learning from past departures", gathering)
    forecasters = job.map(refit, plan.refits(examples), "Refitting", fitting)
    rows = plan.rows(job.map(replay, plan.replays(forecasters), "Forecasting past departures", replaying))
    summary = _summarise(job.id, settings.model_copy(update={"departure_from": plan.first, "departure_to": last}), rows)
    return lambda conn: _keep(conn, summary, rows)


def _summarise(job_id: str, settings: BacktestSettings, rows: pl.DataFrame) -> Backtest:
    rows = rows.with_columns(weekday=pl.col("departure_date").dt.weekday() - 1)

    def scores(*by: str) -> list[dict[str, object]]:
        return backtest.score(rows, "method", *by).to_dicts()

    return Backtest(
        id=job_id,
        created_at=clock.now(),
        settings=settings,
        by_method=scores(),
        by_lead=scores("days_before"),
        by_weekday=scores("weekday"),
        by_lead_and_weekday=scores("days_before", "weekday"),
    )


def _keep(conn: Connection, summary: Backtest, rows: pl.DataFrame) -> dict[str, object]:
    stored = summary.model_dump(mode="json")
    conn.execute(insert(backtests).values(id=summary.id, created_at=summary.created_at, summary=stored))
    for position, part in enumerate(rows.iter_slices(_ROWS_PER_PART)):
        conn.execute(insert(backtest_rows).values(backtest_id=summary.id, position=position, frame=codec.encode(part)))
    newest = select(backtests.c.id).order_by(backtests.c.created_at.desc()).limit(KEPT)
    conn.execute(delete(backtests).where(backtests.c.id.not_in(newest)))
    return {"backtest_id": summary.id, "by_method": summary.by_method}


def list_backtests(conn: Connection, page: Page) -> list[Backtest]:
    """Newest first."""
    query = select(backtests.c.summary).order_by(backtests.c.created_at.desc()).limit(page.limit).offset(page.offset)
    return [Backtest(**summary) for summary in conn.scalars(query)]


def latest(conn: Connection) -> Backtest | None:
    return next(iter(list_backtests(conn, Page(limit=1))), None)


def get(conn: Connection, backtest_id: str) -> Backtest:
    summary = conn.scalar(select(backtests.c.summary).filter_by(id=backtest_id))
    if summary is None:
        raise NotFound(
            f"There is no such backtest. Its job may not have finished, and only the latest {KEPT} are kept."
        )
    return Backtest(**summary)


def forecasts(conn: Connection, backtest_id: str) -> Iterator[pl.DataFrame]:
    """Every forecast that a backtest made."""
    get(conn, backtest_id)
    parts = select(backtest_rows.c.frame).filter_by(backtest_id=backtest_id).order_by(backtest_rows.c.position)
    return (codec.decode(part, pl.DataFrame) for part in conn.scalars(parts))


BACKTEST = JobKind(BacktestSettings, run)
