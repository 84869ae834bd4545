"""Searching, sorting and adding up the forecasts."""

from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.revenue.forecasts import context
from paxcast.revenue.forecasts import service as forecasts
from paxcast.revenue.forecasts.departures import search
from paxcast.revenue.forecasts.departures.schemas import (
    DayTotal,
    DayTotals,
    Departure,
    DepartureList,
    Search,
    Selection,
    SelectionPage,
)
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.forecasts.schemas import ForecastFilter


def page(conn: Connection, query: SelectionPage) -> DepartureList:
    rows = _selected(conn, query)
    results = rows[_order(rows, query).slice(query.offset, query.limit)].to_dicts()
    return DepartureList.model_validate(
        {"as_of": context.of(conn, query.as_of).as_of, "total": rows.height, "results": results}
    )


def frame(conn: Connection, query: Selection) -> pl.DataFrame:
    """Every page."""
    rows = _selected(conn, query)
    return rows[_order(rows, query)].drop("series_id")


def days(conn: Connection, query: Search) -> DayTotals:
    sold, capacity = pl.coalesce("mean", "sales_in_hand"), pl.col("capacity")
    totals = (
        _matching(conn, query)
        .with_columns(sold=sold, seated=pl.when(capacity > 0).then(sold))
        .group_by("departure_date")
        .agg(
            departures=pl.len(),
            forecast=pl.col("sold").sum().round(2),
            load_factor=(pl.col("seated").sum() / capacity.sum().replace(0, None)).round(4),
        )
        .sort("departure_date")
    )
    holidays = calendars.load(conn).holidays(totals["departure_date"].dt.year())
    results = [DayTotal(**row, holiday=holidays.get(row["departure_date"])) for row in totals.to_dicts()]
    return DayTotals(as_of=context.of(conn, query.as_of).as_of, results=results)


def _matching(conn: Connection, query: Search) -> pl.DataFrame:
    rows = forecasts.find(conn, ForecastFilter(as_of=query.as_of)) if query.as_of else forecasts.open_departures(conn)
    return rows.filter(pl.col("series_id").is_in(search.series_ids(conn, query.search))) if query.search else rows


def _selected(conn: Connection, query: Selection) -> pl.DataFrame:
    """The fields of `Departure`, by series and date."""
    in_range = pl.col("departure_date").is_between(query.departure_from or date.min, query.departure_to or date.max)
    rows = in_force.attach(conn, _matching(conn, query).filter(in_range), context.of(conn, query.as_of).as_of)
    load_factor = (pl.col("forecast") / pl.col("capacity").replace(0, None)).round(4)
    return rows.with_columns(load_factor=load_factor).select(list(Departure.model_fields))


def _order(rows: pl.DataFrame, query: Selection) -> pl.Series:
    """Sorting positions spares moving the rows of the pages that nobody looks at."""
    position = pl.int_range(pl.len())
    key = position if query.sort == "series" else pl.col(query.sort)
    return rows.select(
        position.sort_by(key, descending=query.descending, nulls_last=True, maintain_order=True)
    ).to_series()
