"""The table and the calendar of departures, as users see them."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.files.exports.files import Format
from paxcast.platform.schemas import Day, Page, RowId, Strict
from paxcast.revenue.forecasts.departures.search import Words
from paxcast.revenue.forecasts.schemas import Answer, DepartureStatus

Column = Literal[
    "departure_date",
    "series",
    "sales_in_hand",
    "forecast",
    "override",
    "capacity",
    "load_factor",
    "sell_out_probability",
    "turned_away",
    "revenue_forecast",
]


class Search(SeriesFilter, Strict):
    series_id: RowId | None = None
    as_of: Day | None = Field(None, description="The last day whose data may be used. By default, the latest.")
    search: Words = None


class Selection(Search):
    departure_date: Day | None = None
    departure_from: Day | None = None
    departure_to: Day | None = None
    status: DepartureStatus | None = None
    sort: Column = "departure_date"
    descending: bool = False


class SelectionPage(Selection, Page):
    pass


class SelectionExport(Selection):
    format: Format = "csv"


class Departure(BaseModel):
    series_id: int
    service: str
    origin: str
    destination: str
    cabin: str
    departure_date: date
    days_before: int
    sales_in_hand: int
    forecast: float | None
    low: float | None
    high: float | None
    override: float | None
    override_reason: str | None
    capacity: int | None
    load_factor: float | None = Field(description="Of its busiest leg: the forecast over the seats.", examples=[0.87])
    sell_out_probability: float | None
    fare_class: str
    status: DepartureStatus
    snapshot_date: date | None
    turned_away: float | None
    revenue_forecast: float | None


class DepartureList(Answer):
    total: int
    results: list[Departure]


class DayTotal(BaseModel):
    departure_date: date
    departures: int
    forecast: float = Field(description="The sum of the departures' means, which unlike medians add up.")
    load_factor: float | None = Field(description="Of the busiest legs of the departures that have a capacity.")
    holiday: str | None


class DayTotals(Answer):
    results: list[DayTotal]
