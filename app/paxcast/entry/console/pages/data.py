"""Data: uploading files, the record of imports, and the calendar."""

from collections import defaultdict
from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from paxcast.data.calendars import service as calendars
from paxcast.data.calendars.schemas import CountryChoice, NewEvent
from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import page, see
from paxcast.entry.console.routing import console_router
from paxcast.entry.console.wording import LABELS
from paxcast.files.imports import column_names, limits, profiles, records
from paxcast.files.imports import service as imports
from paxcast.files.imports.schemas import Kind, Options, Report
from paxcast.platform.errors import Refusal
from paxcast.platform.http.routing import Db, guard
from paxcast.platform.schemas import Page, RowId
from paxcast.platform.store.database import Database

router = console_router()


@router.get("/console/data")
def show_data(request: Request, db: Db) -> Response:
    return _page(request, db)


@router.post("/console/data", openapi_extra=guard(max_bytes=limits.BYTES))
def upload(
    request: Request,
    file: UploadFile,
    kind: Annotated[Kind, Form()],
    options: Annotated[Options, filled(Options)],
    db: Db,
) -> Response:
    """Import a file, or preview that. The browser keeps the file in between, so the server holds nothing."""
    try:
        report = imports.import_file(db, kind, file.file, options, file.filename or "upload")
    except Refusal as refusal:
        return _page(request, db, problem=refusal)
    return _page(request, db, report=report)


@router.post("/console/calendar/country")
def set_country(choice: Annotated[CountryChoice, filled(CountryChoice, country=None)], db: Db) -> Response:
    with db.write() as conn:
        calendars.set_country(conn, choice)
    return see("/console/data#calendar")


@router.post("/console/calendar/events")
def add_event(event: Annotated[NewEvent, filled(NewEvent)], db: Db) -> Response:
    with db.write() as conn:
        calendars.add_event(conn, event)
    return see("/console/data#calendar")


@router.post("/console/calendar/events/{event_id}/remove")
def remove_event(event_id: RowId, db: Db) -> Response:
    with db.write() as conn:
        calendars.remove_event(conn, event_id)
    return see("/console/data#calendar")


def _page(request: Request, db: Database, report: Report | None = None, problem: Refusal | None = None) -> Response:
    with db.read() as conn:
        return page(
            request,
            "data.html",
            problem.status if problem else 200,
            labels=defaultdict(
                str,
                LABELS,
                encoding="Encoding",
                sheet="Sheet",
                skip_bad_rows="Skip faulty rows",
                replace="Accept a log that looks partial",
            ),
            report=report,
            problem=problem,
            fields={kind: list(names) for kind, names in column_names.NAMES.items()},
            profiles=profiles.list_profiles(conn),
            imports=records.list_imports(conn, Page(limit=10)),
            calendar=calendars.view(conn),
        )
