"""How issued forecasts turned out, as users see it."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from paxcast.platform.jobs.schemas import JobSettings


class LeadOutcome(BaseModel):
    """The figures are shares. WAPE and bias are null if nothing was sold."""

    days_before: int
    forecasts: int
    wape: float | None = Field(examples=[0.061])
    bias: float | None = Field(description="Of the mean; above zero if it ran high.", examples=[-0.004])
    coverage: float | None = Field(description="Of the 80% intervals.", examples=[0.81])


class DayOutcome(LeadOutcome):
    issued_on: date = Field(description="The forecasts' `as_of`.")


class Outcomes(BaseModel):
    by_lead: list[LeadOutcome]
    by_day: list[DayOutcome]


class ScoreIssuedForecasts(JobSettings):
    kind: Literal["score-issued-forecasts"] = "score-issued-forecasts"
