"""Passengers: the three lists, how good they are, and one passenger's history."""

from collections import defaultdict
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain
from typing import Annotated, Any

from fastapi import Form, Query, Request, Response

from paxcast.entry.console import charts, formats
from paxcast.entry.console.charts import Chart, Trace
from paxcast.entry.console.forms import back, filled
from paxcast.entry.console.rendering import last_page, page
from paxcast.entry.console.routing import EXPORT, console_router
from paxcast.loyalty import opt_outs, profiles, prospects
from paxcast.loyalty.campaigns import service as campaigns
from paxcast.loyalty.routes import export_prospects
from paxcast.loyalty.schemas import PassengerProfile, ProspectExport, ProspectPage
from paxcast.platform.errors import NotFound
from paxcast.platform.http.routing import Db
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.schemas import Name, Page

router = console_router()


@router.get("/console/passengers")
def show_lists(
    request: Request, query: Annotated[ProspectPage, filled(ProspectPage, limit=10, list="grow")], db: Db
) -> Response:
    with db.read() as conn:
        if (version_id := registry.active_id(conn, ModelKind.PASSENGERS)) is None:
            return page(request, "passengers.html", listed=None)
        listed, report = prospects.page(conn, query), registry.report(conn, version_id)
        if query.offset and not listed.results:
            return last_page(request, listed.total, query.limit)
        quality = report.get("lapsing" if query.list == "keep" else "quality")
        return page(
            request,
            "passengers.html",
            query=query,
            listed=listed,
            segments=prospects.segments(conn, query.as_of),
            campaigns=campaigns.list_all(conn),
            report=report,
            quality=quality,
            plots=quality and _quality_charts(quality["deciles"]),
        )


@router.get("/console/passengers/export", responses=EXPORT)
def export(query: Annotated[ProspectExport, filled(ProspectExport, list="grow")], db: Db) -> Response:
    return export_prospects(query, db)


@router.get("/console/passenger")
def show_passenger(
    request: Request, typed: Annotated[Name, Query(alias="id")], paging: Annotated[Page, filled(Page, limit=50)], db: Db
) -> Response:
    with db.read() as conn:
        if (passenger_id := profiles.find(conn, typed)) is None:
            raise NotFound("No passenger has that id.", field="id")
        profile = profiles.read(conn, passenger_id)
    return page(request, "passenger.html", profile=profile, paging=paging, spend=_spend_chart(profile))


@router.post("/console/passenger/opt-out")
def set_opt_out(
    request: Request, passenger_id: Annotated[Name, Form()], opted_out: Annotated[bool, Form()], db: Db
) -> Response:
    with db.write() as conn:
        (opt_outs.add if opted_out else opt_outs.remove)(conn, [passenger_id])
    return back(request)


def _quality_charts(deciles: list[dict[str, Any]]) -> dict[str, Chart]:
    tenths = charts.categories(
        "Tenth of the passengers, likeliest first", [str(n + 1) for n in range(len(deciles))], 10
    )
    lifts = [
        Trace("By chance", "line", "reference dashed", [(tenths.start, 1), (tenths.end, 1)], read_out=False),
        Trace("Lift", "bars", "forecast", [(rank, decile["lift"]) for rank, decile in enumerate(deciles)]),
    ]
    times = charts.scale(
        "Times as likely as the average", charts.heights(lifts), partial(formats.number, digits=1), suffix="×"
    )
    rates = sorted((decile["predicted"], decile["observed"]) for decile in deciles)
    predicted = charts.scale("Predicted", chain(*rates), partial(formats.percent, digits=1), suffix="%")
    calibration = [
        Trace("Observed", "joined", "forecast", rates),
        Trace("Perfect", "line", "reference dashed", [(0, 0), (predicted.end, predicted.end)], read_out=False),
    ]
    return {
        "lift": Chart("Lift of each tenth of the passengers", tenths, times, lifts),
        "calibration": Chart(
            "Observed against predicted", predicted, replace(predicted, title="Observed"), calibration
        ),
    }


def _spend_chart(profile: PassengerProfile) -> Chart:
    """Every month from the first trip's to the latest, and at least a year."""
    spend: dict[int, float] = defaultdict(float)
    for trip in profile.trips:
        spend[_month(trip.departure_date)] += trip.fare or 0
    last = _month(profile.as_of)
    months = range(min([*spend, last - 11]), last + 1)
    names = [f"{date(month // 12, month % 12 + 1, 1):%b %Y}" for month in months]
    bars = Trace("Spend", "bars", "forecast", [(position, spend[month]) for position, month in enumerate(months)])
    return Chart("Spend in each month", charts.categories("", names, 4), charts.scale("Spend", spend.values()), [bars])


def _month(day: date) -> int:
    return 12 * day.year + day.month - 1
