"""Making and withdrawing overrides."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import sqlalchemy as sa

from paxcast.data.sales import series
from paxcast.platform import audit, clock
from paxcast.platform.errors import Conflict, Invalid, NotFound
from paxcast.platform.store import revisions
from paxcast.platform.store.database import Database
from paxcast.revenue.forecasts import context
from paxcast.revenue.forecasts import service as forecasts
from paxcast.revenue.forecasts.overrides import record
from paxcast.revenue.forecasts.overrides.schemas import NewOverride, Override
from paxcast.revenue.forecasts.overrides.tables import overrides
from paxcast.revenue.forecasts.schemas import ForecastFilter
from paxcast_models.errors import Remedy

# A figure is doubtful if it overbooks by more than carriers do, or lies outside the model's band by more than both a
# factor and a number of tickets. A slipped digit is a factor of ten; a party on a quiet train is a few tickets.
OVERBOOKING = 1.1
FACTOR, TICKETS = 2, 20


def create(db: Database, request: NewOverride, *, question: bool = False) -> Override:
    """Put an analyst's figure beside the model's, in place of any earlier one. `question` refuses a doubtful one."""
    with db.read() as conn:
        departure, as_of = _departure(conn, request), context.of(conn).as_of
    expires_on = min(request.expires_on or request.departure_date, request.departure_date)
    if expires_on <= as_of:
        raise Invalid(f"The last day in force must be after {as_of}, the latest day with sales.", field="expires_on")
    key = {"series_id": departure["series_id"], "departure_date": request.departure_date}
    with db.write() as conn:
        revisions.bump(conn, "overrides")  # first, so that a departure never has two
        earlier = conn.execute(sa.select(overrides).filter_by(**key, withdrawn_at=None)).first()
        current = earlier if earlier and earlier.expires_on > as_of else None
        if request.replaces not in (None, current.id if current else 0):
            raise _changed(current)
        if question and (doubt := _doubt(request.override, departure)):
            raise Conflict(doubt, Remedy("Save it all the same", "confirm"), field="override")
        if earlier:
            _end(conn, earlier.id, as_of, replaced=True)
        made = overrides.insert().values(
            **key,
            override=request.override,
            reason=request.reason,
            expires_on=expires_on,
            as_of=as_of,
            forecast=departure["forecast"],
            author=audit.actor.get(),
            created_at=clock.now(),
        )
        return record.get(conn, conn.execute(made.returning(overrides.c.id)).scalar_one())


def withdraw(conn: sa.Connection, override_id: int) -> Override:
    revisions.bump(conn, "overrides")
    found = record.get(conn, override_id)
    if found.state == "departed":
        raise Conflict("The departure has left, so this override stays on record to be scored.")
    if found.state == "replaced":
        raise Conflict(f"{found.withdrawn_by or 'Somebody'} has replaced this override, so nothing was withdrawn.")
    _end(conn, override_id, context.of(conn).as_of, replaced=False)
    return record.get(conn, override_id)


def _departure(conn: sa.Connection, request: NewOverride) -> dict[str, Any]:
    """Its row of the forecasts."""
    wanted = request.model_dump(include={*series.NAMES, "series_id", "departure_date"})
    found = forecasts.find(conn, ForecastFilter(**wanted))
    if found.is_empty():
        raise NotFound("No such departure is on sale.")
    if found.height > 1:
        differing = [name.replace("_", " ") for name in series.NAMES if found[name].n_unique() > 1]
        raise Invalid(f"{found.height:,} series match. Name the {' and '.join(differing)} of one.")
    return found.row(0, named=True)


def _doubt(figure: float, departure: Mapping[str, Any]) -> str | None:
    sold, seats, low, high = (departure[name] for name in ("sales_in_hand", "capacity", "low", "high"))
    if seats is not None and figure > OVERBOOKING * seats:
        return f"{figure:,.0f} is more than the {seats:,} seats. Is that meant?"
    if figure < sold:
        return f"{figure:,.0f} is fewer than the {sold:,} tickets sold already. Is that meant?"
    if high is not None and not min(low / FACTOR, low - TICKETS) <= figure <= max(high * FACTOR, high + TICKETS):
        return f"{figure:,.0f} is far from the {low:,.0f} to {high:,.0f} that the model expects. Is that meant?"
    return None


def _changed(current: sa.Row[Any] | None) -> Conflict:
    if current is None:
        return Conflict("The override that you saw is no longer in force.", Remedy("Save this one", "replaces", "0"))
    return Conflict(
        f"{current.author} has meanwhile overridden this departure with {current.override:,.0f}: {current.reason}",
        Remedy("Replace that override", "replaces", str(current.id)),
    )


def _end(conn: sa.Connection, override_id: int, as_of: date, *, replaced: bool) -> None:
    ended = {"withdrawn_at": clock.now(), "withdrawn_by": audit.actor.get(), "withdrawn_as_of": as_of}
    conn.execute(overrides.update().filter_by(id=override_id, withdrawn_at=None).values(**ended, replaced=replaced))
