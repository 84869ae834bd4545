"""One passenger: reading what is known of them, and erasing it."""

from datetime import date

import msgspec
import polars as pl
from sqlalchemy import Connection, delete, select

from paxcast.data import erasure
from paxcast.data.trips import histories
from paxcast.loyalty import classify, opt_outs, scoring, tables
from paxcast.loyalty.campaigns import service as campaigns
from paxcast.loyalty.context import DATA_TOPICS, FeatureContext
from paxcast.loyalty.schemas import Erasure, Flagging, PassengerProfile, Score
from paxcast.platform import audit
from paxcast.platform.errors import NotFound
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.store import revisions
from paxcast.platform.store import tables as store
from paxcast.platform.store.database import Database
from paxcast_models.passenger.reasons import SEPARATOR

_UNKNOWN = "No trips or feature rows are stored for this passenger."


def read(conn: Connection, passenger_id: str, as_of: date | None = None) -> PassengerProfile:
    context = FeatureContext.of(conn, as_of)
    features = context.features_of(conn, [passenger_id])
    if features.is_empty():
        raise NotFound(_UNKNOWN)
    version_id = registry.active_id(conn, ModelKind.PASSENGERS)
    history, is_past = histories.of(conn, [passenger_id]), pl.col("departure_date") <= context.as_of
    return PassengerProfile.model_validate(
        {
            "passenger_id": passenger_id,
            "as_of": context.as_of,
            "window_days": context.window_days,
            "model_version": version_id,
            "score": version_id and _score(conn, passenger_id, as_of),
            "features": features.drop("passenger_id").row(0, named=True),
            "trips": history.filter(is_past).reverse().to_dicts(),
            "booked": history.remove(is_past).to_dicts(),
            "opted_out": opt_outs.has(conn, passenger_id),
            "campaigns": campaigns.joined_by(conn, passenger_id),
        }
    )


def find(conn: Connection, text: str) -> str | None:
    """The stored id that is `text` as typed, or else in capitals, in small letters or capitalised."""
    spellings = [text, text.upper(), text.lower(), text.title()]
    stored = FeatureContext.of(conn, None).features_of(conn, spellings)["passenger_id"]
    return next((spelling for spelling in spellings if spelling in stored), None)


def erase(db: Database, passenger_id: str) -> Erasure:
    """Remove a passenger from every table, and keep them out of later imports. Models hold no passenger's rows."""
    with db.write() as conn:
        # No import may commit between the two stamps, or the kept scores would pass for up to date without it.
        for topic in DATA_TOPICS:
            conn.execute(select(store.revisions).filter_by(topic=topic).with_for_update())
        before = revisions.stamp(conn, *DATA_TOPICS)
        erased = erasure.erase(conn, passenger_id)
        scoring.forget(conn, passenger_id, before, revisions.stamp(conn, *DATA_TOPICS))
        campaigns.forget(conn, passenger_id)
        conn.execute(delete(tables.opt_outs).filter_by(passenger_id=passenger_id))
        audit.record(conn, "passenger erased", trips=erased.trips, feature_rows=erased.feature_rows)
    if not erased.trips + erased.feature_rows:
        raise NotFound(f"{_UNKNOWN} Later imports will leave the id out all the same.")
    return Erasure(trips=erased.trips, feature_rows=erased.feature_rows)


def _score(conn: Connection, passenger_id: str, as_of: date | None) -> Score:
    classified = classify.by_id(conn, [passenger_id], Flagging(as_of=as_of))
    (row,), (reasons,) = classified.rows(), classified.scores.reasons
    row.reasons = reasons.split(SEPARATOR) if reasons else []
    return Score.model_validate_json(msgspec.json.encode(row))
