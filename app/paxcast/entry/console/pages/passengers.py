"""Passengers: the prospects, how good the model is, and one passenger's history."""

from collections import defaultdict
from typing import Annotated, Any

from fastapi import Query, Request, Response

from paxcast.entry.console import charts
from paxcast.entry.console.rendering import page
from paxcast.entry.console.routing import console_router, filled
from paxcast.loyalty import profiles, prospects
from paxcast.loyalty.routes import export_prospects
from paxcast.loyalty.schemas import PassengerProfile, ProspectExport, ProspectPage
from paxcast.platform.http.routing import Db
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.schemas import Name

router = console_router()


@router.get("/console/passengers")
def show_prospects(
    request: Request, query: Annotated[ProspectPage, filled(ProspectPage, limit=15)], db: Db
) -> Response:
    with db.read() as conn:
        if (version_id := registry.active_id(conn, ModelKind.PASSENGERS)) is None:
            return page(request, "passengers.html", prospects=None)
        report = registry.report(conn, version_id)
        return page(
            request,
            "passengers.html",
            query=query,
            prospects=prospects.page(conn, query),
            segments=prospects.segments(conn, query.as_of).results,
            report=report,
            figures=_quality_figures(report["quality"]["deciles"]),
        )


@router.get("/console/passengers/export")
def export(query: Annotated[ProspectExport, filled(ProspectExport)], db: Db) -> Response:
    return export_prospects(query, db)


@router.get("/console/passenger")
def show_passenger(request: Request, passenger_id: Annotated[Name, Query(alias="id")], db: Db) -> Response:
    with db.read() as conn:
        profile = profiles.read(conn, passenger_id)
    return page(request, "passenger.html", profile=profile, spend=_spend_figure(profile))


def _quality_figures(deciles: list[dict[str, Any]]) -> dict[str, charts.Figure]:
    lifts = [(rank, decile["lift"]) for rank, decile in enumerate(deciles, start=1)]
    rates = [(decile["predicted"], decile["observed"]) for decile in deciles]
    top = max(max(pair) for pair in rates)
    plain: dict[str, Any] = {"width": 1, "dash": "dash", "hoverinfo": "skip"}
    return {
        "lift": charts.figure(
            [charts.bars("Lift", lifts), charts.line("By chance", [(0.5, 1), (10.5, 1)], charts.MUTED, **plain)],
            charts.axis("Tenth of the passengers, likeliest first", dtick=1),
            charts.axis("Lift", ".1f", ticksuffix="×"),
        ),
        "calibration": charts.figure(
            [charts.dotted("Observed", rates), charts.line("Perfect", [(0, 0), (top, top)], charts.MUTED, **plain)],
            charts.axis("Predicted probability", ".1%"),
            charts.axis("Share who rose", ".1%"),
        ),
    }


def _spend_figure(profile: PassengerProfile) -> charts.Figure:
    spend: dict[str, float] = defaultdict(float)
    for trip in profile.trips:
        spend[f"{trip.departure_date:%Y-%m}"] += trip.fare or 0
    monthly = charts.bars("Spend", sorted(spend.items())) | {"width": 24 * charts.DAY}
    months = charts.axis("", type="date", tickformat="%b %Y", hoverformat="%B %Y")
    return charts.figure([monthly], months, charts.axis("Spend in the month", ",.0f"))
