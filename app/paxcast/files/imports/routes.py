"""Imports, their record and their profiles over HTTP."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.message import Message
from typing import IO, Annotated, Any
from uuid import UUID

from fastapi import Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from paxcast.files.imports import job, limits, profiles, records, service
from paxcast.files.imports.schemas import Kind, Options, Profile, Reading, Report
from paxcast.platform.errors import Invalid, validated
from paxcast.platform.http.routing import Db, api_router, guard
from paxcast.platform.jobs.schemas import JobRecord
from paxcast.platform.schemas import Name, Page, Results
from paxcast.platform.store.database import Database

router = api_router("imports")

_SERIES = {"service": "G1", "origin": "Beijing South", "destination": "Shanghai Hongqiao", "cabin": "second"}
_DEPARTS = {"departure_date": "2025-03-14"}
_EXAMPLES = {
    Kind.SALES: _SERIES | _DEPARTS | {"days_before": 7, "cumulative_sales": 412, "capacity": 1000},
    Kind.BOOKINGS: _SERIES | _DEPARTS | {"booking_date": "2025-03-02", "cancelled_date": None, "seats": 2},
    Kind.TRIPS: {"passenger_id": "007", **_DEPARTS, "fare": 553.0, "cabin": "economy", "discount": 0.85},
    Kind.TIMETABLE: {"service": "G1", **_DEPARTS, "last_date": "2025-06-30", "weekdays": "12345", "capacity": 1000},
    Kind.FEATURES: {"passenger_id": "007", "as_of": "2025-03-14", "days_since_last_trip": 9, "trips": 4, "spend": 2100},
}


class ImportQuery(Options):
    background: bool = Field(False, description="Answer 202 with a job as soon as the file has arrived.")


def _route(kind: Kind) -> dict[str, Any]:
    file = {"type": "string", "format": "binary"}
    rows = {  # openapi-python-client cannot tell a bare array from the other bodies, and then sends none of them
        "type": "object",
        "properties": {"rows": {"type": "array", "items": {"type": "object"}}},
        "required": ["rows"],
        "description": "The bare array of rows is taken too.",
    }
    content = {
        "application/json": {"schema": rows, "example": {"rows": [_EXAMPLES[kind]]}},
        "application/octet-stream": {"schema": file},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": file}, "required": ["file"]}},
    }
    return {
        "response_model": Report,
        "responses": {202: {"model": JobRecord, "description": "The job, if `background` was asked for."}},
        "openapi_extra": guard(max_bytes=limits.BYTES) | {"requestBody": {"required": True, "content": content}},
    }


@router.post("/v1/sales", **_route(Kind.SALES))
async def import_sales(request: Request, query: Annotated[ImportQuery, Query()], db: Db) -> Report | Response:
    """Cumulative sales, long or wide, as JSON rows or a file. A later import corrects an earlier one."""
    return await _import(Kind.SALES, request, query, db)


@router.post("/v1/bookings", **_route(Kind.BOOKINGS))
async def import_bookings(request: Request, query: Annotated[ImportQuery, Query()], db: Db) -> Report | Response:
    """A log with a row for each ticket. It replaces the curves of the departures that it names."""
    return await _import(Kind.BOOKINGS, request, query, db)


@router.post("/v1/trips", **_route(Kind.TRIPS))
async def import_trips(request: Request, query: Annotated[ImportQuery, Query()], db: Db) -> Report | Response:
    """Passengers' trips, as JSON rows or a file. Overlapping extracts add nothing twice."""
    return await _import(Kind.TRIPS, request, query, db)


@router.post("/v1/timetable", **_route(Kind.TIMETABLE))
async def import_timetable(request: Request, query: Annotated[ImportQuery, Query()], db: Db) -> Report | Response:
    """When services run, with their stops and capacity: single dates, or ranges with weekdays."""
    return await _import(Kind.TIMETABLE, request, query, db)


@router.post("/v1/features", **_route(Kind.FEATURES))
async def import_features(request: Request, query: Annotated[ImportQuery, Query()], db: Db) -> Report | Response:
    """A dated row of features for each passenger. A later row for the same date replaces the earlier."""
    return await _import(Kind.FEATURES, request, query, db)


@router.get("/v1/imports")
def list_imports(page: Annotated[Page, Query()], db: Db) -> Results[Report]:
    """Newest first."""
    with db.read() as conn:
        return Results(results=records.list_imports(conn, page))


@router.get("/v1/imports/jobs/{job_id}")
def read_import_job(job_id: UUID, db: Db) -> JobRecord:
    """Once it has succeeded, its `result` is the report."""
    with db.read() as conn:
        return job.get(conn, str(job_id))


@router.get("/v1/imports/profiles")
def list_profiles(db: Db) -> Results[Profile]:
    with db.read() as conn:
        return Results(results=profiles.list_profiles(conn))


@router.put("/v1/imports/profiles/{name}")
def save_profile(name: Name, reading: Reading, db: Db) -> Profile:
    with db.write() as conn:
        return profiles.put(conn, name, reading)


@router.delete("/v1/imports/profiles/{name}", status_code=204)
def remove_profile(name: Name, db: Db) -> None:
    with db.write() as conn:
        profiles.remove(conn, name)


async def _import(kind: Kind, request: Request, query: ImportQuery, db: Database) -> Report | Response:
    async with _received(request) as (file, source, stated):
        query = validated(ImportQuery, stated | query.model_dump(exclude_defaults=True))
        options = Options(**query.model_dump(exclude={"background"}))

        def submit() -> Response:
            with db.write() as conn:
                queued = job.submit(conn, kind, file, options, source)
            return Response(
                queued.model_dump_json(), 202, {"Location": f"/v1/imports/jobs/{queued.id}"}, "application/json"
            )

        if query.background:
            return await run_in_threadpool(submit)
        return await run_in_threadpool(service.import_file, db, kind, file, options, source)


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[tuple[IO[bytes], str, dict[str, Any]]]:
    """The body as a file, with its name and the options that came with it: a charset, or a form's other fields."""
    content_type = request.headers.get("content-type", "")
    if not content_type.lower().startswith("multipart/form-data"):
        with tempfile.SpooledTemporaryFile(limits.MIB) as file:
            async for chunk in request.stream():
                file.write(chunk)
            yield file, "request body", _charset(content_type)
        return
    async with request.form(max_fields=100, max_part_size=1 << 16) as form:
        files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
        if len(files) != 1:
            raise Invalid("The form must hold exactly one file, as curl -F file=@sales.csv sends it.")
        fields = {
            name: form.getlist(name) if name in ("map", "set", "cabin", "status") else value
            for name, value in form.items()
            if value and isinstance(value, str)
        }
        yield files[0].file, files[0].filename or "upload", _charset(files[0].content_type or "") | fields


def _charset(content_type: str) -> dict[str, Any]:
    header = Message()
    header["content-type"] = content_type
    return {"encoding": charset} if (charset := header.get_content_charset()) else {}
