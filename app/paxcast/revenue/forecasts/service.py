"""Forecasts of open departures, and their totals."""

from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from paxcast.platform.store import revisions
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts import context, markets
from paxcast.revenue.forecasts import open_departures as table
from paxcast.revenue.forecasts.context import Context
from paxcast.revenue.forecasts.markets import Market
from paxcast.revenue.forecasts.open_departures import Variant
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.forecasts.schemas import ForecastFilter, ForecastQuery, Question, TotalsQuery
from paxcast_models.booking.seasons import day_number


def open_departures(conn: Connection) -> pl.DataFrame:
    """Every open departure by `auto`, as of the latest day with data."""
    return table.everything(conn)


def stamp(conn: Connection) -> str:
    """Text that changes whenever `open_departures` does."""
    return table.stamp(conn, Variant(context.of(conn)))


def find(conn: Connection, wanted: ForecastFilter) -> pl.DataFrame:
    """The matching open departures, by series and date."""
    variant = Variant(context.of(conn, wanted.as_of), wanted.method, wanted.level)
    ids, found = locate(conn, variant.context, wanted)
    departs = pl.col("departure_date").is_between(*wanted.span())
    return table.covering(conn, variant, found).filter(pl.col("series_id").is_in(ids), departs)


def with_overrides(conn: Connection, wanted: ForecastFilter) -> pl.DataFrame:
    """The same, with analysts' figures beside the model's."""
    variant = Variant(context.of(conn, wanted.as_of), wanted.method, wanted.level)
    ids, found = locate(conn, variant.context, wanted)
    if len(ids) != 1:
        return in_force.attach(conn, find(conn, wanted), variant.context.as_of)

    # One series is what other systems ask for all day, and a slice costs a tenth of a filter.
    def index() -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
        rows = in_force.attach(conn, table.covering(conn, variant, found), variant.context.as_of)
        return rows, rows["series_id"].to_numpy(), rows["departure_date"].to_physical().to_numpy()

    state = variant.stamp, found[0].stamp, revisions.stamp(conn, "overrides")
    rows, series_ids, days = remember(conn, ("forecasts with overrides", found[0].name), state, index)
    first, last = map(day_number, wanted.span())
    (chosen,) = np.nonzero((series_ids == ids[0]) & (days >= first) & (days <= last))
    return rows.slice(int(chosen[0]) if len(chosen) else 0, len(chosen))


def totals(conn: Connection, query: TotalsQuery) -> pl.DataFrame:
    """Sums of the means: medians lie below them, and would add up to too little."""
    keys = [name for by in dict.fromkeys(query.by) for name in (["origin", "destination"] if by == "market" else [by])]

    def if_complete(name: str) -> pl.Expr:
        return pl.when(pl.col(name).null_count() == 0).then(pl.col(name).sum().round(2))

    sums = (
        find(conn, query)
        .group_by(pl.col(key).cast(pl.String).str.to_lowercase().alias(f"any case {key}") for key in keys)
        .agg(
            pl.col(keys).first(),
            departures=pl.len(),
            without_forecast=pl.col("mean").null_count(),
            sales_in_hand=pl.col("sales_in_hand").sum(),
            forecast=pl.coalesce("mean", "sales_in_hand").sum().round(2),
            capacity=if_complete("capacity"),
            unconstrained_demand=if_complete("unconstrained_demand"),
        )
    )
    return sums.drop("^any case .*$").sort(keys)


def page(conn: Connection, query: ForecastQuery, rows: pl.DataFrame) -> dict[str, Any]:
    """The page of `rows` that `query` asks for, with the fields of `Paged`."""
    used, end = context.of(conn, query.as_of), query.offset + query.limit
    return {
        "as_of": used.as_of,
        "level": query.level,
        "model_version": used.model_version,
        "total": rows.height,
        "next_offset": end if end < rows.height else None,
        "results": rows.slice(query.offset, query.limit).rows(named=True),
    }


def locate(conn: Connection, used: Context, wanted: Question) -> tuple[list[int], list[Market]]:
    """The ids of the matching series, and their markets."""
    roster = markets.roster(conn, used.as_of)
    ids = [found for found in roster.matching(wanted) if wanted.series_id in (None, found)]
    return ids, roster.markets(ids)
