"""Forecasts and backtests over HTTP."""

from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import Body, Query, Request, Response

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.files.exports.files import Format
from paxcast.platform.errors import validated
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.schemas import JobRecord
from paxcast.platform.schemas import Page, Results
from paxcast.revenue.forecasts import backtests, detail, schemas, service, sponsors, training

router = api_router("forecasts")

_BACKTEST = {"departure_from": "2025-04-01", "horizons": [1, 7], "methods": ["auto", "model-2"]}
_SPONSORSHIP = {"series": {"service": "G7", "cabin": "second"}, "lender": {"service": "G1", "cabin": "second"}}

# FastAPI takes longer to read these parameters than the answer takes, so the busiest route reads them itself.
_PARAMETERS = [
    {"name": name, "in": "query", "schema": schema}
    for name, schema in schemas.ForecastQuery.model_json_schema()["properties"].items()
]


@router.get("/v1/forecasts", response_model=schemas.ForecastPage, openapi_extra={"parameters": _PARAMETERS})
def list_forecasts(request: Request, db: Db) -> Response:
    """The departures that are on sale at `as_of`, by series and date."""
    query = validated(schemas.ForecastQuery, request.query_params)
    with db.read() as conn:
        page = service.page(conn, query, service.with_overrides(conn, query))
    return Response(msgspec.json.encode(page), media_type="application/json")


@router.get("/v1/forecasts/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_forecasts(query: Annotated[schemas.ForecastExport, Query()], db: Db) -> Response:
    with db.read() as conn:
        return download(service.with_overrides(conn, query), "forecasts", query.format)


@router.get("/v1/forecasts/departure")
def explain_forecast(query: Annotated[schemas.DepartureQuery, Query()], db: Db) -> schemas.DepartureDetail:
    """One departure: its expected path, the past departures used with their weights, and every method's answer."""
    with db.read() as conn:
        return detail.explain(conn, query)


@router.get("/v1/forecasts/correlations")
def read_correlations(wanted: Annotated[SeriesFilter, Query()], db: Db) -> schemas.CorrelationReport:
    """How early sales, and earlier days' finals, have foretold final sales."""
    with db.read() as conn:
        return training.correlations(conn, wanted)


@router.get("/v1/lenders")
def list_lenders(db: Db) -> Results[schemas.StoredSponsorship]:
    with db.read() as conn:
        return Results(results=sponsors.list_sponsorships(conn))


@router.put("/v1/lenders")
def name_lender(
    sponsorship: Annotated[schemas.Sponsorship, Body(examples=[_SPONSORSHIP])], db: Db
) -> Results[schemas.StoredSponsorship]:
    """Name the series whose history a new one borrows until it has enough of its own."""
    with db.write() as conn:
        return Results(results=sponsors.put(conn, sponsorship))


@router.post("/v1/admin/backtests", status_code=202)
def start_backtest(settings: Annotated[schemas.BacktestSettings, Body(examples=[_BACKTEST])], db: Db) -> JobRecord:
    """Backtest in the background. The backtest has the id of its job."""
    with db.write() as conn:
        return jobs.request(conn, settings)


@router.get("/v1/backtests")
def list_backtests(page: Annotated[Page, Query()], db: Db) -> Results[schemas.Backtest]:
    with db.read() as conn:
        return Results(results=backtests.list_backtests(conn, page))


@router.get("/v1/backtests/{backtest_id}")
def read_backtest(backtest_id: UUID, db: Db) -> schemas.Backtest:
    with db.read() as conn:
        return backtests.get(conn, str(backtest_id))


@router.get("/v1/backtests/{backtest_id}/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_backtest(backtest_id: UUID, db: Db, format: Format = "csv") -> Response:
    """Every forecast that the backtest made, beside the actual final."""
    with db.read() as conn:
        return download(backtests.forecasts(conn, str(backtest_id)), "backtest", format)
