"""Jobs and schedules, as users see them."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field, computed_field

from paxcast.platform.schemas import Strict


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
    created_at: datetime
    finished_at: datetime | None

    @computed_field(description="The model version that a training job saved.")  # type: ignore[prop-decorator]
    @property
    def model(self) -> dict[str, Any] | None:
        return (self.result or {}).get("model")


class Schedule(BaseModel):
    kind: str
    cron: str
    settings: dict[str, Any]
    next_run: datetime
