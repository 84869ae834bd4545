"""Gathering the examples that a forecaster learns from, and fitting it. Needs no database."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from paxcast.revenue.forecasts import loading
from paxcast.revenue.forecasts.assembly import Loaded, Shard
from paxcast.revenue.forecasts.loading import Network
from paxcast.revenue.forecasts.markets import Market
from paxcast_models.booking import forecaster
from paxcast_models.booking.correlation import Correlations
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.examples import make_examples
from paxcast_models.booking.forecaster import Forecaster, Report
from paxcast_models.booking.methods import NAMES
from paxcast_models.booking.seasons import day_number
from paxcast_models.booking.totals import Dependence
from paxcast_models.progress import Progress, silent

SAMPLE_MARKETS = 40  # more would give the pooled model more examples than it uses
LOOKBACK = 2 * HISTORY  # the oldest example has a history of its own


@dataclass(frozen=True)
class Fitted:
    """What forecasts and their totals need."""

    forecaster: Forecaster
    dependence: Dependence


@dataclass(frozen=True)
class Model:
    """What a model version stores."""

    fitted: Fitted
    correlations: Correlations


@dataclass(frozen=True)
class ExampleTask:
    """The arguments of `make_examples`."""

    shard: Shard
    starts: np.ndarray
    methods: list[str]

    def run(self, loaded: Loaded, progress: Progress = silent) -> pl.DataFrame:
        return make_examples(loaded.curves, self.starts, self.methods, self.shard.first_origin, progress)


def example_tasks(network: Network, as_of: date, methods: list[str]) -> list[ExampleTask]:
    """The work of making examples for fits from the network's day to `as_of`."""
    sample = _sample(network.roster.markets(), day_number(network.day))
    starts = np.sort([start for market in sample for start in market.starts])
    return [ExampleTask(shard, starts, methods) for shard in network.shards(sample, as_of, LOOKBACK)]


def fit(examples: pl.DataFrame, as_of: date, seed: int = 0, progress: Progress = silent) -> tuple[Fitted, Report]:
    found, report = forecaster.fit(examples, NAMES, day_number(as_of), seed, progress)
    return Fitted(found, Dependence.fit(forecaster.known_at(examples, day_number(as_of)))), report


def fit_now(network: Network, load: Callable[[Shard], Loaded]) -> Fitted:
    """What training on the network's day would save."""
    tasks = example_tasks(network, network.day, list(NAMES))
    return fit(pl.concat(loading.each(lambda task: task.run(load(task.shard)), tasks)), network.day)[0]


def _sample(offered: list[Market], day: int) -> list[Market]:
    """Markets in an order that only their names decide, until enough of them had started by `day`."""
    shuffled = sorted(offered, key=lambda market: zlib.crc32(market.name.encode()[::-1]))
    started = [market for market in shuffled if market.starts[0] <= day]
    later = [market for market in shuffled if market.starts[0] > day]
    return (started + later)[:SAMPLE_MARKETS]
