"""The job that trains a version of an earlier format again, from its own settings and the data up to its last day."""

from typing import Any, Literal

from sqlalchemy import Connection

from paxcast.loyalty import training as passengers
from paxcast.platform.jobs.context import Job, JobKind, Save
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.registry import service as registry
from paxcast.platform.registry.schemas import ModelKind, ModelVersion
from paxcast.revenue.forecasts import training as forecasts

_TRAINING: dict[ModelKind, JobKind[Any]] = {
    ModelKind.FORECASTS: forecasts.TRAINING,
    ModelKind.PASSENGERS: passengers.JOB,
}


class Refit(JobSettings):
    kind: Literal["refit"] = "refit"
    version: int


def run(job: Job, settings: Refit) -> Save:
    with job.db.read() as conn:
        old = registry.get(conn, settings.version)
    training = _TRAINING[old.kind]
    save_training = training.run(job, training.settings.model_validate(old.settings | {"as_of": old.last_day}))

    def save(conn: Connection) -> dict[str, object]:
        new = ModelVersion.model_validate(save_training(conn)["model"])
        return {"model": registry.replace(conn, old.id, new.id)}

    return save


JOB = JobKind(Refit, run)
