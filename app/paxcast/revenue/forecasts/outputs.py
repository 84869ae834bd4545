"""What is worked out a market at a time, such as forecasts and booking limits. `results` stores and reads it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl
from sqlalchemy import Connection, Table

from paxcast.revenue.forecasts.assembly import Loaded, Shard
from paxcast.revenue.forecasts.learning import Fitted
from paxcast.revenue.forecasts.loading import Network
from paxcast.revenue.forecasts.markets import Market
from paxcast_models.booking.curves import HISTORY
from paxcast_models.booking.forecaster import Forecaster

Frames = dict[str, pl.DataFrame]

NO_EXTRA = pl.DataFrame(schema={"series_id": pl.Int64})
STAMPED = ("as_of", "model_version")  # columns of every table, which are filled in for the output


@dataclass(frozen=True)
class Task:
    """A shard's work, before its curves are loaded."""

    shard: Shard
    fitted: Fitted | None
    method: str
    level: float
    extra: pl.DataFrame


@dataclass(frozen=True)
class Work:
    loaded: Loaded
    fitted: Fitted | None  # None for an output that uses no model
    method: str
    level: float
    extra: pl.DataFrame  # the output's rows for these series

    @property
    def forecaster(self) -> Forecaster:
        assert self.fitted
        return self.fitted.forecaster

    @property
    def as_of(self) -> date:
        return self.loaded.shard.as_of

    @property
    def names(self) -> pl.DataFrame:
        return self.loaded.shard.names


@dataclass(frozen=True)
class Output:
    """Named frames, each with a `series_id`: for a leg or a train, that of any one of its series."""

    name: str
    tables: Mapping[str, Table]  # the frames that are stored as rows, for users to read
    make: Callable[[Work], Frames]
    extra: Callable[[Connection, date], pl.DataFrame] | None = None  # what else they depend on, by `series_id`
    packed: Mapping[str, pl.Schema] = field(default_factory=dict)  # the frames that only Paxcast reads
    uses_model: bool = True
    days: int = HISTORY  # of departures before `as_of` that it reads

    @cached_property
    def schemas(self) -> dict[str, pl.Schema]:
        def schema(table: Table) -> pl.Schema:
            return pl.Schema({one.name: one.type.python_type for one in table.c if one.name not in STAMPED})

        return {name: schema(table) for name, table in self.tables.items()} | dict(self.packed)

    def tasks(
        self,
        network: Network,
        wanted: Sequence[Market],
        fitted: Fitted | None,
        method: str,
        level: float,
        extra: pl.DataFrame = NO_EXTRA,
    ) -> list[Task]:
        return [
            Task(shard, fitted, method, level, extra.join(shard.names, "series_id", "semi", maintain_order="left"))
            for shard in network.shards(wanted, network.day, self.days)
        ]

    def run(self, task: Task, loaded: Loaded) -> Frames:
        made = self.make(Work(loaded, task.fitted, task.method, task.level, task.extra))
        return {name: made[name].select(schema.names()).cast(schema) for name, schema in self.schemas.items()}

    def joined(self, parts: Sequence[Frames]) -> Frames:
        return {
            name: pl.concat([schema.to_frame(), *(part[name] for part in parts)], rechunk=True)
            for name, schema in self.schemas.items()
        }


def by_market(rows: pl.DataFrame, wanted: Sequence[Market]) -> list[pl.DataFrame]:
    """The rows of each market, in the order that they have."""
    position = {series_id: n for n, market in enumerate(wanted) for series_id in market.own}
    numbered = rows.with_columns(
        _market=pl.col("series_id").replace_strict(position, default=-1, return_dtype=pl.Int64)
    )
    parts = numbered.partition_by("_market", include_key=False, as_dict=True)
    return [parts[n,] if (n,) in parts else rows.clear() for n in range(len(wanted))]
