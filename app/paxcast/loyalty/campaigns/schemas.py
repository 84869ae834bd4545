"""Campaigns and their reports, as users see them."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from paxcast.loyalty.schemas import ControlShare, Group, Selection
from paxcast.platform.schemas import Name
from paxcast_models.passenger.settings import ListName, RankBy

Verdict = Literal["too_early", "no_control", "within_chance", "higher", "lower"]


class NewCampaign(Selection):
    name: Name = Field(examples=["spring"])
    control_share: ControlShare = 0.1


class Campaign(BaseModel):
    name: str = Field(examples=["spring"])
    list: ListName | None = Field(description="Null for `grow` and `win_back` together.")
    rank_by: RankBy
    as_of: date = Field(description="The day of its scores. Its report counts the window after it.")
    window_days: int
    model_version: int
    created_at: datetime
    created_by: str
    contact: int = Field(description="The passengers in this group.")
    control: int


class GroupResult(BaseModel):
    """Predicted against actual. Spend and trips are means for a passenger."""

    group: Group
    passengers: int
    predicted_share: float = Field(description="The mean probability of rising or, on the `keep` list, of lapsing.")
    actual_share: float | None = Field(description="The share who did. Null until the window has passed.")
    expected_spend: float = Field(description="Over the whole window.")
    spend: float = Field(description="So far.")
    trips: float


class Effect(BaseModel):
    """Contact against control, for a passenger."""

    contact: float
    control: float
    difference: float = Field(description="Allowing for how the groups happened to differ beforehand.")
    low: float = Field(description="With `high`, the difference's 95% interval.")
    high: float


class CampaignReport(BaseModel):
    campaign: Campaign
    through: date = Field(description="The last day whose trips count.")
    days: int = Field(description="How much of the window has passed.")
    complete: bool
    verdict: Verdict = Field(
        description="On spend: contact is `higher` or `lower` than control, or why nobody can say."
    )
    summary: str
    groups: list[GroupResult]
    trips: Effect | None
    spend: Effect | None
