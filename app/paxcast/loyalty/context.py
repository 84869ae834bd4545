"""Stored passengers' features as of a day: from their trips, or for those who have none from their own feature rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import polars as pl
from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.data.features import rows as stored_rows
from paxcast.data.trips import histories
from paxcast.platform import clock
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.store import revisions
from paxcast.platform.store.memory import remember
from paxcast_models.calendar import Calendar
from paxcast_models.passenger.columns import FEATURES
from paxcast_models.passenger.dated_rows import latest_rows, snapshot_days
from paxcast_models.passenger.features import TRIP_COLUMNS, passenger_features, rfm_features
from paxcast_models.passenger.settings import Settings, SourceKind

DATA_TOPICS = ("trips", "features")

Shard = tuple[int, int]
"""(i, n) is the i-th of n parts of the passengers."""


@dataclass(frozen=True)
class FeatureContext:
    as_of: date
    window_days: int
    calendar: Calendar
    rows_until: date
    """Feature rows up to this date count. With no day asked for, that is each passenger's latest."""

    @classmethod
    def of(cls, conn: Connection, as_of: date | None, window_days: int | None = None) -> Self:
        """What is not given is as the active model has it, so that the features are the ones that it scores."""
        calendar, usual_window, last_day = calendars.load(conn), Settings.window_days, clock.today()
        if version := registry.active(conn, ModelKind.PASSENGERS):
            calendar = replace(calendar, country=version.settings["country"])
            usual_window, last_day = version.settings["window_days"], version.last_day
        day = min(as_of or latest_day(conn) or last_day, clock.today())
        return cls(day, window_days or usual_window, calendar, day if as_of else date.max)

    def from_trips(self, trips: pl.DataFrame) -> pl.DataFrame:
        return passenger_features(trips, self.as_of, self.window_days, self.calendar)

    def features_of(self, conn: Connection, passenger_ids: Iterable[str]) -> pl.DataFrame:
        """`passenger_id` and the `FEATURES`. An unknown id adds nothing."""
        trips = histories.of(conn, passenger_ids, columns=list(TRIP_COLUMNS))
        parts = self._combined(map(self.from_trips, [trips]), [stored_rows.of(conn, passenger_ids)])
        return pl.concat(parts, how="vertical_relaxed")

    def batches(self, conn: Connection, shard: Shard | None = None) -> Iterator[pl.DataFrame]:
        """The same for every stored passenger, even one whose trips are all still to come, in at least one frame."""
        return self._read(conn, shard, list(TRIP_COLUMNS), self.from_trips)

    def rfm(self, conn: Connection, shard: Shard | None = None) -> pl.DataFrame:
        """Just what `ValueRules` are fitted to."""
        columns = ["passenger_id", "departure_date", "fare"]
        first, *others = self._read(
            conn, shard, columns, lambda trips: rfm_features(trips, self.as_of, self.window_days)
        )
        parts = [first, *(part.select(first.columns) for part in others)]
        return pl.concat(parts, how="vertical_relaxed").drop("passenger_id")

    def _read(
        self,
        conn: Connection,
        shard: Shard | None,
        columns: list[str],
        summarise: Callable[[pl.DataFrame], pl.DataFrame],
    ) -> Iterator[pl.DataFrame]:
        trips = histories.batches(conn, columns=columns, shard=shard)
        return self._combined(map(summarise, trips), stored_rows.batches(conn, shard=shard))

    def _combined(self, from_trips: Iterable[pl.DataFrame], dated: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        known = (part.filter(pl.col("as_of") <= self.rows_until) for part in dated)
        parts = [latest_rows(part, self.as_of, self.window_days) for part in known if part.height]
        if not parts:
            yield from from_trips
            return
        rows, has_travelled = pl.concat(parts), pl.col("days_since_last_trip").is_not_null()
        for part in from_trips:
            part = part.filter(has_travelled | ~pl.col("passenger_id").is_in(rows["passenger_id"].implode()))
            rows = rows.join(part, on="passenger_id", how="anti", maintain_order="left")
            yield part
        yield rows.select("passenger_id", *FEATURES)


def latest_day(conn: Connection) -> date | None:
    """The last day with data of the kind that the active model learned from, or else of the other kind."""

    def find() -> date | None:
        by_trips, by_rows = histories.latest_day(conn), max(row_days(conn), default=None)
        return (by_rows or by_trips) if active_source(conn) == "features" else (by_trips or by_rows)

    stamp = revisions.stamp(conn, *DATA_TOPICS, "models"), clock.today()
    return remember(conn, "latest day of passengers", stamp, find)


def row_days(conn: Connection) -> list[date]:
    """The dates of the stored snapshots of feature rows, in order."""
    return snapshot_days({day: rows for day, rows in stored_rows.days(conn).items() if day <= clock.today()})


def active_source(conn: Connection) -> SourceKind | None:
    version = registry.active(conn, ModelKind.PASSENGERS)
    return version.settings.get("source") if version else None
