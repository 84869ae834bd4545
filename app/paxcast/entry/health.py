"""Probes and Prometheus metrics."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from paxcast.data.sales import curves
from paxcast.data.trips import histories
from paxcast.platform import clock
from paxcast.platform.errors import Conflict, Unavailable
from paxcast.platform.http import problems
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.http.traffic import LATENCY
from paxcast.platform.jobs import heartbeats
from paxcast.platform.jobs import service as jobs
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.store import faults, migrate, space
from paxcast.platform.store.database import Database
from paxcast.revenue.alerts import service as alerts
from paxcast.revenue.alerts.schemas import AlertKind, AlertQuery

probes = APIRouter(tags=["operations"])
router = api_router("operations")


class Readiness(BaseModel):
    workers: int = Field(description="Workers that could take a job in the last half minute. With none, jobs wait.")
    models: dict[ModelKind, int | None] = Field(description="The active version of each kind.")


@probes.get("/healthz")
async def health() -> dict[str, str]:
    """The process is running."""
    return {"status": "ok"}


@probes.get("/readyz", responses={503: problems.DECLARED[503]})
def readiness(db: Db) -> Readiness:
    """The database answers, has room to write, and has the schema of this release."""
    with faults.explained():
        space.require_room(db)
        return _readiness(db)


def _readiness(db: Database) -> Readiness:
    with db.read() as conn:
        try:
            if migrate.is_needed(conn):
                raise Unavailable("The database has not been migrated.")
        except Conflict as newer:
            raise Unavailable(str(newer)) from None
        models = {kind: registry.active_id(conn, kind) for kind in ModelKind}
        return Readiness(workers=heartbeats.count_live(conn), models=models)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(db: Db) -> Response:
    """Latency in this process; jobs, model age, data freshness and alerts for the whole store."""
    with db.read() as conn:
        return Response(generate_latest(_Metrics(conn)), media_type=CONTENT_TYPE_LATEST)


@dataclass
class _Metrics:
    conn: Connection

    def collect(self) -> Iterator[Metric]:
        yield from LATENCY.collect()
        yield GaugeMetricFamily("paxcast_workers", "Live workers", value=heartbeats.count_live(self.conn))

        counts = GaugeMetricFamily("paxcast_jobs", "Jobs on record", labels=["kind", "status"])
        for kind, status, count in jobs.count_by_status(self.conn):
            counts.add_metric([kind, status], count)
        yield counts

        ages = GaugeMetricFamily(
            "paxcast_model_age_seconds", "Time since the active model was trained", labels=["kind"]
        )
        for model_kind in ModelKind:
            if version := registry.active(self.conn, model_kind):
                ages.add_metric([model_kind], (clock.now() - version.created_at).total_seconds())
        yield ages

        lags = GaugeMetricFamily("paxcast_data_age_days", "Days since the latest day with data", labels=["kind"])
        for kind, latest in (("sales", curves.latest_day(self.conn)), ("trips", histories.latest_day(self.conn))):
            if latest:
                lags.add_metric([kind], (clock.today() - latest).days)
        yield lags

        waiting = GaugeMetricFamily("paxcast_open_alerts", "Alerts that nobody has acknowledged", labels=["kind"])
        by_kind = alerts.list_alerts(self.conn, AlertQuery(limit=1)).by_kind
        for alert_kind in AlertKind:
            waiting.add_metric([alert_kind], by_kind.get(alert_kind, 0))
        yield waiting
