"""Booking limits over HTTP."""

from typing import Annotated, Any

import msgspec
import polars as pl
from fastapi import Query, Response

from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.platform.http.routing import Db, api_router
from paxcast.revenue.limits import schemas, service

router = api_router("booking limits")

Asked = Annotated[schemas.LimitQuery, Query()]


@router.get("/v1/booking-limits", response_model=schemas.BookingLimitPage)
def list_booking_limits(query: Asked, db: Db) -> Response:
    """Tomorrow's nested limit for each product of each departure that is on sale, by series and date."""
    with db.read() as conn:
        return _answer(*service.page(conn, query, service.find(conn, query)))


@router.get("/v1/booking-limits/departures", response_model=schemas.DepartureLimitsPage)
def list_limits_by_gain(query: Asked, db: Db) -> Response:
    """The departures on which limits are worth the most come first."""
    with db.read() as conn:
        return _answer(*service.page(conn, query, service.by_gain(conn, query)))


@router.get("/v1/booking-limits/bid-prices", response_model=schemas.LegBidPricesPage)
def list_bid_prices(query: Asked, db: Db) -> Response:
    """Each leg's bid price by seats left, for every departure that has a matching series."""
    with db.read() as conn:
        heading, rows = service.page(conn, query, service.legs(conn, query))
    return _answer(heading, service.with_bid_prices(rows))


@router.get("/v1/booking-limits/review", response_model=schemas.DepartureReviewPage)
def review_booking_limits(query: Asked, db: Db) -> Response:
    """After departure: the seats that left empty though a fare was closed, and the demand that was turned away."""
    with db.read() as conn:
        return _answer(*service.page(conn, query, service.review(conn, query)))


@router.get("/v1/booking-limits/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_booking_limits(query: Annotated[schemas.LimitExport, Query()], db: Db) -> Response:
    """Any of those as a file."""
    with db.read() as conn:
        rows = service.table(conn, query, query.table)
    return download(rows, f"booking-limits-{query.table}", query.format)


def _answer(heading: dict[str, Any], rows: pl.DataFrame) -> Response:
    return Response(msgspec.json.encode(heading | {"results": rows.to_dicts()}), media_type="application/json")
