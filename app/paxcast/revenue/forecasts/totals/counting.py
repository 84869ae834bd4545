"""The departures that a total counts: open ones, those that have left, and those that running patterns imply."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from paxcast.revenue.forecasts import results
from paxcast.revenue.forecasts.context import Context
from paxcast.revenue.forecasts.loading import LOOKAHEAD
from paxcast.revenue.forecasts.markets import Market, Roster
from paxcast.revenue.forecasts.outlooks import DEPARTURE, FORECASTS
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.forecasts.schemas import LEFT_OUT, DepartureStatus

_DAY = pl.col("departure_date")


@dataclass(frozen=True)
class Chosen:
    """Some series' share of the forecasts' frames."""

    conn: Connection
    used: Context
    roster: Roster
    ids: Sequence[int]

    def frame(self, name: str) -> pl.LazyFrame:
        wanted: list[Market] = self.roster.markets(self.ids)
        rows = results.frame(self.conn, FORECASTS, name, self.used, wanted).lazy()
        return rows if len(self.ids) == len(self.roster.market_of) else rows.filter(pl.col("series_id").is_in(self.ids))

    def series(self) -> pl.DataFrame:
        """The columns of `summaries.SERIES`.

        Pairs of one service that start or end at the same station share `seats`, even if no timetable gives its stops.
        """
        train = "service", "cabin"
        meets = (pl.col("origin").n_unique().over(*train, "destination") > 1) | (
            pl.col("destination").n_unique().over(*train, "origin") > 1
        )
        keys = self.roster.keys.with_columns(overlaps=(meets & (pl.col("service") != "")).any().over(train))
        rows = self.frame("series").collect().join(keys.select("series_id", "overlaps", *train), on="series_id")
        seats = pl.when("overlaps").then(pl.col("seats").min().over(train)).otherwise("seats")
        return rows.with_columns(seats=seats).drop("overlaps", *train)


def open_departures(chosen: Chosen, first: date, last: date) -> pl.DataFrame:
    """A `margin` is half the width of the interval."""
    rows = in_force.attach(
        chosen.conn, chosen.frame("forecasts").filter(_DAY.is_between(first, last)).collect(), chosen.used.as_of
    )
    figures: dict[str, pl.Expr] = {}
    for prefix, in_hand in {"": "sales_in_hand", "revenue_": "revenue_in_hand"}.items():
        mean, low, high = (pl.col(prefix + name) for name in ("mean", "low", "high"))
        figures |= {
            f"{prefix}in_hand": pl.col(in_hand),
            f"{prefix}mean": pl.when(pl.col("mean").is_null()).then(in_hand).otherwise(mean),
            f"{prefix}margin": (high - low) / 2,
        }
    return rows.select(
        *DEPARTURE,
        "capacity",
        "unconstrained_demand",
        "override",
        counted=~pl.col("status").is_in(LEFT_OUT),
        implied=pl.col("status") == DepartureStatus.IMPLIED.value,
        without_forecast=pl.col("mean").is_null(),
        **figures,
    )


def departed(chosen: Chosen, first: date, last: date) -> pl.DataFrame:
    sales, revenue = pl.col("sales").fill_null(0).cast(pl.Float64), pl.col("revenue").cast(pl.Float64)
    rows = chosen.frame("departed").filter(_DAY.is_between(first, last))
    return rows.select(
        *DEPARTURE,
        "capacity",
        counted="ran",
        without_forecast=~pl.col("is_final"),
        in_hand=sales,
        mean=sales,
        revenue_in_hand=revenue,
        revenue_mean=revenue,
    ).collect()


def implied(chosen: Chosen, first: date, last: date | None) -> pl.DataFrame:
    """Those that nothing is known of, at what their weekday usually sells.

    They are counted up to `last`, and otherwise only among the dates that their series is known to be on sale for.
    """
    as_of, known = chosen.used.as_of, chosen.frame("forecasts").select(DEPARTURE)
    days = pl.date_range(max(first, as_of + timedelta(1)), min(last or date.max, as_of + LOOKAHEAD), eager=True)
    weekly = chosen.frame("weekly")
    if last is None:
        weekly = weekly.join(known.group_by("series_id").agg(known_until=_DAY.max()), on="series_id")
        weekly = weekly.with_columns(until=pl.min_horizontal("until", "known_until")).drop("known_until")
    calendar = pl.LazyFrame({"departure_date": days}).with_columns(weekday=_DAY.dt.weekday() - 1)
    rows = weekly.filter(pl.col("after") < pl.col("until")).join(calendar, on="weekday")
    rows = rows.filter(_DAY.is_between("after", "until", closed="right")).join(known, on=DEPARTURE, how="anti")
    return (
        rows.drop("weekday", "after", "until")
        .with_columns(
            pl.col("mean").fill_null(0),
            counted=True,
            implied=True,
            without_forecast=pl.col("mean").is_null(),
            in_hand=0,
            revenue_in_hand=0 * pl.col("revenue_mean"),
        )
        .collect()
    )
