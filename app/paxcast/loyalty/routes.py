"""Passengers and prospects over HTTP."""

from typing import Annotated

from fastapi import Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.loyalty import bodies, opt_outs, profiles, prospects
from paxcast.loyalty.schemas import (
    Changed,
    Classification,
    Dated,
    Erasure,
    Flagging,
    OptOuts,
    PassengerProfile,
    ProspectExport,
    ProspectList,
    ProspectPage,
    Segments,
)
from paxcast.platform.auth.schemas import Role
from paxcast.platform.http.routing import Db, api_router, guard
from paxcast.platform.schemas import PRINTABLE

router = api_router("passengers")

PassengerId = Annotated[str, Path(min_length=1, max_length=200, pattern=PRINTABLE, examples=["SIM00000001"])]

_OPTIONS = [
    {"name": name, "in": "query", "schema": schema["anyOf"][0], "description": schema["description"]}
    for name, schema in Flagging.model_json_schema()["properties"].items()
]


@router.post(
    "/v1/passengers/classify",
    response_model=Classification,
    openapi_extra=guard(Role.READ, bodies.MAX_BYTES) | {"requestBody": bodies.OPENAPI, "parameters": _OPTIONS},
)
async def classify_passengers(request: Request) -> Response:
    """Score up to 200,000 stored ids, trips or feature rows, in order. Nothing that is sent is stored.

    Any of the three may also come as a file: CSV, Arrow, Parquet or a workbook. `Accept:
    application/vnd.apache.arrow.stream` asks for Arrow back.
    """
    content, headers = await request.body(), request.headers

    def work() -> Response:
        with request.app.state.db.read() as conn:
            classified = bodies.classify_body(conn, content, headers.get("content-type", ""), request.query_params)
        return bodies.answer(classified, headers.get("accept", ""))

    return await run_in_threadpool(work)


@router.get("/v1/passengers/{passenger_id:path}")
def read_passenger(passenger_id: PassengerId, query: Annotated[Dated, Query()], db: Db) -> PassengerProfile:
    """One passenger's score, features and trips."""
    with db.read() as conn:
        return profiles.read(conn, passenger_id, query.as_of)


@router.delete("/v1/passengers/{passenger_id:path}", openapi_extra=guard(Role.ADMIN))
def erase_passenger(passenger_id: PassengerId, db: Db) -> Erasure:
    """Remove a passenger from every table, and keep them out of later imports. The audit log does not say who."""
    return profiles.erase(db, passenger_id)


@router.post("/v1/opt-outs", openapi_extra=guard(max_bytes=bodies.MAX_BYTES // 8))
def opt_out(asked: OptOuts, db: Db) -> Changed:
    """Take passengers off every list, kept campaigns included. An id need not be stored yet."""
    with db.write() as conn:
        return opt_outs.add(conn, asked.passenger_ids)


@router.delete("/v1/opt-outs/{passenger_id:path}")
def opt_in(passenger_id: PassengerId, db: Db) -> Changed:
    """Let a passenger be listed again."""
    with db.write() as conn:
        return opt_outs.remove(conn, [passenger_id])


@router.get("/v1/prospects")
def list_prospects(query: Annotated[ProspectPage, Query()], db: Db) -> ProspectList:
    """The passengers to grow, to win back or to keep, in rank. Filters apply before `top`."""
    with db.read() as conn:
        return prospects.page(conn, query)


@router.get("/v1/prospects/export", response_class=Response, responses={200: {"content": FILE_CONTENT}})
def export_prospects(query: Annotated[ProspectExport, Query()], db: Db) -> Response:
    """The whole list as a file."""
    with db.read() as conn:
        return download(prospects.frame(conn, query), "prospects", query.format)


@router.get("/v1/segments")
def list_segments(query: Annotated[Dated, Query()], db: Db) -> Segments:
    """How many stored passengers are in each segment."""
    with db.read() as conn:
        return prospects.segments(conn, query.as_of)
