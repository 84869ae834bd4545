"""What callers ask about booking limits, and what they get back."""

from datetime import date
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.files.exports.files import Format
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Day, RowId, Strict
from paxcast.revenue.forecasts.schemas import ForecastFilter, SeriesNames


class LimitMethod(StrEnum):
    AUTO = "auto"
    EMSR_B = "emsr-b"


class LimitTable(StrEnum):
    PRODUCTS = "products"
    DEPARTURES = "departures"
    BID_PRICES = "bid-prices"
    REVIEW = "review"


class LimitStatus(StrEnum):
    OPEN = "open"
    LIMITED = "limited"
    CLOSED = "closed"
    SOLD_OUT = "sold_out"
    NO_ADVICE = "no_advice"


class LimitFilter(SeriesFilter, Strict):
    series_id: RowId | None = None
    departure_date: Day | None = None
    departure_from: Day | None = None
    departure_to: Day | None = None
    as_of: Day | None = Field(None, description="The last day whose data may be used. By default, the latest.")
    method: LimitMethod = LimitMethod.AUTO

    def departures(self) -> ForecastFilter:
        return ForecastFilter(**self.model_dump(include=LimitFilter.model_fields.keys() - {"method"}))


class LimitQuery(LimitFilter):
    limit: int = Field(1000, ge=1, le=10_000)
    offset: RowId = 0


class LimitExport(LimitFilter):
    table: LimitTable = LimitTable.PRODUCTS
    format: Format = "csv"


class RefreshLimits(JobSettings):
    kind: Literal["refresh-limits"] = "refresh-limits"


class BookingLimit(SeriesNames):
    fare_class: str = Field(examples=["Y"])
    departure_date: date
    fare: float | None = Field(examples=[84.0])
    bid_price: float | None = Field(description="What the next seat on this journey is worth if it is kept.")
    seats_available: int | None = Field(
        description="How many more seats its legs may sell, to anybody, before it closes. Null if there is no advice."
    )
    status: LimitStatus = Field(description="`open` may take every seat that is left, and `limited` only some.")
    reason: str = Field(examples=["Keeps 14 seats on B-C for 19 expected passengers paying 120 or more."])
    expected_gain: float | None = Field(
        description="Of the whole departure, over leaving everything open. Repeated on its rows: do not add it up."
    )
    days_before: int
    seats_left: int | None = Field(description="On its fullest leg.")
    sales_in_hand: int
    remaining_demand: float | None = Field(description="The requests that are expected from tomorrow on.")
    marginal_revenue: float | None = Field(description="Without fences, this is held against the bid price.")
    series_id: int


class SharedSeats(SeriesNames):
    """A departure's series that share seats. A name in which they differ is empty."""

    departure_date: date


class DepartureLimits(SharedSeats):
    expected_gain: float | None = Field(description="From following the limits, over leaving everything open.")
    closed: int = Field(description="The number of products that should not be sold, though they have seats.")
    limited: int
    reason: str = Field(description="The product that gives up the most seats, and its reason.")


class DepartureReview(SharedSeats):
    closed_products: int = Field(description="Those that could not be bought at some time.")
    empty_while_closed: int | None = Field(description="The most seats that left empty along a closed journey.")
    turned_away: float | None = Field(description="An estimate of the requests that were refused.")
    revenue_turned_away: float | None = Field(description="Those, at each product's last fare.")


class LegBidPrices(SharedSeats):
    """`origin` and `destination` are the leg's own two stops."""

    position: int = Field(description="Along the line, from 0.")
    seats_left: int
    bid_price: float = Field(description="Of the next seat.")
    bid_prices: list[float] = Field(description="With 1, 2 and so on up to `seats_left` seats left.")


class LimitPaging(BaseModel):
    as_of: date
    method: LimitMethod
    model_version: int | None = Field(description="The forecast model that is served beside these.")
    total: int = Field(description="The number of rows on all pages.")
    next_offset: int | None


class BookingLimitPage(LimitPaging):
    results: list[BookingLimit]


class DepartureLimitsPage(LimitPaging):
    results: list[DepartureLimits]


class DepartureReviewPage(LimitPaging):
    results: list[DepartureReview]


class LegBidPricesPage(LimitPaging):
    results: list[LegBidPrices]
