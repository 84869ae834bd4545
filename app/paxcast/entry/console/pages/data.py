"""Data: uploading files, the record of imports, and the calendar."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import Form, Request, Response, UploadFile

from paxcast.data import undo
from paxcast.data.calendars import service as calendars
from paxcast.data.calendars.schemas import CountryChoice, NewEvent
from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import page, see
from paxcast.entry.console.routing import console_router
from paxcast.files.imports import limits, profiles, records
from paxcast.files.imports import service as imports
from paxcast.files.imports.fields import FIELDS
from paxcast.files.imports.schemas import Kind, Options, pairs
from paxcast.platform.errors import Conflict, Invalid, Refusal
from paxcast.platform.http.routing import Db, guard
from paxcast.platform.schemas import Page, RowId
from paxcast.platform.store.database import Database
from paxcast.revenue.forecasts import context

router = console_router()

PAGE = "/console/data"


@router.get(PAGE)
def show_data(request: Request, db: Db) -> Response:
    return _page(request, db)


@router.post(PAGE, openapi_extra=guard(max_bytes=limits.BYTES))
def upload(
    request: Request,
    file: UploadFile,
    kind: Annotated[Kind, Form()],
    options: Annotated[Options, filled(Options)],
    db: Db,
) -> Response:
    """Import a file, or preview that. The browser keeps the file in between, so the server holds nothing."""
    mapped = dict(pairs(options.map))  # the last word on each column
    options.map = [f"{column}={field}" for column, field in mapped.items()]
    reading: dict[str, Any] = {"options": options, "mapped": mapped, "fields": FIELDS[kind]}
    try:
        report = imports.import_file(db, kind, file.file, options, file.filename or "upload")
    except (Invalid, Conflict) as refusal:
        columns = []
        with suppress(Refusal):  # it cannot be read at all, as `refusal` says
            columns = imports.peek(db, kind, file.file, options)
        return _page(request, db, refusal.status, problem=refusal, columns=columns, **reading)
    return _page(request, db, report=report, columns=report.preview.columns if report.preview else [], **reading)


@router.post("/console/changes/{change_id}/undo")
def take_back(change_id: RowId, db: Db) -> Response:
    undo.in_turn(db, change_id)
    return see(PAGE)


@router.post("/console/calendar/country")
def set_country(
    choice: Annotated[CountryChoice, filled(CountryChoice, country=None)], db: Db, expected: Annotated[str, Form()] = ""
) -> Response:
    with db.write() as conn:
        if (current := calendars.view(conn).country) not in (expected or None, choice.country):
            raise Conflict(f"The country has meanwhile been set to {current or 'none'}. Nothing was changed.")
        calendars.set_country(conn, choice)
    return see(PAGE)


@router.post("/console/calendar/events")
def add_event(event: Annotated[NewEvent, filled(NewEvent)], db: Db) -> Response:
    with db.write() as conn:
        calendars.add_event(conn, event)
    return see(PAGE)


@router.post("/console/calendar/events/{event_id}/remove")
def remove_event(event_id: RowId, db: Db) -> Response:
    with db.write() as conn:
        calendars.remove_event(conn, event_id)
    return see(PAGE)


def _page(request: Request, db: Database, status: int = 200, **outcome: Any) -> Response:
    with db.read() as conn:
        return page(
            request,
            "data.html",
            status,
            **{"report": None, "problem": None} | outcome,
            profiles={"": "None"} | {profile.name: profile.name for profile in profiles.list_profiles(conn)},
            imports=records.list_imports(conn, Page(limit=10)),
            latest_change=undo.latest(conn),
            calendar=calendars.view(conn),
            serving=context.of(conn),
        )
