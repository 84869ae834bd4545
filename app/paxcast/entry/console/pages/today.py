"""Today: did the data arrive, and what needs a look."""

from typing import Annotated

from fastapi import Request, Response

from paxcast.entry.console.forms import back, filled
from paxcast.entry.console.rendering import page
from paxcast.entry.console.routing import console_router
from paxcast.platform.http.routing import Db
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.revenue.alerts import feeds
from paxcast.revenue.alerts import service as alerts
from paxcast.revenue.alerts.schemas import AlertId, AlertQuery

router = console_router()


@router.get("/console")
def show_today(request: Request, query: Annotated[AlertQuery, filled(AlertQuery, limit=20)], db: Db) -> Response:
    with db.read() as conn:
        return page(
            request,
            "today.html",
            query=query,
            feeds=feeds.status(conn),
            alerts=alerts.list_alerts(conn, query),
            models={kind: registry.active(conn, kind) for kind in ModelKind},
        )


@router.post("/console/alerts/{alert_id}/acknowledge")
def acknowledge(request: Request, alert_id: AlertId, db: Db) -> Response:
    alerts.acknowledge(db, alert_id)
    return back(request)


@router.post("/console/alerts/{alert_id}/reopen")
def reopen(request: Request, alert_id: AlertId, db: Db) -> Response:
    with db.write() as conn:
        alerts.reopen(conn, alert_id)
    return back(request)
