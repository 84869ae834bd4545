"""Stored data as downloads."""

from typing import Annotated, Any

from fastapi import Query, Response

from paxcast.data.sales import curves
from paxcast.data.sales.schemas import Departures
from paxcast.data.trips import histories
from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.files.exports.files import Format
from paxcast.platform.http.routing import Db, api_router

router = api_router("stored data")

_FILE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": FILE_CONTENT}}}


class ExportQuery(Departures):
    format: Format = "csv"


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
