"""Stored data as the tables that import again unchanged."""

from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa

from paxcast.data.features import rows as features
from paxcast.data.sales import observations
from paxcast.data.sales.schemas import Departures
from paxcast.data.schemas import Data
from paxcast.data.timetable import departures
from paxcast.data.trips import histories

_READERS = {
    "sales": observations.matching,
    "trips": histories.matching,
    "timetable": departures.matching,
    "features": features.matching,
}


def frames(conn: sa.Connection, data: Data, wanted: Departures) -> Iterator[pl.DataFrame]:
    """The `wanted` part of `data`, in at least one frame."""
    return _READERS[data](conn, wanted)
