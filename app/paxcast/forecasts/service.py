"""Forecasts of open departures, and their totals."""

from typing import Any

import polars as pl
from sqlalchemy import Connection

from paxcast.forecasts import basis, markets, table
from paxcast.forecasts.markets import Market
from paxcast.forecasts.schemas import ForecastFilter, ForecastQuery, Question, TotalsQuery
from paxcast.forecasts.table import Edition
from paxcast.overrides import in_force


def open_departures(conn: Connection) -> pl.DataFrame:
    """Every open departure by `auto`, as of the latest day with data."""
    return table.everything(conn)


def stamp(conn: Connection) -> str:
    """Text that changes whenever `open_departures` does."""
    return table.stamp(conn, Edition(basis.of(conn)))


def find(conn: Connection, wanted: ForecastFilter) -> pl.DataFrame:
    """The matching open departures, by series and date."""
    edition = Edition(basis.of(conn, wanted.as_of), wanted.method, wanted.level)
    ids, found = locate(conn, edition, wanted)
    day = pl.col("departure_date")
    conditions = [pl.col("series_id").is_in(ids)]
    conditions += [day >= first for first in (wanted.departure_date, wanted.departure_from) if first]
    conditions += [day <= last for last in (wanted.departure_date, wanted.departure_to) if last]
    return table.covering(conn, edition, found).filter(conditions)


def with_overrides(conn: Connection, wanted: ForecastFilter) -> pl.DataFrame:
    return in_force.attach(conn, find(conn, wanted), basis.of(conn, wanted.as_of).as_of)


def totals(conn: Connection, query: TotalsQuery) -> pl.DataFrame:
    """Sums of the means: medians lie below them, and would add up to too little."""
    keys = [name for by in dict.fromkeys(query.by) for name in (["origin", "destination"] if by == "market" else [by])]

    def if_complete(name: str) -> pl.Expr:
        return pl.when(pl.col(name).null_count() == 0).then(pl.col(name).sum().round(2))

    sums = (
        find(conn, query)
        .group_by(keys)
        .agg(
            departures=pl.len(),
            without_forecast=pl.col("mean").null_count(),
            sales_in_hand=pl.col("sales_in_hand").sum(),
            forecast=pl.coalesce("mean", "sales_in_hand").sum().round(2),
            capacity=if_complete("capacity"),
            unconstrained_demand=if_complete("unconstrained_demand"),
        )
    )
    return sums.sort(keys)


def page(conn: Connection, query: ForecastQuery, rows: pl.DataFrame) -> dict[str, Any]:
    """The page of `rows` that `query` asks for, with the fields of `Paged`."""
    used, end = basis.of(conn, query.as_of), query.offset + query.limit
    return {
        "as_of": used.as_of,
        "level": query.level,
        "model_version": used.model_version,
        "total": rows.height,
        "next_offset": end if end < rows.height else None,
        "results": rows.slice(query.offset, query.limit).rows(named=True),
    }


def locate(conn: Connection, edition: Edition, wanted: Question) -> tuple[list[int], list[Market]]:
    """The ids of the matching series, and their markets."""
    roster = markets.roster(conn, edition.basis.as_of)
    ids = [found for found in roster.matching(wanted) if wanted.series_id in (None, found)]
    return ids, roster.markets(ids)
