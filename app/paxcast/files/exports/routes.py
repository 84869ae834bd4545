"""Stored data as downloads."""

from typing import Annotated, Any

from fastapi import Query, Response

from paxcast.data.sales.schemas import Dates, Departures
from paxcast.data.schemas import Data
from paxcast.files.exports import stored
from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.files.exports.files import Format
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.store.database import Database

router = api_router("stored data")

_FILE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": FILE_CONTENT}}}


class ExportQuery(Departures):
    format: Format = "csv"


class FeaturesExportQuery(Dates):
    format: Format = "csv"


@router.get("/v1/sales", **_FILE)
def export_sales(query: Annotated[ExportQuery, Query()], db: Db) -> Response:
    """The stored observations, as a file that imports again unchanged."""
    return _export(db, "sales", query, query.format)


@router.get("/v1/trips", **_FILE)
def export_trips(query: Annotated[ExportQuery, Query()], db: Db) -> Response:
    """The stored trips, as a file that imports again unchanged."""
    return _export(db, "trips", query, query.format)


@router.get("/v1/timetable", **_FILE)
def export_timetable(query: Annotated[ExportQuery, Query()], db: Db) -> Response:
    """The timetable as it stands, as a file that imports again unchanged."""
    return _export(db, "timetable", query, query.format)


@router.get("/v1/features", **_FILE)
def export_imported_features(query: Annotated[FeaturesExportQuery, Query()], db: Db) -> Response:
    """The imported feature rows, as a file that imports again unchanged."""
    return _export(db, "features", query.as_departures(), query.format)


def _export(db: Database, data: Data, wanted: Departures, file_format: Format) -> Response:
    with db.read() as conn:
        return download(stored.frames(conn, data, wanted), data, file_format)
