"""Model versions, as users see them."""

from datetime import date, datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field

from paxcast.platform.schemas import Page


class ModelKind(StrEnum):
    FORECASTS = "forecasts"
    PASSENGERS = "passengers"


class ModelVersion(BaseModel):
    id: int
    kind: ModelKind
    active: bool
    created_at: datetime
    settings: dict[str, Any]
    seed: int
    first_day: date = Field(description="The first day of the data that it was trained on.")
    last_day: date = Field(description="The last day of the data that it was trained on.")
    quality: dict[str, Any] = Field(description="Headline figures, measured on rows that it was not fitted to.")
    held_back: str | None = Field(description="Why training did not activate it. Activating it clears this.")
    format_version: int
    refit_of: int | None = Field(description="The version of an earlier format that this one was trained again from.")


class VersionQuery(Page):
    kind: ModelKind | None = None
