"""Totals, as users see them."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from paxcast.files.exports.files import Format
from paxcast.revenue.forecasts.schemas import ForecastFilter, ForecastQuery, Paged

Grouping = Literal["month", "departure_date", "day", "market", "service", "cabin", "fare_class"]


class TotalsFilter(ForecastFilter):
    by: list[Grouping] = Field(["departure_date"], min_length=1, max_length=7, description="`day` is `departure_date`.")
    include_departed: bool = Field(False, description="Also count the departures that have left, at their finals.")


class TotalsQuery(TotalsFilter, ForecastQuery):
    pass


class TotalsExport(TotalsFilter):
    format: Format = "csv"


class Total(BaseModel):
    month: str | None = Field(None, examples=["2025-07"])
    departure_date: date | None = None
    origin: str | None = None
    destination: str | None = None
    service: str | None = None
    cabin: str | None = None
    fare_class: str | None = None
    departures: int = Field(description="Each series' departures that are counted, `departed` and `implied` included.")
    without_forecast: int = Field(description="Those that count with their sales in hand, lacking history or a final.")
    sales_in_hand: int = Field(description="`departed_sales` included.")
    forecast: float = Field(description="`departed_sales`, and the sum of the other departures' means.")
    capacity: int | None = Field(description="Shared seats count once. Null unless every departure has a capacity.")
    unconstrained_demand: float | None = Field(description="Null unless every departure is open and has one.")
    low: float
    high: float
    with_overrides: float = Field(description="`forecast`, with analysts' figures in place of the model's.")
    departed: int
    departed_sales: int
    implied: int = Field(description="Departures that are known only from their series' running pattern.")
    left_out: int = Field(description="Departures that are cancelled or have left the feed.")
    revenue_in_hand: float | None = Field(description="Like the next four, null unless all the tickets have fares.")
    departed_revenue: float | None
    revenue_forecast: float | None
    revenue_low: float | None
    revenue_high: float | None
    last_year_final: int | None = Field(description="The same dates 52 weeks earlier, or for months a year earlier.")
    last_year_in_hand: int | None = Field(description="What those had sold at the same point.")
    last_year_revenue: float | None
    last_year_revenue_in_hand: float | None
    first_departure: date = Field(description="With `last_departure`, shows when a month is counted only in part.")
    last_departure: date


class TotalsPage(Paged):
    results: list[Total]
