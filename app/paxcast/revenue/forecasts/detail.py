"""One departure's forecast, with everything that went into it."""

import numpy as np
from sqlalchemy import Connection

from paxcast.platform.errors import Invalid, NotFound
from paxcast.revenue.forecasts import context, markets, service
from paxcast.revenue.forecasts import open_departures as table
from paxcast.revenue.forecasts.overrides import in_force
from paxcast.revenue.forecasts.schemas import (
    DepartureDetail,
    DepartureQuery,
    MethodAnswer,
    PastDeparture,
    PathPoint,
    Point,
)
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import HISTORY, NONE, Curves
from paxcast_models.booking.features import Features
from paxcast_models.booking.forecaster import Forecast
from paxcast_models.booking.methods import NAMES
from paxcast_models.booking.outlook import describe, expected_path
from paxcast_models.booking.seasons import day_date, day_number


def explain(conn: Connection, query: DepartureQuery) -> DepartureDetail:
    used = context.of(conn, query.as_of)
    ids, found = service.locate(conn, used, query)
    if not ids:
        raise NotFound("There is no such series.")
    if len(ids) > 1:
        raise Invalid(f"{len(ids)} series match. Give the service, origin, destination and cabin, or the series_id.")
    curves = markets.load(conn, markets.shards(conn, found, used.as_of, HISTORY)[0])
    on_sale = Cases.open_at(curves, day_number(used.as_of))
    siblings = on_sale.where(on_sale.day == day_number(query.departure_date))
    own = curves.ids[siblings.series] == ids[0]
    if not own.any():
        raise NotFound(f"That series has no departure on {query.departure_date} that is on sale as of {used.as_of}.")

    fitted, features = context.forecaster(conn, used), Features.of(siblings)
    everyone = {method: fitted.forecast(siblings, features, method, query.level) for method in NAMES}
    answers = {method: found.where(own) for method, found in everyone.items()}
    case, chosen = siblings.where(own), answers[query.method]
    row = table.named(
        describe(features, everyone[query.method]).filter(own), markets.roster(conn, used.as_of), query.method
    )
    last_year = curves.departed_on(case.series, curves.seasons.counterpart[case.departure], case.origin)[0]
    return DepartureDetail(
        as_of=used.as_of,
        level=query.level,
        model_version=used.model_version,
        forecast=in_force.attach(conn, row, used.as_of).row(0, named=True),
        curve=_points(curves.snapshots(case.departure[0])),
        glitches=_points(curves.glitches(case.departure[0])),
        path=_path(case, chosen),
        similar=_similar(curves, chosen),
        last_year=None if last_year == NONE else _past(curves, last_year, None),
        methods=[
            MethodAnswer(method=method, forecast=_tickets(a.final[0]), low=_tickets(a.low[0]), high=_tickets(a.high[0]))
            for method, a in answers.items()
        ],
    )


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
