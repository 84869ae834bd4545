"""Reading and editing the calendar."""

from sqlalchemy import Connection, delete, insert, select

from paxcast.data.calendars.schemas import CalendarView, CountryChoice, NewEvent, StoredEvent
from paxcast.data.calendars.tables import calendar_country, calendar_events
from paxcast.platform import audit
from paxcast.platform.errors import Conflict, NotFound
from paxcast.platform.store import revisions
from paxcast.platform.store.memory import remember
from paxcast_models.calendar import Calendar, Event


def view(conn: Connection) -> CalendarView:
    events = conn.execute(select(calendar_events).order_by(calendar_events.c.first_day, calendar_events.c.name))
    stored = [StoredEvent(**row) for row in events.mappings()]
    return CalendarView(country=conn.scalar(select(calendar_country)), events=stored)


def load(conn: Connection) -> Calendar:
    """The calendar in the form that models take."""

    def build() -> Calendar:
        stored = view(conn)
        return Calendar(stored.country, tuple(Event(**event.model_dump(exclude={"id"})) for event in stored.events))

    return remember(conn, "calendar", revisions.stamp(conn, "calendar"), build)


def set_country(conn: Connection, choice: CountryChoice) -> CalendarView:
    revisions.bump(conn, "calendar")
    conn.execute(delete(calendar_country))
    if choice.country:
        conn.execute(insert(calendar_country).values(code=choice.country))
    audit.record(conn, "country set", country=choice.country)
    return view(conn)


def add_event(conn: Connection, event: NewEvent) -> StoredEvent:
    revisions.bump(conn, "calendar")  # also makes a second request wait for the first
    if twin := conn.scalar(select(calendar_events.c.id).filter_by(**event.model_dump())):
        raise Conflict(f"That event is in the calendar already, as event {twin}.")
    row = conn.execute(insert(calendar_events).values(event.model_dump()).returning(calendar_events)).mappings().one()
    audit.record(conn, "event added", **row)
    return StoredEvent(**row)


def remove_event(conn: Connection, event_id: int) -> None:
    revisions.bump(conn, "calendar")
    if not conn.execute(delete(calendar_events).filter_by(id=event_id)).rowcount:
        raise NotFound(f"There is no event {event_id}.")
    audit.record(conn, "event removed", id=event_id)
