"""Today: did the data arrive, what needs a look, and which limits are worth changing."""

from typing import Annotated

from fastapi import Request, Response

from paxcast.data.sales.series import NAMES
from paxcast.entry.console import formats, pickers
from paxcast.entry.console.forms import back, filled
from paxcast.entry.console.rendering import last_page, page
from paxcast.entry.console.routing import console_router
from paxcast.platform import audit
from paxcast.platform.errors import Conflict
from paxcast.platform.http.routing import Db
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.revenue.alerts import feeds
from paxcast.revenue.alerts import service as alerts
from paxcast.revenue.alerts.schemas import AlertId, AlertQuery
from paxcast.revenue.forecasts import context
from paxcast.revenue.limits import service as limits
from paxcast.revenue.limits.schemas import LimitFilter

router = console_router()

LIMITS = 5  # departures whose limits are listed


@router.get("/console")
def show_today(request: Request, query: Annotated[AlertQuery, filled(AlertQuery, limit=15)], db: Db) -> Response:
    with db.read() as conn:
        raised = alerts.list_alerts(conn, query)
        if query.offset and not raised.results:
            return last_page(request, raised.total, query.limit)
        models = {kind: registry.active(conn, kind) for kind in ModelKind}
        gains = []
        if models[ModelKind.FORECASTS]:
            gains = limits.by_gain(conn, LimitFilter(**query.model_dump(include={*NAMES}))).head(LIMITS).to_dicts()
        return page(
            request,
            "today.html",
            query=query,
            pickers=pickers.of(conn, query),
            feeds=feeds.status(conn),
            alerts=raised,
            gains=[row for row in gains if row["expected_gain"]],
            models=models,
            serving=context.of(conn),
        )


@router.post("/console/alerts/{alert_id}/acknowledge")
def acknowledge(request: Request, alert_id: AlertId, db: Db) -> Response:
    seen = alerts.acknowledge(db, alert_id)
    if seen.acknowledged_at and seen.acknowledged_by != audit.actor.get():
        raise Conflict(f"{seen.acknowledged_by} acknowledged this already, on {formats.moment(seen.acknowledged_at)}.")
    return back(request)


@router.post("/console/alerts/{alert_id}/reopen")
def reopen(request: Request, alert_id: AlertId, db: Db) -> Response:
    with db.write() as conn:
        alerts.reopen(conn, alert_id)
    return back(request)
