"""One departure: its curve, what the forecast rests on, and its override."""

from typing import Annotated

from fastapi import Request, Response

from paxcast.entry.console import charts
from paxcast.entry.console.rendering import page, see
from paxcast.entry.console.routing import console_router, filled
from paxcast.platform.http.routing import Db
from paxcast.platform.schemas import RowId
from paxcast.revenue.alerts import service as alerts
from paxcast.revenue.alerts.schemas import AlertQuery
from paxcast.revenue.forecasts import detail
from paxcast.revenue.forecasts.overrides import record
from paxcast.revenue.forecasts.overrides import service as overrides
from paxcast.revenue.forecasts.overrides.schemas import NewOverride, Override, OverrideQuery
from paxcast.revenue.forecasts.schemas import DepartureDetail, DepartureQuery, Point

router = console_router()

DRAWN = 10  # of the similar departures
SHOWN_DAYS = 60  # before departure, or more for a departure that is further out


@router.get("/console/departure")
def show_departure(request: Request, query: Annotated[DepartureQuery, filled(DepartureQuery)], db: Db) -> Response:
    with db.read() as conn:
        found = detail.explain(conn, query)
        series_id, day = found.forecast.series_id, query.departure_date
        made = record.list_overrides(conn, OverrideQuery(series_id=series_id, departure_from=day, departure_to=day))
        raised = alerts.list_alerts(conn, AlertQuery(series_id=series_id, departure_date=day))
    return page(
        request,
        "departure.html",
        detail=found,
        is_current=found.as_of == raised.as_of,
        alerts=raised.results,
        overrides=made.results,
        curve=_curve(found),
        drawn=DRAWN,
    )


@router.post("/console/overrides")
def override(wanted: Annotated[NewOverride, filled(NewOverride)], db: Db) -> Response:
    return _see_departure(overrides.create(db, wanted))


@router.post("/console/overrides/{override_id}/withdraw")
def withdraw(override_id: RowId, db: Db) -> Response:
    with db.write() as conn:
        return _see_departure(overrides.withdraw(conn, override_id))


def _see_departure(made: Override) -> Response:
    return see("/console/departure", series_id=made.series_id, departure_date=made.departure_date)


def _curve(found: DepartureDetail) -> charts.Figure:
    row, path = found.forecast, found.path
    start = min(max(SHOWN_DAYS, 2 * found.curve[-1].days_before), found.curve[0].days_before)

    def shown(curve: list[Point]) -> list[tuple[int, float]]:
        return [(at.days_before, at.sales) for at in curve if at.days_before <= start]

    # Later traces are drawn on top; `legendrank` puts them first in the legend.
    faint = {"width": 1, "legendgroup": "similar", "hoverinfo": "skip", "opacity": 0.55}
    traces = [
        charts.line("Similar departures", shown(past.curve), charts.FAINT, showlegend=position == 0, **faint)
        for position, past in enumerate(found.similar[:DRAWN])
    ]
    if found.last_year:
        traces.append(charts.line("Last year", shown(found.last_year.curve), charts.GREEN, width=1.5))
    if row.capacity is not None:
        seats = [(lead, row.capacity) for lead in (start, 0)]
        traces.append(charts.line("Capacity", seats, charts.MUTED, width=1, dash="dash", hoverinfo="skip"))
    band = {"width": 0, "legendgroup": "band", "showlegend": False}
    shaded = {"fill": "tonexty", "fillcolor": "rgba(31, 95, 191, 0.22)"}
    traces += [
        charts.line("High", [(at.days_before, at.high) for at in path], charts.BLUE, **band),
        charts.line("Low", [(at.days_before, at.low) for at in path], charts.BLUE, **band, **shaded),
        charts.line(
            f"Forecast, with its {found.level:.0%} band",
            [(at.days_before, at.expected) for at in path],
            charts.BLUE,
            width=2.5,
            legendrank=2,
            legendgroup="band",
        ),
        charts.line("Sold", shown(found.curve), charts.INK, width=2.5, legendrank=1)
        | ({"mode": "lines+markers"} if len(found.curve) < 20 else {}),
    ]
    if found.glitches:
        cross = {"symbol": "x", "size": 9, "color": charts.RED}
        traces.append(charts.line("Ignored snapshot", shown(found.glitches), mode="markers", marker=cross))
    if row.override is not None:
        diamond = {"symbol": "diamond", "size": 13, "color": charts.ORANGE}
        traces.append(charts.line("Override", [(0, row.override)], mode="markers", marker=diamond, legendrank=3))
    days = charts.axis("Days before departure", range=[start, -0.02 * start])
    return charts.figure(traces, days, charts.axis("Tickets sold", ",.0f"))
