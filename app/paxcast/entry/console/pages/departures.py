"""Departures: a calendar heat map, and the table beneath it."""

from calendar import Calendar
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Literal

from fastapi import Request, Response

from paxcast.entry.console import pickers
from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import last_page, page
from paxcast.entry.console.routing import EXPORT, console_router
from paxcast.platform.http.routing import Db
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.revenue.forecasts.departures import service as departures
from paxcast.revenue.forecasts.departures.routes import export_departures
from paxcast.revenue.forecasts.departures.schemas import DayTotal, SelectionExport, SelectionPage
from paxcast.revenue.forecasts.overrides import in_force

router = console_router()

SHADES = 7  # as many as the stylesheet has
LOOK_BACK = timedelta(30)  # offered when nothing is on sale any more

Measure = Literal["forecast", "load_factor"]


class View(SelectionPage):
    measure: Measure = "forecast"


@dataclass(frozen=True)
class HeatMap:
    months: dict[date, list[list[date]]]  # the weeks of each month, by its first day
    days: dict[date, DayTotal]
    shades: dict[date, int]
    least: float
    most: float


@router.get("/console/departures")
def show_departures(request: Request, query: Annotated[View, filled(View, limit=25)], db: Db) -> Response:
    with db.read() as conn:
        if registry.active_id(conn, ModelKind.FORECASTS) is None:
            return page(request, "departures.html", table=None)
        query.as_of = in_force.past_day(conn, query.as_of)
        table = departures.page(conn, query)
        if query.offset and not table.results:
            return last_page(request, table.total, query.limit)
        return page(
            request,
            "departures.html",
            query=query,
            pickers=pickers.of(conn, query),
            heat=_heat_map(departures.days(conn, query).results, query.measure),
            table=table,
            earlier=table.as_of - LOOK_BACK,
        )


@router.get("/console/departures/export", responses=EXPORT)
def export(query: Annotated[SelectionExport, filled(SelectionExport)], db: Db) -> Response:
    with db.read() as conn:
        query.as_of = in_force.past_day(conn, query.as_of)
    return export_departures(query, db)


def _heat_map(totals: list[DayTotal], measure: Measure) -> HeatMap:
    days = {total.departure_date: total for total in totals}
    values = {day: value for day, total in days.items() if (value := getattr(total, measure)) is not None}
    least, most = min(values.values(), default=0), max(values.values(), default=0)
    shades = {day: round((SHADES - 1) * (value - least) / (most - least or 1)) for day, value in values.items()}
    firsts = dict.fromkeys(day.replace(day=1) for day in days)
    months = {first: Calendar().monthdatescalendar(first.year, first.month) for first in firsts}
    return HeatMap(months, days, shades, least, most)
