"""The table and the calendar of departures, as users see them."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from paxcast.files.exports.files import Format
from paxcast.platform.schemas import Day, Page, Strict
from paxcast.revenue.forecasts.departures.search import Words

Column = Literal[
    "departure_date",
    "series",
    "sales_in_hand",
    "forecast",
    "override",
    "capacity",
    "load_factor",
    "sell_out_probability",
]


class Search(Strict):
    as_of: Day | None = Field(None, description="The last day whose data may be used. By default, the latest.")
    search: Words = None


class Selection(Search):
    departure_from: Day | None = None
    departure_to: Day | None = None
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
    load_factor: float | None = Field(description="The forecast as a share of capacity.", examples=[0.87])
    sell_out_probability: float | None


class DepartureList(BaseModel):
    as_of: date
    total: int
    results: list[Departure]


class DayTotal(BaseModel):
    departure_date: date
    departures: int
    forecast: float = Field(description="The sum of the departures' means, which unlike medians add up.")
    load_factor: float | None = Field(description="Over the departures that have a capacity.")
    holiday: str | None


class DayTotals(BaseModel):
    as_of: date
    results: list[DayTotal]
