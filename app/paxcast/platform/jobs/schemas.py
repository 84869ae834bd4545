"""Jobs and schedules, as users see them."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field, computed_field, field_serializer

from paxcast.platform.schemas import Strict
from paxcast_models.errors import PaxcastError, Remedy


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (Status.QUEUED, Status.RUNNING)


class JobSettings(Strict):
    """What a job is asked to do. Each kind has a subclass, with `kind` narrowed to its name."""

    kind: str


class JobRecord(BaseModel):
    id: str
    kind: str
    settings: dict[str, Any]
    requested_by: str
    status: Status
    attempts: int
    progress: float = Field(description="The share done, from 0 to 1.")
    activity: str
    result: dict[str, Any] | None = Field(description="What a job that succeeded produced.")
    reason: str | None = Field(description="Why the job failed.")
    remedies: list[Remedy] = Field(description="What would let it succeed.")
    created_at: datetime
    finished_at: datetime | None

    def failure(self) -> PaxcastError:
        """Why the job did not succeed, as the error that it raised."""
        return PaxcastError(self.reason or "The job was cancelled.", *self.remedies)

    @field_serializer("reason")
    def _with_remedies(self, reason: str | None) -> str | None:
        return reason and str(self.failure())

    @computed_field(description="The model version that a training job saved.")  # type: ignore[prop-decorator]
    @property
    def model(self) -> dict[str, Any] | None:
        return (self.result or {}).get("model")


class Schedule(BaseModel):
    kind: str
    cron: str
    settings: dict[str, Any]
    next_run: datetime
