"""Forecasts and backtests of sales in a data frame, by the service's own code and with no database."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from paxcast.data.sales import curves
from paxcast.data.timetable import departures as timetables
from paxcast.data.timetable import versions
from paxcast.data.validation import TIMETABLE
from paxcast.platform import clock
from paxcast.platform.errors import Invalid, validated
from paxcast.revenue.forecasts import learning, loading
from paxcast.revenue.forecasts.assembly import Loaded, Shard, assemble
from paxcast.revenue.forecasts.backtest_plan import Plan
from paxcast.revenue.forecasts.loading import LOOKAHEAD, Network
from paxcast.revenue.forecasts.markets import Roster
from paxcast.revenue.forecasts.outlooks import FORECASTS
from paxcast.revenue.forecasts.schemas import BacktestSettings, Forecast, ForecastFilter
from paxcast_models.booking.methods import AUTO
from paxcast_models.calendar import Calendar

COLUMNS = [name for name in Forecast.model_fields if name not in ("series_id", "override", "override_reason")]


def forecast(
    sales: pl.DataFrame, timetable: pl.DataFrame | None = None, calendar: Calendar | None = None, **options: object
) -> pl.DataFrame:
    """A row for each open departure, with COLUMNS. `options` are the fields of `ForecastFilter`."""
    wanted, source = validated(ForecastFilter, options), _Source.of(sales, timetable, calendar)
    network = source.network(min(wanted.as_of or source.latest_day, clock.today()))
    ids, fitted = network.roster.matching(wanted), learning.fit_now(network, source.load)
    tasks = FORECASTS.tasks(network, network.roster.markets(ids), fitted, wanted.method or AUTO, wanted.level)
    rows = FORECASTS.joined(loading.each(lambda task: FORECASTS.run(task, source.load(task.shard)), tasks))["forecasts"]
    rows = rows.filter(pl.col("series_id").is_in(ids), pl.col("departure_date").is_between(*wanted.span()))
    return network.roster.names.join(rows.sort("departure_date"), on="series_id", maintain_order="left_right")[COLUMNS]


def backtest(
    sales: pl.DataFrame, timetable: pl.DataFrame | None = None, calendar: Calendar | None = None, **options: object
) -> pl.DataFrame:
    """Every forecast of a backtest beside its actual. `options` are the fields of `BacktestSettings`."""
    settings, source = validated(BacktestSettings, options), _Source.of(sales, timetable, calendar)
    plan = Plan.of(settings, min(settings.departure_to or date.max, source.latest_day), source.network)
    examples = loading.each(lambda task: task.run(source.load(task.shard)), plan.example_tasks())
    forecasters = loading.each(lambda task: task.run(), plan.refits(examples))
    return plan.rows(loading.each(lambda task: task.run(source.load(task.shard)), plan.replays(forecasters)))


@dataclass(frozen=True)
class _Source:
    """What the store would hold."""

    series: pl.DataFrame  # as `Roster.of` takes them
    curves: curves.Curves
    timetable: pl.DataFrame
    calendar: Calendar
    latest_day: date

    @classmethod
    def of(cls, sales: pl.DataFrame, timetable: pl.DataFrame | None, calendar: Calendar | None) -> "_Source":
        names, found = curves.from_frame(sales)
        if (latest_day := found.latest_day()) is None:
            raise Invalid("There are no sales to forecast from.")
        timetable = pl.DataFrame(schema=TIMETABLE.schema) if timetable is None else timetable
        as_spelt = versions.keyed(timetable).with_columns(pl.col("stops").str.split(">"))
        days = pl.DataFrame({"series_id": found.series_id.astype(np.int64), "start": found.departure_date})
        sold = names.join(days.group_by("series_id").min(), on="series_id")
        unsold = timetables.expected_series(as_spelt, names).with_row_index("series_id", int(found.series_id.max()) + 1)
        known = pl.concat([sold, unsold], how="diagonal_relaxed").with_columns(revision=0, sponsor_id=None)
        return cls(known, found, timetables.from_frame(timetable, latest_day), calendar or Calendar(), latest_day)

    def network(self, as_of: date) -> Network:
        return Network(as_of, Roster.of(self.series, self.timetable, as_of), self.calendar, self.latest_day)

    def load(self, shard: Shard) -> Loaded:
        theirs = np.isin(self.curves.series_id, shard.names["series_id"]) & (
            self.curves.departure_date >= np.datetime64(shard.first)
        )
        in_range = pl.col("departure_date").is_between(shard.first, shard.as_of + LOOKAHEAD)
        listed = self.timetable.filter(in_range, pl.col("known_from") <= shard.as_of)
        return assemble(shard, self.curves.take(theirs), listed)
