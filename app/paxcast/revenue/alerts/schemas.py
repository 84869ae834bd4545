"""Alerts and the state of the feeds, as users see them."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Day, Page, RowId
from paxcast.revenue.forecasts.departures.search import Words

AlertId = Annotated[str, Field(max_length=60, pattern=r"^[a-z_0-9-]+$", examples=["sell_out-2025-07-04-12"])]


class AlertKind(StrEnum):
    SELL_OUT = "sell_out"
    AHEAD = "ahead"
    BEHIND = "behind"
    JUMP = "jump"
    STALE = "stale"
    FROZEN = "frozen"
    GLITCH = "glitch"


class Alert(BaseModel):
    """About one departure, or, with no series and no date, about the feed of one series or many."""

    id: AlertId
    kind: AlertKind
    seats: int = Field(description="At stake: the size of the surprise, or the sales that a feed has not shown.")
    why: str = Field(examples=["212 sold with 9 days to go; recent Fridays had 120 by now."])
    series_id: int | None
    service: str | None
    origin: str | None
    destination: str | None
    cabin: str | None
    departure_date: date | None
    acknowledged_by: str | None
    acknowledged_at: datetime | None


class AlertQuery(Page):
    kind: AlertKind | None = None
    search: Words = None
    series_id: RowId | None = None
    departure_date: Day | None = None
    acknowledged: bool = Field(False, description="List those that somebody has seen, instead of the others.")


class AlertList(BaseModel):
    as_of: date | None
    total: int
    by_kind: dict[AlertKind, int] = Field(description="How many there are of each kind, whichever was asked for.")
    results: list[Alert] = Field(description="Most seats at stake first.")


class Feed(BaseModel):
    latest_day: date | None = Field(description="The latest day with data.")
    days_late: int | None = Field(description="0 when that day is yesterday or today.")


class Feeds(BaseModel):
    sales: Feed
    trips: Feed
    series_on_sale: int
    series_reported: int = Field(description="Of those, the series with a snapshot of the latest day.")


class FindAlerts(JobSettings):
    kind: Literal["alerts"] = "alerts"
