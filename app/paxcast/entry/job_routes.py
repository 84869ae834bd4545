"""Training jobs and their schedules over HTTP."""

from typing import Annotated
from uuid import UUID

from fastapi import Body, Query
from pydantic import Field

from paxcast.loyalty.schemas import PassengerTraining
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.jobs import schedules, service
from paxcast.platform.jobs.schemas import JobRecord, Schedule
from paxcast.platform.registry.schemas import ModelKind
from paxcast.platform.schemas import Name, Page, Results, Strict
from paxcast.revenue.forecasts.schemas import TrainForecasts

router = api_router("jobs")

Training = Annotated[TrainForecasts | PassengerTraining, Field(discriminator="kind")]


class ScheduleRequest(Strict):
    cron: Name = Field(description="Five cron fields, in UTC.", examples=["30 2 * * 1"])
    settings: Training


@router.post("/v1/admin/training-jobs", status_code=202)
def start_training(settings: Annotated[Training, Body(examples=[{"kind": "forecasts"}])], db: Db) -> JobRecord:
    """Train in the background. Asking again while the same job is unfinished joins it."""
    with db.write() as conn:
        return service.request(conn, settings)


@router.get("/v1/admin/training-jobs")
def list_jobs(page: Annotated[Page, Query()], db: Db) -> Results[JobRecord]:
    """Jobs of every kind, newest first."""
    with db.read() as conn:
        return Results(results=service.list_jobs(conn, page))


@router.get("/v1/admin/training-jobs/{job_id}")
def read_job(job_id: UUID, db: Db) -> JobRecord:
    with db.read() as conn:
        return service.get(conn, str(job_id))


@router.post("/v1/admin/training-jobs/{job_id}/cancel")
def cancel_job(job_id: UUID, db: Db) -> JobRecord:
    """A cancelled job saves nothing."""
    with db.write() as conn:
        return service.cancel(conn, str(job_id))


@router.put("/v1/admin/schedules")
def set_schedule(request: ScheduleRequest, db: Db) -> Schedule:
    """Retrain regularly. Each kind of model has one schedule, which this replaces."""
    with db.write() as conn:
        return schedules.put(conn, request.cron, request.settings)


@router.get("/v1/admin/schedules")
def list_schedules(db: Db) -> Results[Schedule]:
    with db.read() as conn:
        return Results(results=schedules.list_schedules(conn))


@router.delete("/v1/admin/schedules/{kind}", status_code=204)
def remove_schedule(kind: ModelKind, db: Db) -> None:
    with db.write() as conn:
        schedules.remove(conn, kind)
