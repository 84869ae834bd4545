"""Alerts and the state of the feeds, as users see them."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Day, Page, RowId
from paxcast.revenue.forecasts.departures.search import Words

AlertId = Annotated[str, Field(max_length=60, pattern=r"^[a-z_0-9-]+$", examples=["sell_out-2025-07-04-12"])]


class AlertKind(StrEnum):
    OVERSOLD = "oversold"
    CANCELLED = "cancelled"
    VANISHED = "vanished"
    SELL_OUT = "sell_out"
    AHEAD = "ahead"
    BEHIND = "behind"
    JUMP = "jump"
    STALE = "stale"
    FROZEN = "frozen"
    GLITCH = "glitch"


class Alert(BaseModel):
    """About one departure, or, with no series and no date, about the feed of one series or many.

    Where a whole train has stopped running, the names in which its series differ are empty.
    """

    id: AlertId
    kind: AlertKind
    seats: int = Field(description="At stake: the size of the surprise, or the sales that a feed has not shown.")
    revenue: float | None = Field(description="Those seats at the series' usual fare.")
    why: str = Field(examples=["212 sold with 9 days to go; recent Fridays had 120 by now."])
    series_id: int | None
    service: str | None
    origin: str | None
    destination: str | None
    cabin: str | None
    fare_class: str | None
    departure_date: date | None
    acknowledged_by: str | None
    acknowledged_at: datetime | None


class AlertQuery(SeriesFilter, Page):
    kind: AlertKind | None = None
    search: Words = None
    series_id: RowId | None = None
    departure_date: Day | None = None
    acknowledged: bool | None = Field(False, description="List those that somebody has seen, instead of the others.")


class AlertList(BaseModel):
    as_of: date | None
    total: int
    by_kind: dict[AlertKind, int] = Field(description="How many there are of each kind, whichever was asked for.")
    results: list[Alert] = Field(description="Oversold departures first, then by the revenue or seats at stake.")


class Feed(BaseModel):
    latest_day: date | None = Field(description="The latest day with data.")
    days_late: int | None = Field(description="0 when that day is yesterday or today.")


class Gap(BaseModel):
    """A series whose latest snapshot lacks departures."""

    series_id: int
    service: str
    origin: str
    destination: str
    cabin: str
    fare_class: str
    on_sale: int = Field(description="Its departures on sale.")
    missing: int = Field(description="Of those, the ones that were due a snapshot on the latest day and had none.")
    last_seen: date = Field(description="The last day on which any of them had one.")


class Feeds(BaseModel):
    sales: Feed
    trips: Feed
    series_on_sale: int
    series_reported: int = Field(description="Of those, the series with no departure missing on the latest day.")
    departures_on_sale: int
    departures_reported: int = Field(description="Of those, the ones that are not missing.")
    gaps: list[Gap] = Field(description="Every series with departures missing, most first.")


class FindAlerts(JobSettings):
    kind: Literal["alerts"] = "alerts"
