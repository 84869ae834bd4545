"""Stored sales and trips over HTTP: listing, exporting and deleting them."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from paxcast.data.sales import curves, series
from paxcast.data.sales import service as sales
from paxcast.data.sales.schemas import Departures, SeriesFilter, StoredSeries
from paxcast.data.trips import histories
from paxcast.data.trips import service as trips
from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.files.exports.files import Format
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.schemas import Page, Results

router = api_router("stored data")

_FILE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": FILE_CONTENT}}}


class SeriesQuery(SeriesFilter, Page):
    pass


class ExportQuery(Departures):
    format: Format = "csv"


class Deleted(BaseModel):
    deleted: int = Field(description="The number of departures, or of trips.")


@router.get("/v1/series")
def list_series(query: Annotated[SeriesQuery, Query()], db: Db) -> Results[StoredSeries]:
    """The series that have sales, by name."""
    with db.read() as conn:
        return Results(results=series.list_series(conn, query, query))


@router.get("/v1/sales", **_FILE)
def export_sales(query: Annotated[ExportQuery, Query()], db: Db) -> Response:
    """The stored observations, as a file that imports again unchanged."""
    with db.read() as conn:
        return download(curves.observations(conn, query), "sales", query.format)


@router.get("/v1/trips", **_FILE)
def export_trips(query: Annotated[ExportQuery, Query()], db: Db) -> Response:
    """The stored trips, as a file that imports again unchanged."""
    with db.read() as conn:
        return download(histories.matching(conn, query), "trips", query.format)


@router.delete("/v1/sales")
def delete_sales(wanted: Annotated[Departures, Query()], db: Db) -> Deleted:
    """Forget the curves of a series or a range of departures. At least one filter is required."""
    with db.write() as conn:
        return Deleted(deleted=sales.delete(conn, wanted))


@router.delete("/v1/trips")
def delete_trips(wanted: Annotated[Departures, Query()], db: Db) -> Deleted:
    """Forget the trips on a series or in a range of departures. At least one filter is required."""
    with db.write() as conn:
        return Deleted(deleted=trips.delete(conn, wanted))
