"""Revenue: months by market, departed and forecast, against last year."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import Request, Response
from sqlalchemy import Connection

from paxcast.data.sales.schemas import Departures
from paxcast.entry.console import charts, formats, pickers
from paxcast.entry.console.charts import Chart, Trace
from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import last_page, page
from paxcast.entry.console.routing import EXPORT, console_router
from paxcast.files.exports.downloads import download
from paxcast.files.exports.files import Format
from paxcast.platform.http.routing import Db
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.schemas import Day, Page
from paxcast.revenue.forecasts import context
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.forecasts.totals import service as totals
from paxcast.revenue.forecasts.totals.schemas import TotalsFilter

router = console_router()

MONTHS_BACK, MONTHS_AHEAD = 3, 2  # shown beside the present one, unless dates are asked for

Measure = Literal["revenue", "tickets"]

# What the page calls each figure of a total.
_FIGURES = ("departed", "in_hand", "forecast", "low", "high", "last_year", "last_year_in_hand")
_FIELDS: dict[Measure, tuple[str, ...]] = {
    "tickets": ("departed_sales", "sales_in_hand", "forecast", "low", "high", "last_year_final", "last_year_in_hand"),
    "revenue": (
        "departed_revenue",
        "revenue_in_hand",
        "revenue_forecast",
        "revenue_low",
        "revenue_high",
        "last_year_revenue",
        "last_year_revenue_in_hand",
    ),
}


class View(Departures, Page):
    as_of: Day | None = None
    measure: Measure | None = None
    format: Format = "csv"


@router.get("/console/revenue")
def show_revenue(request: Request, view: Annotated[View, filled(View, limit=15)], db: Db) -> Response:
    with db.read() as conn:
        if registry.active_id(conn, ModelKind.FORECASTS) is None:
            return page(request, "revenue.html", months=None)
        view = _dated(conn, view)
        serving, lists = context.of(conn, view.as_of), pickers.of(conn, view)
        by_month, by_market = _totals(conn, view, "month"), _totals(conn, view, "month", "market")
    priced = by_month["revenue_forecast"].is_not_null().any()
    measure = view.measure or ("revenue" if priced else "tickets")
    months, by_market = _measured(by_month, measure).to_dicts(), _measured(by_market, measure)
    markets = by_market.group_by("origin", "destination").agg(pl.col("forecast").sum(), months=pl.struct(pl.all()))
    markets = markets.sort("forecast", "origin", "destination", descending=[True, False, False])
    if view.offset >= markets.height > 0:
        return last_page(request, markets.height, view.limit)
    return page(
        request,
        "revenue.html",
        view=view,
        serving=serving,
        pickers=lists,
        priced=priced,
        measure=measure,
        months=months,
        plot=_chart(months, measure),
        markets=markets.slice(view.offset, view.limit).to_dicts(),
        market_count=markets.height,
    )


@router.get("/console/revenue/export", responses=EXPORT)
def export(view: Annotated[View, filled(View)], db: Db) -> Response:
    with db.read() as conn:
        return download(_totals(conn, _dated(conn, view), "month", "market"), "totals", view.format)


def _dated(conn: Connection, view: View) -> View:
    """With both dates, so that the last month counts the departures that are not yet on sale."""
    past = in_force.past_day(conn, view.as_of)
    present = past or context.of(conn).as_of
    first = view.departure_from or _month_start(min(present, view.departure_to or present), -MONTHS_BACK)
    last = view.departure_to or _month_start(max(present, first), MONTHS_AHEAD + 1) - timedelta(1)
    return view.model_copy(update={"as_of": past, "departure_from": first, "departure_to": last})


def _month_start(day: date, months_later: int) -> date:
    years, month = divmod(day.month - 1 + months_later, 12)
    return date(day.year + years, month + 1, 1)


def _totals(conn: Connection, view: View, *by: str) -> pl.DataFrame:
    wanted = view.model_dump(include={*Departures.model_fields, "as_of"})
    return totals.find(conn, TotalsFilter(**wanted, by=by, include_departed=True))


def _measured(found: pl.DataFrame, measure: Measure) -> pl.DataFrame:
    figures = {name: pl.col(field) for name, field in zip(_FIGURES, _FIELDS[measure], strict=True)}
    return found.with_columns(
        **figures, month=pl.col("month").str.to_date("%Y-%m"), open=pl.col("departures") - pl.col("departed")
    )


def _chart(months: list[dict[str, Any]], measure: Measure) -> Chart:
    def points(*names: str) -> list[Any]:
        return [(position, *(month[name] for name in names)) for position, month in enumerate(months)]

    traces = [
        Trace("Last year", "dots", "last-year", points("last_year")),
        Trace("80% band", "whiskers", "sold", [point for point in points("low", "high") if months[point[0]]["open"]]),
        Trace("Departed", "bars", "departed", points("departed")),
        Trace("In hand", "bars", "forecast", points("in_hand")),
        Trace("Forecast", "bars", "to-come", points("forecast")),
    ]
    names = charts.categories("", [f"{month['month']:%b ’%y}" for month in months], most_ticks=6)
    return Chart(f"Each month's {measure}", names, charts.scale(formats.words(measure), charts.heights(traces)), traces)
