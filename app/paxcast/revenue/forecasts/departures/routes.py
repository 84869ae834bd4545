"""The table and the calendar of departures over HTTP."""

from typing import Annotated

from fastapi import Query, Response

from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.platform.http.routing import Db, api_router
from paxcast.revenue.forecasts.departures import service
from paxcast.revenue.forecasts.departures.schemas import (
    DayTotals,
    DepartureList,
    Search,
    SelectionExport,
    SelectionPage,
)

router = api_router("forecasts")


@router.get("/v1/departures")
def list_departures(query: Annotated[SelectionPage, Query()], db: Db) -> DepartureList:
    """The forecasts, searched and sorted. For another method or level, use `/v1/forecasts`."""
    with db.read() as conn:
        return service.page(conn, query)


@router.get("/v1/departures/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_departures(query: Annotated[SelectionExport, Query()], db: Db) -> Response:
    with db.read() as conn:
        return download(service.frame(conn, query), "departures", query.format)


@router.get("/v1/departures/days")
def total_days(query: Annotated[Search, Query()], db: Db) -> DayTotals:
    """Forecast sales and load factor for each day."""
    with db.read() as conn:
        return service.days(conn, query)
