"""What features and scores rest on besides trips: a day, a window, a calendar and the active model."""

from dataclasses import dataclass, replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.data.trips import histories
from paxcast.platform import clock
from paxcast.platform.errors import Conflict
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion
from paxcast.platform.store import revisions
from paxcast.platform.store.memory import remember
from paxcast_models.calendar import Calendar
from paxcast_models.errors import Remedy
from paxcast_models.passenger.features import passenger_features
from paxcast_models.passenger.model import PassengerModel
from paxcast_models.passenger.settings import Settings


@dataclass(frozen=True)
class FeatureContext:
    as_of: date
    window_days: int
    calendar: Calendar

    @classmethod
    def of(cls, conn: Connection, as_of: date | None, window_days: int | None = None) -> "FeatureContext":
        """What is not given is as the active model has it, so that the features are the ones that it scores."""
        calendar, usual_window, last_day = calendars.load(conn), Settings.window_days, clock.today()
        if version := registry.active(conn, ModelKind.PASSENGERS):
            calendar = replace(calendar, country=version.settings["country"])
            usual_window, last_day = version.settings["window_days"], version.last_day
        return cls(resolve_day(conn, as_of) or last_day, window_days or usual_window, calendar)

    def features(self, trips: pl.DataFrame) -> pl.DataFrame:
        return passenger_features(trips, self.as_of, self.window_days, self.calendar)


def resolve_day(conn: Connection, as_of: date | None) -> date | None:
    """`as_of`, or else the latest day with a trip; never later than today."""
    span = remember(conn, "span of trips", revisions.stamp(conn, "trips"), lambda: histories.span(conn))
    day = as_of or (span and span[1])
    return day and min(day, clock.today())


def active_model(conn: Connection) -> tuple[ModelVersion, PassengerModel]:
    version = registry.active(conn, ModelKind.PASSENGERS)
    if version is None:
        raise Conflict("No passenger model is active.", Remedy("Train one", command="train passengers"))
    return version, registry.load(conn, version, PassengerModel)
