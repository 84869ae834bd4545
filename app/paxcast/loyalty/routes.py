"""Passengers and prospects over HTTP."""

from typing import Annotated

from fastapi import Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from paxcast.files.exports.downloads import FILE_CONTENT, download
from paxcast.loyalty import bodies, profiles, prospects
from paxcast.loyalty.schemas import (
    Classification,
    Dated,
    Erasure,
    Flagging,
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
    responses={200: {"content": {bodies.ARROW: {}}}},
    openapi_extra=guard(Role.READ, bodies.MAX_BYTES) | {"requestBody": bodies.OPENAPI, "parameters": _OPTIONS},
)
async def classify_passengers(request: Request) -> Response:
    """Score up to 200,000 stored ids, trips or feature rows, in order. Nothing that is sent is stored.

    Ids and feature rows may also come as an Arrow or Parquet table, and `Accept` may ask for Arrow back.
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
    """Remove a passenger from every table. The audit log records the erasure, but not who was erased."""
    with db.write() as conn:
        return Erasure(trips=profiles.erase(conn, passenger_id))


@router.get("/v1/prospects")
def list_prospects(query: Annotated[ProspectPage, Query()], db: Db) -> ProspectList:
    """The flagged passengers, likeliest first. Filters apply before `top`."""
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
