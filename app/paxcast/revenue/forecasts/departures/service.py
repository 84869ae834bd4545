"""Searching, sorting and adding up the forecasts."""

import polars as pl
from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.revenue.forecasts import context, markets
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
from paxcast.revenue.forecasts.schemas import LEFT_OUT, ForecastFilter
from paxcast.revenue.forecasts.totals.counting import Chosen


def page(conn: Connection, query: SelectionPage) -> DepartureList:
    rows = _selected(conn, query)
    results = rows[_order(rows, query).slice(query.offset, query.limit)].to_dicts()
    return DepartureList(**context.of(conn, query.as_of).answer(), total=rows.height, results=results)


def frame(conn: Connection, query: Selection) -> pl.DataFrame:
    """Every page."""
    rows = _selected(conn, query)
    return rows[_order(rows, query)].drop("series_id")


def days(conn: Connection, query: Search) -> DayTotals:
    """Every open day, whatever dates or status the `query` has beside its `Search`."""
    every_day = Search(**query.model_dump(include=set(Search.model_fields)))
    used, rows = context.of(conn, query.as_of), _matching(conn, every_day).filter(~pl.col("status").is_in(LEFT_OUT))
    seats = Chosen(conn, used, markets.roster(conn, used.as_of), rows["series_id"].unique().to_list()).series()
    sold, capacity = pl.coalesce("mean", "sales_in_hand"), pl.col("capacity")
    load = pl.coalesce(pl.col("load_factor") * capacity, "sales_in_hand")
    totals = (
        rows.join(seats.select("series_id", "seats"), on="series_id")
        .group_by("departure_date", "seats")
        .agg(capacity.max(), departures=pl.len(), forecast=sold.sum(), load=pl.when(capacity > 0).then(load).max())
        .group_by("departure_date")
        .agg(
            pl.col("departures").sum(),
            pl.col("forecast").sum().round(2),
            load_factor=(pl.col("load").sum() / capacity.sum().replace(0, None)).round(4),
        )
        .sort("departure_date")
    )
    holidays = calendars.load(conn).holidays(totals["departure_date"].dt.year())
    results = [DayTotal(**row, holiday=holidays.get(row["departure_date"])) for row in totals.to_dicts()]
    return DayTotals(**used.answer(), results=results)


def _matching(conn: Connection, query: Search) -> pl.DataFrame:
    rows = forecasts.find(conn, ForecastFilter(**query.model_dump(include=set(ForecastFilter.model_fields))))
    return rows.filter(pl.col("series_id").is_in(search.series_ids(conn, query.search))) if query.search else rows


def _selected(conn: Connection, query: Selection) -> pl.DataFrame:
    """The fields of `Departure`, by series and date."""
    rows = _matching(conn, query)
    rows = rows.filter(status=query.status.value) if query.status else rows
    return in_force.attach(conn, rows, context.of(conn, query.as_of).as_of).select(list(Departure.model_fields))


def _order(rows: pl.DataFrame, query: Selection) -> pl.Series:
    """Sorting positions spares moving the rows of the pages that nobody looks at."""
    position = pl.int_range(pl.len())
    key = position if query.sort == "series" else pl.col(query.sort)
    return rows.select(
        position.sort_by(key, descending=query.descending, nulls_last=True, maintain_order=True)
    ).to_series()
