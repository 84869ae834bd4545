"""Models: training, its progress, and the versions side by side."""

from typing import Annotated, get_args
from uuid import UUID

from fastapi import Form, Request, Response

from paxcast.entry.console.forms import filled
from paxcast.entry.console.rendering import page, see
from paxcast.entry.console.routing import console_router
from paxcast.entry.model_versions import service as model_versions
from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.http.routing import Db
from paxcast.platform.jobs import heartbeats
from paxcast.platform.jobs import service as jobs
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, VersionQuery
from paxcast.platform.schemas import Page, RowId
from paxcast.platform.store.database import Database
from paxcast.revenue.forecasts import context
from paxcast.revenue.forecasts.schemas import TrainForecasts
from paxcast_models.passenger.settings import Method

router = console_router()

PAGE = "/console/models"
VERSIONS = 10  # of each kind, and the active one however old it is

Expected = Annotated[RowId, Form()]  # the version that the page showed as active, or 0


@router.get(PAGE)
def show_models(request: Request, db: Db) -> Response:
    with db.read() as conn:
        versions = {kind: registry.list_versions(conn, VersionQuery(kind=kind, limit=VERSIONS)) for kind in ModelKind}
        for kind, listed in versions.items():
            if (active := registry.active(conn, kind)) and active not in listed:
                listed.append(active)
        return page(
            request,
            "models.html",
            versions=versions,
            active={kind: registry.active_id(conn, kind) for kind in ModelKind},
            previous={kind: registry.previous(conn, kind) for kind in ModelKind},
            serving=context.of(conn),
            jobs=jobs.list_jobs(conn, Page(limit=5), list(ModelKind)),
            workers=heartbeats.count_live(conn),
            methods={name: name for name in get_args(Method)},
            defaults=PassengerTraining(),
        )


@router.post("/console/admin/train/forecasts")
def train_forecasts(settings: Annotated[TrainForecasts, filled(TrainForecasts)], db: Db) -> Response:
    return _train(db, settings)


@router.post("/console/admin/train/passengers")
def train_passengers(settings: Annotated[PassengerTraining, filled(PassengerTraining)], db: Db) -> Response:
    return _train(db, settings)


@router.post("/console/admin/jobs/{job_id}/cancel")
def cancel(job_id: UUID, db: Db) -> Response:
    with db.write() as conn:
        cancelled = jobs.cancel(conn, str(job_id))
    return see(PAGE if cancelled.kind in list(ModelKind) else "/console/accuracy")


@router.post("/console/admin/models/{version_id}/activate")
def activate(version_id: RowId, expected: Expected, db: Db) -> Response:
    model_versions.activate(db, version_id, expected)
    return see(PAGE)


@router.post("/console/admin/models/{kind}/rollback")
def roll_back(kind: ModelKind, expected: Expected, db: Db) -> Response:
    model_versions.roll_back(db, kind, expected)
    return see(PAGE)


def _train(db: Database, settings: JobSettings) -> Response:
    with db.write() as conn:
        jobs.request(conn, settings)
    return see(PAGE)
