"""The day and the model that an answer rests on."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection

from paxcast import clock
from paxcast.forecasts import training
from paxcast.registry import service as registry
from paxcast.registry.schemas import ModelKind
from paxcast.sales.curves import latest_day
from paxcast.store import revisions
from paxcast.store.memory import remember
from paxcast_models.booking.forecaster import Forecaster


@dataclass(frozen=True)
class Basis:
    as_of: date
    model_version: int | None  # None if no model is active, or if it has seen data from after `as_of`
    stamp: str  # changes with anything that a forecast depends on, but for its own market's curves


def of(conn: Connection, as_of: date | None = None) -> Basis:
    today = clock.today()
    if as_of is None:
        as_of = remember(conn, "latest sales", (revisions.stamp(conn, "sales"), today), lambda: latest_day(conn))
    as_of = min(as_of or today, today)
    version = registry.active(conn, ModelKind.FORECASTS)
    if version and version.last_day <= as_of:
        return Basis(as_of, version.id, f"{as_of} model={version.id} {revisions.stamp(conn, 'calendar')}")
    return Basis(as_of, None, f"{as_of} {revisions.stamp(conn, 'calendar', 'sales', 'lenders')}")


def forecaster(conn: Connection, basis: Basis) -> Forecaster:
    if basis.model_version is None:
        return remember(conn, "unsaved forecaster", basis.stamp, lambda: training.fit_now(conn, basis.as_of))
    return registry.load(conn, registry.get(conn, basis.model_version), training.Model).forecaster
