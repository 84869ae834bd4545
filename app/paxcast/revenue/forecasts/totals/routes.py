"""Totals over HTTP."""

from typing import Annotated

from fastapi import Query, Response

from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.platform.http.routing import Db, api_router
from paxcast.revenue.forecasts.totals import service
from paxcast.revenue.forecasts.totals.schemas import TotalsExport, TotalsPage, TotalsQuery

router = api_router("forecasts")


@router.get("/v1/forecasts/totals", response_model_exclude_unset=True)
def total_forecasts(query: Annotated[TotalsQuery, Query()], db: Db) -> TotalsPage:
    """Expected tickets and revenue by month, day, market, service, cabin or fare class. Repeat `by` to combine them."""
    with db.read() as conn:
        return service.page(conn, query)


@router.get("/v1/forecasts/totals/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_totals(query: Annotated[TotalsExport, Query()], db: Db) -> Response:
    with db.read() as conn:
        return download(service.find(conn, query), "totals", query.format)
