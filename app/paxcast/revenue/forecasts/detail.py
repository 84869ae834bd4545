"""One departure's forecast, with everything that went into it."""

from typing import Any

import numpy as np
from sqlalchemy import Connection

from paxcast.platform.errors import NotFound
from paxcast.platform.store import costly
from paxcast.revenue.forecasts import context, loading, service
from paxcast.revenue.forecasts.assembly import Loaded, assemble
from paxcast.revenue.forecasts.context import Context
from paxcast.revenue.forecasts.schemas import (
    DepartureDetail,
    DepartureQuery,
    ForecastFilter,
    MethodAnswer,
    PastDeparture,
    PathPoint,
    Point,
)
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import NONE, Curves
from paxcast_models.booking.features import Features
from paxcast_models.booking.forecaster import Forecast, Forecaster
from paxcast_models.booking.methods import NAMES
from paxcast_models.booking.outlook import expected_path
from paxcast_models.booking.seasons import day_date, day_number


def explain(conn: Connection, query: DepartureQuery) -> DepartureDetail:
    used = context.asked(conn, query)
    network = loading.network(conn, used.as_of)
    series_id, day = network.roster.only(query), day_number(query.departure_date)
    rows = service.with_overrides(conn, ForecastFilter(**query.model_dump()))
    if rows.is_empty():
        raise NotFound(f"That series has no departure on {query.departure_date} that is on sale as of {used.as_of}.")

    (market,), fitted = network.roster.markets([series_id]), context.fitted(conn, used).forecaster
    (shard,) = network.shards([market], used.as_of)
    if used.is_usual:  # one market, and no fit: too quick to queue
        workings = _workings(assemble(shard, *loading.read(conn, shard)), fitted, used, series_id, day)
    else:
        workings = costly.result(
            conn,
            ("departure", series_id, day, used.as_of, used.method, used.level),
            (used.stamp, market.stamp),
            lambda db: _workings(loading.load(db, shard), fitted, used, series_id, day),
            past=True,
        )
    return DepartureDetail(**used.answer(), forecast=rows.row(0, named=True), **workings)


def _workings(loaded: Loaded, fitted: Forecaster, used: Context, series_id: int, day: int) -> dict[str, Any]:
    """The other fields of `DepartureDetail`. A departure that no longer runs has its curve, and no forecast."""
    curves = loaded.curves
    series = np.flatnonzero(curves.ids == series_id)
    departure = curves.listed_on(series, np.array([day]))
    last_year = curves.departed_on(series, curves.seasons.counterpart[departure], np.array([loaded.origin]))[0]
    found = {
        "curve": _points(curves.snapshots(departure[0])),
        "glitches": _points(curves.glitches(departure[0])),
        "last_year": None if last_year == NONE else _past(curves, last_year, None),
    }
    on_sale = Cases.open_at(curves, loaded.origin)
    siblings = on_sale.where(on_sale.day == day)
    own = siblings.departure == departure
    if not own.any():
        return found | {"path": [], "similar": [], "methods": []}
    features = Features.of(siblings)
    answers = {method: fitted.forecast(siblings, features, method, used.level).where(own) for method in NAMES}
    return found | {
        "path": _path(siblings.where(own), answers[used.method]),
        "similar": _similar(curves, answers[used.method]),
        "methods": [
            MethodAnswer(method=method, forecast=_tickets(a.final[0]), low=_tickets(a.low[0]), high=_tickets(a.high[0]))
            for method, a in answers.items()
        ],
    }


def _path(case: Cases, found: Forecast) -> list[PathPoint]:
    if np.isnan(found.final[0]):
        return []
    days = enumerate(expected_path(case, found).round(2).T.tolist())
    return [PathPoint(days_before=case.lead[0] - n, expected=mid, low=low, high=high) for n, (mid, low, high) in days]


def _similar(curves: Curves, found: Forecast) -> list[PastDeparture]:
    used, weights = found.used[:, 0], np.nan_to_num(found.weights[:, 0])
    heaviest = np.argsort(-weights, kind="stable")
    return [_past(curves, used[n], round(float(weights[n]), 6)) for n in heaviest if weights[n] and used[n] != NONE]


def _past(curves: Curves, departure: int, weight: float | None) -> PastDeparture:
    return PastDeparture(
        departure_date=day_date(curves.day[departure]),
        weight=weight,
        final=_tickets(curves.finals[departure]),
        curve=_points(curves.snapshots(departure)),
    )


def _points(sales: dict[int, float]) -> list[Point]:
    return [Point(days_before=lead, sales=sold) for lead, sold in sorted(sales.items(), reverse=True)]


def _tickets(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 2)
