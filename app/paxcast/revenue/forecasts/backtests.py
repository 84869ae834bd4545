"""Backtests: running them in shards, and keeping the latest few."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection, delete, insert, select

from paxcast.data.sales.series import TRIP_NAMES
from paxcast.platform import clock
from paxcast.platform.errors import Conflict, NotFound, TooLarge
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.schemas import Page
from paxcast.revenue.forecasts import learning, markets
from paxcast.revenue.forecasts.markets import Shard
from paxcast.revenue.forecasts.schemas import Backtest, BacktestSettings
from paxcast.revenue.forecasts.tables import backtest_rows, backtests
from paxcast_models import codec
from paxcast_models.booking import backtest, forecaster
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.forecaster import Forecaster
from paxcast_models.booking.seasons import day_date, day_number
from paxcast_models.progress import stage

KEPT = 10
USUAL_DAYS = 90
MAX_ROWS = 20_000_000
COLUMNS = [*TRIP_NAMES, "departure_date", "days_before", "method", "forecast", "low", "high", "actual"]
_ROWS_PER_PART = 250_000


@dataclass(frozen=True)
class Refit:
    examples: pl.DataFrame
    methods: list[str]
    day: int


@dataclass(frozen=True)
class Replay:
    shard: Shard
    forecasters: dict[int, Forecaster]
    days: tuple[int, int]
    horizons: list[int]
    methods: list[str]
    level: float


def refit(job: Job, task: Refit) -> Forecaster:
    return forecaster.fit(task.examples, task.methods, task.day, progress=job.checkpoint)[0]


def replay(job: Job, task: Replay) -> pl.DataFrame:
    with job.db.read() as conn:
        curves = markets.load(conn, task.shard)
    return backtest.replay(curves, task.forecasters, task.days, task.horizons, task.methods, task.level, job.checkpoint)


def run(job: Job, settings: BacktestSettings) -> Save:
    horizons, methods = sorted(set(settings.horizons)), list(dict.fromkeys(settings.methods))
    with job.db.read() as conn:
        first, last, start = _span(conn, settings)
        first_fit = max(first - timedelta(horizons[-1]), start)
        roster = markets.roster(conn, first_fit)
        ids = roster.matching(settings)
        _check_size(len(ids) * ((last - first).days + 1) * len(horizons) * len(methods))
        example_tasks = learning.example_tasks(conn, first_fit, last, methods)
        shards = markets.shards(conn, roster.markets(ids), last, HISTORY + (last - first_fit).days)

    examples = pl.concat(
        job.map(learning.gather, example_tasks, "Learning from past departures", stage(job.progress, 0, 0.3))
    )
    days = backtest.refit_days(day_number(first_fit), day_number(last) - horizons[0], day_number(start))
    refits = [Refit(forecaster.known_at(examples, day), methods, day) for day in days]
    fitted = dict(zip(days, job.map(refit, refits, "Refitting", stage(job.progress, 0.3, 0.6)), strict=True))
    span = day_number(first), day_number(last)
    replays = [Replay(shard, fitted, span, horizons, methods, settings.level) for shard in shards]
    rows = pl.concat(job.map(replay, replays, "Forecasting past departures", stage(job.progress, 0.6, 1)))

    names = roster.names.drop("label").filter(pl.col("series_id").is_in(ids))
    rows = names.join(rows.sort("departure_date", "days_before", "method"), on="series_id", maintain_order="left_right")
    if rows.is_empty():
        raise Conflict(
            f"No departure from {first} to {last} has a final, a snapshot that early, and history before it."
        )
    summary = _summarise(job.id, settings.model_copy(update={"departure_from": first, "departure_to": last}), rows)
    return lambda conn: _keep(conn, summary, rows)


def _span(conn: Connection, settings: BacktestSettings) -> tuple[date, date, date]:
    """The first and last departure dates to forecast, and the first that is stored."""
    last = learning.last_day(conn, settings.departure_to)
    roster = markets.roster(conn, last)
    if not roster.matching(settings):
        raise NotFound("There is no such series.")
    start = day_date(min(market.starts[0] for market in roster.markets()))
    first = max(settings.departure_from or last - timedelta(USUAL_DAYS - 1), start)
    if first > last:
        raise Conflict(f"There is nothing to test: the first departure would be on {first}, and the last on {last}.")
    return first, last, start


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise TooLarge(
            f"This backtest could make {rows:,} forecasts, and the limit is {MAX_ROWS:,}. "
            "Choose fewer series, days, horizons or methods."
        )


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
    for position, part in enumerate(rows.select(COLUMNS).iter_slices(_ROWS_PER_PART)):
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
    """Every forecast that a backtest made, with COLUMNS."""
    get(conn, backtest_id)
    parts = select(backtest_rows.c.frame).filter_by(backtest_id=backtest_id).order_by(backtest_rows.c.position)
    return (codec.decode(part, pl.DataFrame) for part in conn.scalars(parts))


BACKTEST = JobKind(BacktestSettings, run)
