"""Legs over HTTP."""

from typing import Annotated

from fastapi import Query, Response

from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.platform.http.routing import Db, api_router
from paxcast.revenue.forecasts import service as forecasts
from paxcast.revenue.legs import service
from paxcast.revenue.legs.schemas import LegExport, LegPage, LegQuery

router = api_router("forecasts")


@router.get("/v1/legs")
def list_legs(query: Annotated[LegQuery, Query()], db: Db) -> LegPage:
    """Each open departure's legs, with all the pairs and fare classes that ride them added up."""
    with db.read() as conn:
        return LegPage(**forecasts.page(conn, query, service.find(conn, query)))


@router.get("/v1/legs/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_legs(query: Annotated[LegExport, Query()], db: Db) -> Response:
    with db.read() as conn:
        return download(service.find(conn, query), "legs", query.format)
