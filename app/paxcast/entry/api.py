"""The application: every feature's routes around one database."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from paxcast.data import routes as data
from paxcast.data.calendars import routes as calendars
from paxcast.entry import health
from paxcast.entry import job_routes as jobs
from paxcast.entry.console import routes as console
from paxcast.entry.model_versions import routes as model_versions
from paxcast.files.exports import routes as exports
from paxcast.files.imports import routes as imports
from paxcast.loyalty import bodies
from paxcast.loyalty import routes as passengers
from paxcast.loyalty.campaigns import routes as campaigns
from paxcast.platform.auth import routes as auth
from paxcast.platform.auth.gate import Gate
from paxcast.platform.http import problems
from paxcast.platform.http.capacity import Capacity
from paxcast.platform.http.traffic import Traffic
from paxcast.platform.store.database import Database
from paxcast.revenue.alerts import routes as alerts
from paxcast.revenue.forecasts import routes as forecasts
from paxcast.revenue.forecasts.departures import routes as departures
from paxcast.revenue.forecasts.issued import routes as issued
from paxcast.revenue.forecasts.overrides import routes as overrides
from paxcast.revenue.forecasts.totals import routes as totals
from paxcast.revenue.legs import routes as legs
from paxcast.revenue.limits import routes as limits

ROUTERS = [  # tried in this order, so the busiest come first
    passengers.router,
    forecasts.router,
    imports.router,
    exports.router,
    data.router,
    departures.router,
    totals.router,
    legs.router,
    limits.router,
    issued.router,
    overrides.router,
    alerts.router,
    campaigns.router,
    calendars.router,
    jobs.router,
    model_versions.router,
    auth.router,
    health.probes,
    health.router,
    console.router,
]


def create_app(db: Database, admin_key: str | None) -> FastAPI:
    app = FastAPIOffline(
        title="Paxcast",
        version=version("paxcast"),
        summary="Final-sales forecasts from booking curves, and tomorrow's high-value passengers.",
        description="Send `Authorization: Bearer KEY`. Each operation's `x-role` is the least role that it needs.",
        generate_unique_id_function=lambda route: route.name,  # generated clients name their functions by it
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.db, app.state.gate, app.state.capacity = db, Gate(db, admin_key), Capacity()
    for router in ROUTERS:
        app.include_router(router)
    app.add_middleware(Traffic)
    problems.install(app)
    _declare_shared_components(app)
    return app


def _declare_shared_components(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, object]:
        document = generate()
        problem = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= problem.pop("$defs") | {"Problem": problem} | bodies.SCHEMAS
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return document

    app.openapi = openapi  # type: ignore[method-assign]
