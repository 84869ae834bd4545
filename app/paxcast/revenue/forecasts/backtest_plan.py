"""The steps of a backtest: examples, refits and replays. Needs no database."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from paxcast.data.sales.series import NAMES
from paxcast.platform.errors import Conflict, TooLarge
from paxcast.revenue.forecasts import learning
from paxcast.revenue.forecasts.assembly import Loaded, Shard
from paxcast.revenue.forecasts.learning import ExampleTask
from paxcast.revenue.forecasts.loading import Network
from paxcast.revenue.forecasts.schemas import BacktestSettings
from paxcast_models.booking import backtest, forecaster
from paxcast_models.booking.forecaster import Forecaster
from paxcast_models.booking.seasons import day_date, day_number
from paxcast_models.progress import Progress, silent

USUAL_DAYS = 90
MAX_ROWS = 20_000_000
COLUMNS = [
    *("service", "origin", "destination", "cabin", "departure_date", "days_before", "method"),
    *("forecast", "low", "high", "actual", "mean", "scored", "revenue_forecast", "revenue_actual"),
    *("revenue_low", "revenue_high", "fare_class"),
]


@dataclass(frozen=True)
class Refit:
    examples: pl.DataFrame
    methods: list[str]
    day: int

    def run(self, progress: Progress = silent) -> Forecaster:
        return forecaster.fit(self.examples, self.methods, self.day, progress=progress)[0]


@dataclass(frozen=True)
class Replay:
    shard: Shard
    forecasters: dict[int, Forecaster]
    days: tuple[int, int]
    horizons: list[int]
    methods: list[str]
    level: float

    def run(self, loaded: Loaded, progress: Progress = silent) -> pl.DataFrame:
        return backtest.replay(
            loaded.curves, self.forecasters, self.days, self.horizons, self.methods, self.level, progress
        )


@dataclass(frozen=True)
class Plan:
    network: Network  # on the day of the first fit
    ids: list[int]
    first: date  # of the departures to forecast
    last: date
    horizons: list[int]
    methods: list[str]
    level: float
    refit_days: list[int]

    @classmethod
    def of(cls, settings: BacktestSettings, last: date, network_on: Callable[[date], Network]) -> "Plan":
        """`last` is the last departure date to forecast."""
        start = day_date(min(market.starts[0] for market in network_on(last).roster.markets()))
        horizons, methods = sorted(set(settings.horizons)), list(dict.fromkeys(settings.methods))
        first = max(settings.departure_from or last - timedelta(USUAL_DAYS - 1), start)
        if first > last:
            raise Conflict(
                f"There is nothing to test: the first departure would be on {first}, and the last on {last}."
            )
        network = network_on(max(first - timedelta(horizons[-1]), start))
        ids = network.roster.matching(settings)
        if (rows := len(ids) * ((last - first).days + 1) * len(horizons) * len(methods)) > MAX_ROWS:
            raise TooLarge(
                f"This backtest could make {rows:,} forecasts, and the limit is {MAX_ROWS:,}. "
                "Choose fewer series, days, horizons or methods."
            )
        days = backtest.refit_days(day_number(network.day), day_number(last) - horizons[0], day_number(start))
        return cls(network, ids, first, last, horizons, methods, settings.level, days)

    def example_tasks(self) -> list[ExampleTask]:
        return learning.example_tasks(self.network, self.last, self.methods)

    def refits(self, examples: Sequence[pl.DataFrame]) -> list[Refit]:
        joined = pl.concat(examples)
        return [Refit(forecaster.known_at(joined, day), self.methods, day) for day in self.refit_days]

    def replays(self, forecasters: Sequence[Forecaster]) -> list[Replay]:
        fitted, span = (
            dict(zip(self.refit_days, forecasters, strict=True)),
            (day_number(self.first), day_number(self.last)),
        )
        shards = self.network.shards(self.network.roster.markets(self.ids), self.last)
        return [Replay(shard, fitted, span, self.horizons, self.methods, self.level) for shard in shards]

    def rows(self, replayed: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """Every forecast with COLUMNS, by series, date, lead and method."""
        names = self.network.roster.names.select("series_id", *NAMES).filter(pl.col("series_id").is_in(self.ids))
        rows = pl.concat(replayed).sort("departure_date", "days_before", "method")
        rows = names.join(rows, on="series_id", maintain_order="left_right")
        if rows.is_empty():
            raise Conflict(
                f"No departure from {self.first} to {self.last} has a final, a snapshot that early, "
                "and history before it."
            )
        return rows.select(COLUMNS)
