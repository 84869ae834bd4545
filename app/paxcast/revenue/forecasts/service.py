"""Forecasts of open departures."""

from typing import Any

import polars as pl
from sqlalchemy import Connection

from paxcast.revenue.forecasts import context, markets, results
from paxcast.revenue.forecasts.issued import record
from paxcast.revenue.forecasts.outlooks import FORECASTS
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.forecasts.schemas import Forecast, ForecastFilter, ForecastQuery, RefreshForecasts

COLUMNS = list(Forecast.model_fields)
REFRESH = results.job(FORECASTS, RefreshForecasts, record.keep)


def find(conn: Connection, wanted: ForecastFilter) -> pl.DataFrame:
    """The matching open departures, by series and date, with the fields of `Forecast` but for overrides."""
    return results.read(conn, FORECASTS, "forecasts", wanted)


def with_overrides(conn: Connection, wanted: ForecastFilter) -> pl.DataFrame:
    """The same, with analysts' figures beside the model's."""
    return in_force.attach(conn, find(conn, wanted), context.asked(conn, wanted).as_of)[COLUMNS]


def open_departures(conn: Connection) -> pl.DataFrame:
    """Every open departure by the usual method, as of the latest day with data."""
    return find(conn, ForecastFilter())


def stamp(conn: Connection) -> str:
    """Text that changes whenever `open_departures` does."""
    return f"{context.of(conn).stamp} {markets.stamp(conn)}"


def page(conn: Connection, query: ForecastQuery, rows: pl.DataFrame) -> dict[str, Any]:
    """The page of `rows` that `query` asks for, with the fields of `Paged`."""
    end = query.offset + query.limit
    return context.asked(conn, query).answer() | {
        "total": rows.height,
        "next_offset": end if end < rows.height else None,
        "results": rows.slice(query.offset, query.limit).rows(named=True),
    }
