"""Gathering the examples that a forecaster is fitted to: in a job, or on the spot."""

import zlib
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.data.sales.curves import latest_day
from paxcast.platform import clock
from paxcast.platform.errors import Conflict
from paxcast.platform.jobs.context import Job
from paxcast.revenue.forecasts import markets
from paxcast.revenue.forecasts.markets import Market, Shard
from paxcast_models.booking import forecaster
from paxcast_models.booking.correlation import Correlations
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.examples import make_examples
from paxcast_models.booking.forecaster import Forecaster
from paxcast_models.booking.methods import NAMES
from paxcast_models.booking.seasons import day_number
from paxcast_models.errors import Remedy

SAMPLE_MARKETS = 40  # more would give the pooled model more examples than it uses
LOOKBACK = 2 * HISTORY  # the oldest example has a history of its own


@dataclass(frozen=True)
class Model:
    """What a model version stores."""

    forecaster: Forecaster
    correlations: Correlations


@dataclass(frozen=True)
class ExampleTask:
    """The arguments of `make_examples`."""

    shard: Shard
    starts: np.ndarray
    methods: list[str]
    first_fit: int


def last_day(conn: Connection, as_of: date | None) -> date:
    """The last day that there is data for, up to `as_of`."""
    latest = latest_day(conn)
    if latest is None:
        raise Conflict("No sales are stored.", Remedy("Import booking curves first", command="import sales FILE"))
    return min(latest, as_of or clock.today())


def example_tasks(conn: Connection, first_fit: date, as_of: date, methods: list[str]) -> list[ExampleTask]:
    """The work of making examples for fits from `first_fit` to `as_of`."""
    sample = _sample(markets.roster(conn, first_fit).markets(), day_number(first_fit))
    starts = np.sort([start for market in sample for start in market.starts])
    shards = markets.shards(conn, sample, as_of, LOOKBACK + (as_of - first_fit).days)
    return [ExampleTask(shard, starts, methods, day_number(first_fit)) for shard in shards]


def gather(job: Job, task: ExampleTask) -> pl.DataFrame:
    with job.db.read() as conn:
        curves = markets.load(conn, task.shard)
    return make_examples(curves, task.starts, task.methods, task.first_fit, job.checkpoint)


def fit_now(conn: Connection, as_of: date) -> Forecaster:
    """The forecaster that training at `as_of` would save."""
    work, day = example_tasks(conn, as_of, as_of, list(NAMES)), day_number(as_of)
    shards = [task.shard for task in work]
    examples = markets.each(conn, shards, lambda curves: make_examples(curves, work[0].starts, NAMES, day))
    return forecaster.fit(pl.concat(examples), NAMES, day)[0]


def _sample(offered: list[Market], day: int) -> list[Market]:
    """Markets in an order that only their names decide, until enough of them had started by `day`."""
    shuffled = sorted(offered, key=lambda market: zlib.crc32(market.name.encode()[::-1]))
    started = np.cumsum([market.starts[0] <= day for market in shuffled])
    return shuffled[: started.searchsorted(SAMPLE_MARKETS) + 1]
