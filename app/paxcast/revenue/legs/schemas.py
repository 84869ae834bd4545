"""Legs, as users see them."""

from datetime import date

from pydantic import BaseModel, Field

from paxcast.files.exports.files import Format
from paxcast.revenue.forecasts.schemas import ForecastFilter, ForecastQuery, Paged


class LegFilter(ForecastFilter):
    """`origin` and `destination` are a leg's own two stops."""

    busiest: bool = Field(False, description="Only each departure's busiest leg.")


class LegQuery(LegFilter, ForecastQuery):
    pass


class LegExport(LegFilter):
    format: Format = "csv"


class Leg(BaseModel):
    service: str = Field(examples=["G1"])
    origin: str = Field(examples=["Jinan West"])
    destination: str = Field(examples=["Nanjing South"])
    cabin: str = Field(description="Empty if the cabins share their seats.", examples=["second"])
    departure_date: date
    capacity: int | None
    sales_in_hand: int = Field(description="Of every pair and fare class that rides this leg.")
    forecast: float | None
    unconstrained_demand: float | None = Field(description="What they would buy if seats were unlimited.")
    sell_out_probability: float | None
    bid_price: float | None = Field(description="What the next seat is worth. Null where there are no booking limits.")
    load_factor: float | None = Field(description="The forecast as a share of capacity.")
    busiest: bool = Field(description="No other leg of this departure and cabin is fuller.")
    position: int = Field(description="Along the line, from 0.")


class LegPage(Paged):
    results: list[Leg]
