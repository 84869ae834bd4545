"""The day and the model that an answer rests on."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from sqlalchemy import Connection

from paxcast.data.sales.curves import latest_day
from paxcast.platform import clock
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.store import revisions
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts import learning, markets
from paxcast_models.booking.forecaster import Forecaster


@dataclass(frozen=True)
class Context:
    as_of: date
    model_version: int | None  # None if no model is active, or if it has seen data from after `as_of`
    inputs: str  # the revisions of what else forecasts depend on, but for their own markets' curves

    @cached_property
    def stamp(self) -> str:
        return f"{self.as_of} model={self.model_version} {self.inputs}"


def of(conn: Connection, as_of: date | None = None) -> Context:
    today = clock.today()
    if as_of is None:
        as_of = remember(conn, "latest sales", (revisions.stamp(conn, "sales"), today), lambda: latest_day(conn))
    as_of = min(as_of or today, today)
    version = registry.active(conn, ModelKind.FORECASTS)
    if version and version.last_day <= as_of:
        return Context(as_of, version.id, calendar(conn))
    return Context(as_of, None, f"{calendar(conn)} {markets.stamp(conn)}")


def calendar(conn: Connection) -> str:
    return revisions.stamp(conn, "calendar")


def forecaster(conn: Connection, used: Context) -> Forecaster:
    if used.model_version is None:
        return remember(conn, "unsaved forecaster", used.stamp, lambda: learning.fit_now(conn, used.as_of))
    return registry.load(conn, registry.get(conn, used.model_version), learning.Model).forecaster
