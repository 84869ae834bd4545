"""One departure: its curve, what the forecast rests on, and its override."""

from typing import Annotated

from fastapi import Form, Request, Response

from paxcast.entry.console import charts
from paxcast.entry.console.charts import Chart, Trace
from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import page, see
from paxcast.entry.console.routing import console_router
from paxcast.platform.http.routing import Db
from paxcast.platform.schemas import RowId
from paxcast.revenue.alerts import service as alerts
from paxcast.revenue.alerts.schemas import AlertQuery
from paxcast.revenue.forecasts import detail
from paxcast.revenue.forecasts.overrides import in_force, record
from paxcast.revenue.forecasts.overrides import service as overrides
from paxcast.revenue.forecasts.overrides.schemas import NewOverride, Override, OverrideQuery
from paxcast.revenue.forecasts.schemas import DepartureDetail, DepartureQuery, Point

router = console_router()

DRAWN = 10  # of the similar departures
SHOWN_DAYS = 60  # before departure, or more for a departure that is further out


@router.get("/console/departure")
def show_departure(request: Request, query: Annotated[DepartureQuery, filled(DepartureQuery)], db: Db) -> Response:
    with db.read() as conn:
        past = in_force.past_day(conn, query.as_of)
        found = detail.explain(conn, query.model_copy(update={"as_of": past}))
        series_id, day = found.forecast.series_id, query.departure_date
        its_own = OverrideQuery(series_id=series_id, departure_from=day, departure_to=day, as_of=past)
        made = record.list_overrides(conn, its_own).results
        seen_or_not = AlertQuery(series_id=series_id, departure_date=day, acknowledged=None)
        raised = [] if past else alerts.list_alerts(conn, seen_or_not).results
    return page(
        request,
        "departure.html",
        detail=found,
        past=past,
        alerts=raised,
        overrides=made,
        curve=_curve(found),
        drawn=DRAWN,
    )


@router.post("/console/overrides")
def override(
    wanted: Annotated[NewOverride, filled(NewOverride, replaces=0)],
    db: Db,
    remedy: Annotated[list[str] | None, Form()] = None,
) -> Response:
    return _see_departure(overrides.create(db, wanted, question="confirm=true" not in (remedy or ())))


@router.post("/console/overrides/{override_id}/withdraw")
def withdraw(override_id: RowId, db: Db) -> Response:
    with db.write() as conn:
        return _see_departure(overrides.withdraw(conn, override_id))


def _see_departure(made: Override) -> Response:
    return see("/console/departure", series_id=made.series_id, departure_date=made.departure_date)


def _curve(found: DepartureDetail) -> Chart:
    row, path = found.forecast, found.path
    curves = [found.curve, *(past.curve for past in found.similar[:DRAWN])]
    earliest = max([row.days_before, *(curve[0].days_before for curve in curves if curve)])
    start = min(max(SHOWN_DAYS, 2 * row.days_before), earliest)

    def shown(curve: list[Point]) -> list[tuple[int, float]]:
        return [(at.days_before, at.sales) for at in curve if at.days_before <= start]

    sold = shown(found.curve)
    traces = [
        Trace("Sold", "joined" if len(sold) < 20 else "line", "sold", sold),
        Trace("Override", "dots", "override", [(0, row.override)]),
        Trace("Ignored snapshot", "dots", "fault", shown(found.glitches)),
        Trace("Forecast", "line", "forecast", [(at.days_before, at.expected) for at in path]),
        Trace(f"{found.level:.0%} band", "band", "forecast", [(at.days_before, at.low, at.high) for at in path]),
        Trace("Last year", "line", "last-year", shown(found.last_year.curve if found.last_year else [])),
        Trace("Capacity", "line", "reference dashed", [(start, row.capacity), (0, row.capacity)], read_out=False),
        *(Trace("Similar departures", "line", "similar", shown(curve), read_out=False) for curve in curves[1:]),
    ]
    tickets = charts.scale("Tickets sold", charts.heights(traces), whole=True)
    return Chart(
        "Tickets sold by days before departure, and the forecast path", charts.countdown(start), tickets, traces
    )
