"""Today: did the data arrive, and what needs a look."""

from typing import Annotated

from fastapi import Form, Request, Response

from paxcast.alerts import feeds
from paxcast.alerts import service as alerts
from paxcast.alerts.schemas import AlertId, AlertQuery
from paxcast.console.rendering import page, see
from paxcast.console.routing import console_router, filled, own_page
from paxcast.registry import service as registry
from paxcast.registry.schemas import ModelKind
from paxcast.web.routing import Db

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
def acknowledge(alert_id: AlertId, db: Db, back: Annotated[str, Form()] = "") -> Response:
    alerts.acknowledge(db, alert_id)
    return see(own_page(back))


@router.post("/console/alerts/{alert_id}/reopen")
def reopen(alert_id: AlertId, db: Db, back: Annotated[str, Form()] = "") -> Response:
    with db.write() as conn:
        alerts.reopen(conn, alert_id)
    return see(own_page(back))
