"""The calendar over HTTP."""

from paxcast.data.calendars import service
from paxcast.data.calendars.schemas import CalendarView, CountryChoice, NewEvent, StoredEvent
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.schemas import RowId

router = api_router("calendar")


@router.get("/v1/calendar")
def read_calendar(db: Db) -> CalendarView:
    with db.read() as conn:
        return service.view(conn)


@router.put("/v1/calendar/country")
def set_country(choice: CountryChoice, db: Db) -> CalendarView:
    """Choose whose public holidays and weekend apply; null for none."""
    with db.write() as conn:
        return service.set_country(conn, choice)


@router.post("/v1/calendar/events", status_code=201)
def add_event(event: NewEvent, db: Db) -> StoredEvent:
    with db.write() as conn:
        return service.add_event(conn, event)


@router.delete("/v1/calendar/events/{event_id}", status_code=204)
def remove_event(event_id: RowId, db: Db) -> None:
    with db.write() as conn:
        service.remove_event(conn, event_id)
