"""One passenger: reading what is known of them, and erasing it."""

from datetime import date

import msgspec
from sqlalchemy import Connection

from paxcast.data.trips import histories
from paxcast.data.trips import service as trips
from paxcast.loyalty import classify, population
from paxcast.loyalty.context import FeatureContext
from paxcast.loyalty.schemas import Flagging, PassengerProfile, Score, Scoring
from paxcast.platform import audit
from paxcast.platform.errors import NotFound
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.schemas import Status
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.store import derived

_MOST_TRIPS = 1000
_UNKNOWN = "No trips are stored for this passenger."


def read(conn: Connection, passenger_id: str, as_of: date | None = None) -> PassengerProfile:
    history, context = histories.of(conn, [passenger_id]), FeatureContext.of(conn, as_of)
    if history.is_empty():
        raise NotFound(_UNKNOWN)
    version_id = registry.active_id(conn, ModelKind.PASSENGERS)
    shown = history.filter(history["departure_date"] <= context.as_of).reverse().head(_MOST_TRIPS)
    return PassengerProfile.model_validate(
        {
            "passenger_id": passenger_id,
            "as_of": context.as_of,
            "window_days": context.window_days,
            "model_version": version_id,
            "score": version_id and _score(conn, passenger_id, as_of),
            "features": context.features(history).drop("passenger_id").row(0, named=True),
            "trips": shown.to_dicts(),
        }
    )


def erase(conn: Connection, passenger_id: str) -> int:
    """Remove a passenger from every table, and return the number of their trips. Models hold no passenger's rows."""
    erased = trips.erase(conn, passenger_id)
    if not erased:
        raise NotFound(_UNKNOWN)
    derived.discard(conn, population.KEPT)
    for job in jobs.unfinished(conn):
        if job.kind == Scoring().kind:  # its shards hold features; the workers will ask for another
            jobs.finish(conn, job.id, Status.CANCELLED)
    audit.record(conn, "passenger erased", trips=erased)
    return erased


def _score(conn: Connection, passenger_id: str, as_of: date | None) -> Score:
    classified = classify.by_id(conn, [passenger_id], Flagging(as_of=as_of))
    (row,) = classified.rows()
    row.reasons = classified.population.model.worded(classified.scores.reasons[0].tolist())
    return Score.model_validate_json(msgspec.json.encode(row))
