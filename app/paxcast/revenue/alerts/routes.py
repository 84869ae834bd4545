"""Alerts over HTTP."""

from typing import Annotated

from fastapi import Query

from paxcast.platform.http.routing import Db, api_router
from paxcast.revenue.alerts import feeds, service
from paxcast.revenue.alerts.schemas import Alert, AlertId, AlertList, AlertQuery, Feeds

router = api_router("alerts")


@router.get("/v1/feeds")
def read_feeds(db: Db) -> Feeds:
    """How fresh and complete the stored sales and trips are."""
    with db.read() as conn:
        return feeds.status(conn)


@router.get("/v1/alerts")
def list_alerts(query: Annotated[AlertQuery, Query()], db: Db) -> AlertList:
    """The departures and feeds that need a look, as of the latest day with sales."""
    with db.read() as conn:
        return service.list_alerts(conn, query)


@router.put("/v1/alerts/{alert_id}/acknowledgement")
def acknowledge_alert(alert_id: AlertId, db: Db) -> Alert:
    """Take the alert off the list. It returns if the seats at stake double. The answer names who saw it first."""
    return service.acknowledge(db, alert_id)


@router.delete("/v1/alerts/{alert_id}/acknowledgement", status_code=204)
def reopen_alert(alert_id: AlertId, db: Db) -> None:
    with db.write() as conn:
        service.reopen(conn, alert_id)
