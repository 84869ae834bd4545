"""The day, the model and the method that an answer rests on."""

import hashlib
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from sqlalchemy import Connection

from paxcast.data.calendars import service as calendars
from paxcast.data.sales import curves
from paxcast.platform import clock
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion
from paxcast.platform.store import costly, revisions
from paxcast.platform.store.memory import remember
from paxcast.revenue.forecasts import learning, loading, markets
from paxcast.revenue.forecasts.learning import Fitted, Model
from paxcast.revenue.forecasts.schemas import LEVEL, Question
from paxcast_models.booking.methods import AUTO
from paxcast_models.calendar import Calendar


@dataclass(frozen=True)
class Context:
    as_of: date
    method: str
    level: float
    model_version: int | None  # None for a stand-in: no model is active, or it has seen data from after `as_of`
    active_version: int | None
    calendar_changed: bool  # since `model_version` was trained
    is_usual: bool  # it is the latest day, with the default method and level: the one whose results are stored
    day_stamp: str  # changes with the day and the calendar
    model_stamp: str  # and this with the model or its stand-in

    @property
    def stamp(self) -> str:
        """Text that changes with all that a market's forecasts depend on, but for the market itself."""
        return f"{self.day_stamp} {self.model_stamp} {self.method} {self.level}"

    def answer(self) -> dict[str, Any]:
        """The fields of `schemas.Answer`."""
        return {name: getattr(self, name) for name in _ANSWER}


_ANSWER = "as_of", "level", "model_version", "active_version", "calendar_changed"


def of(conn: Connection, as_of: date | None = None, method: str | None = None, level: float = LEVEL) -> Context:
    today, version = clock.today(), registry.active(conn, ModelKind.FORECASTS)
    latest, usual_method = curves.latest_day(conn) or today, method_of(version)
    as_of, method = min(as_of or latest, today), method or usual_method
    serving = version if version and version.last_day <= as_of else None
    return Context(
        as_of,
        method,
        level,
        model_version=serving.id if serving else None,
        active_version=version.id if version else None,
        calendar_changed=serving is not None and _calendar_changed(conn, serving),
        is_usual=(as_of, method, level) == (latest, usual_method, LEVEL),
        day_stamp=f"{as_of} {min(as_of, latest)} {revisions.stamp(conn, 'calendar')}",
        model_stamp=stamp_of(serving) if serving else markets.stamp(conn),
    )


def asked(conn: Connection, question: Question) -> Context:
    return of(conn, question.as_of, question.method, question.level)


def method_of(version: ModelVersion | None) -> str:
    return str(version.settings.get("method", AUTO)) if version else AUTO


def stamp_of(version: ModelVersion) -> str:
    """Ids repeat after a restore."""
    return f"{version.id} {version.created_at.timestamp()}"


def fitted(conn: Connection, used: Context) -> Fitted:
    """The active model, or a stand-in fitted to what was known at `as_of`."""
    if used.model_version is not None:
        return registry.load(conn, registry.get(conn, used.model_version), Model).fitted
    network, is_past = loading.network(conn, used.as_of), used.as_of != of(conn).as_of
    name, stamp = ("stand-in", used.as_of), (used.day_stamp, used.model_stamp)
    return costly.result(
        conn, name, stamp, lambda db: learning.fit_now(network, partial(loading.load, db)), past=is_past
    )


def fingerprint(calendar: Calendar) -> str:
    """What a model's report keeps of the calendar that it was trained with."""
    return hashlib.sha256(repr(calendar).encode()).hexdigest()[:16]


def _calendar_changed(conn: Connection, version: ModelVersion) -> bool:
    def compare() -> bool:
        return registry.report(conn, version.id).get("calendar") not in (None, fingerprint(calendars.load(conn)))

    return remember(conn, "calendar changed", revisions.stamp(conn, "calendar", "models"), compare)
