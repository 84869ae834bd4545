"""What callers ask about forecasts, and what they get back."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from paxcast.data.sales.schemas import SeriesFilter
from paxcast.files.exports.files import Format
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Day, RowId, Strict
from paxcast_models.booking.methods import AUTO, NAMES

LEVEL = 0.8
MAX_HORIZON = 365


def _known_method(name: str) -> str:
    if name not in NAMES:
        raise ValueError(f"must be one of {', '.join(NAMES)}")
    return name


Method = Annotated[str, AfterValidator(_known_method), Field(json_schema_extra={"enum": list(NAMES)})]
Level = Annotated[float, Field(gt=0, le=0.9999, description="The share of finals expected from `low` to `high`.")]
Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON)]


class Question(SeriesFilter, Strict):
    series_id: RowId | None = None
    as_of: Day | None = Field(
        None, description="The last day whose data may be used. By default, the latest with data."
    )
    method: Method | None = Field(None, description="By default, the one that the active model was trained to serve.")
    level: Level = LEVEL


class ForecastFilter(Question):
    departure_date: Day | None = None
    departure_from: Day | None = None
    departure_to: Day | None = None

    def span(self) -> tuple[date, date]:
        """The first and the last departure date that match."""
        first = max(self.departure_date or date.min, self.departure_from or date.min)
        return first, min(self.departure_date or date.max, self.departure_to or date.max)


class ForecastQuery(ForecastFilter):
    limit: int = Field(1000, ge=1, le=10_000)
    offset: RowId = 0


class ForecastExport(ForecastFilter):
    format: Format = "csv"


class DepartureQuery(Question):
    departure_date: Day


class SeriesNames(BaseModel):
    service: str = Field(examples=["G1"])
    origin: str = Field(examples=["Beijing South"])
    destination: str = Field(examples=["Shanghai Hongqiao"])
    cabin: str = Field(examples=["second"])


class DepartureStatus(StrEnum):
    SCHEDULED = "scheduled"
    IMPLIED = "implied"
    CANCELLED = "cancelled"
    LEFT_FEED = "left_feed"


LEFT_OUT = [DepartureStatus.CANCELLED.value, DepartureStatus.LEFT_FEED.value]  # of totals


class Forecast(SeriesNames):
    departure_date: date
    days_before: int = Field(description="From `as_of` to departure.", examples=[7])
    method: str = Field(examples=[AUTO])
    forecast: float | None = Field(description="Final sales, as likely to be above as below.", examples=[512.4])
    low: float | None = Field(examples=[471.0])
    high: float | None = Field(examples=[560.2])
    mean: float | None = Field(description="Expected final sales: the figure to add up.", examples=[514.9])
    sales_in_hand: int = Field(examples=[305])
    snapshot_date: date | None = Field(description="The day of the last sound snapshot. Null if there is none yet.")
    glitch: bool = Field(description="A newer snapshot was plainly wrong, and was ignored.")
    usual_in_hand: float | None = Field(description="What the same weekday has usually sold by now.")
    usual_spread: float | None = Field(description="Its mean absolute deviation.")
    last_change: float | None = Field(description="Sales between the last two snapshots.")
    usual_change: float | None = Field(description="What the same weekday usually sells in those days.")
    capacity: int | None
    sell_out_probability: float | None
    unconstrained_demand: float | None = Field(description="Expected final sales if seats were unlimited.")
    borrowed_from: str | None = Field(description="The series whose history stands in for this one's.")
    note: str | None = Field(description="Why there is no forecast, or why it is less sure than most.")
    series_id: int
    override: float | None = Field(description="An analyst's figure. `forecast` stays the model's.")
    override_reason: str | None
    fare_class: str = Field(examples=["Y"])
    status: DepartureStatus = Field(
        description="`implied` has no booking yet, and is known from the series' running pattern. "
        "Totals leave out `cancelled` and `left_feed`, and `note` says why."
    )
    load_factor: float | None = Field(description="The forecast for its busiest leg, as a share of the seats.")
    turned_away: float | None = Field(description="Expected passengers who find no seat, or find the fare closed.")
    revenue_in_hand: float | None
    revenue_forecast: float | None = Field(description="Final revenue, as likely to be above as below.")
    revenue_low: float | None
    revenue_high: float | None
    revenue_mean: float | None = Field(description="Expected final revenue: the figure to add up.")


class Answer(BaseModel):
    as_of: date
    level: float
    model_version: int | None = Field(description="Null if a stand-in was fitted for this answer.")
    active_version: int | None = Field(description="It does not answer for a day before the last that it has seen.")
    calendar_changed: bool = Field(description="Since `model_version` was trained. Train again if so.")


class Paged(Answer):
    total: int = Field(description="The number of rows on all pages.")
    next_offset: int | None


class ForecastPage(Paged):
    results: list[Forecast]


class Point(BaseModel):
    days_before: int
    sales: float


class PathPoint(BaseModel):
    days_before: int
    expected: float
    low: float
    high: float


class PastDeparture(BaseModel):
    departure_date: date
    weight: float | None
    final: float | None
    curve: list[Point]


class MethodAnswer(BaseModel):
    method: str
    forecast: float | None
    low: float | None
    high: float | None


class DepartureDetail(Answer):
    forecast: Forecast
    curve: list[Point]
    glitches: list[Point] = Field(description="Snapshots that were ignored.")
    path: list[PathPoint]
    similar: list[PastDeparture] = Field(
        description="The past departures used, heaviest first; a sponsor's if borrowed."
    )
    last_year: PastDeparture | None = Field(description="As far from the same holiday, or else 52 weeks earlier.")
    methods: list[MethodAnswer]


class CorrelationReport(BaseModel):
    as_of: date
    series: int = Field(description="How many series the figures are the mean of.")
    from_last_year: int = Field(description="How many of them had last year's period. The rest use the trailing year.")
    by_lead: list[float] = Field(description="c_j, for j from 0 days before departure.")
    by_lag: list[list[float]] = Field(description="c'_k for each weekday from Monday, for k from 1 day.")


class Sponsorship(Strict):
    series: SeriesFilter
    lender: SeriesFilter | None = Field(description="The sponsor. Null to borrow from the market again.")


class NamedSeries(SeriesNames):
    fare_class: str


class StoredSponsorship(BaseModel):
    series: NamedSeries
    lender: NamedSeries


class TrainForecasts(JobSettings):
    kind: Literal["forecasts"] = "forecasts"
    as_of: Day | None = None
    seed: RowId = 0
    method: Method = Field(AUTO, description="The method to serve when a question names none.")


class RefreshForecasts(JobSettings):
    kind: Literal["refresh-forecasts"] = "refresh-forecasts"


class BacktestSettings(SeriesFilter, JobSettings):
    kind: Literal["backtest"] = "backtest"
    departure_from: Day | None = Field(None, description="By default, 90 days before the last.")
    departure_to: Day | None = Field(None, description="By default, the latest day with data.")
    horizons: list[Horizon] = Field([1, 3, 7, 14, 28], min_length=1, max_length=MAX_HORIZON)
    methods: list[Method] = Field([AUTO, "advanced-pickup", "model-2"], min_length=1, max_length=50)
    level: Level = LEVEL


class BacktestScore(BaseModel):
    method: str
    days_before: int | None = None
    weekday: int | None = Field(None, description="Of departure. Monday is 0.")
    forecasts: int
    zero_finals: int = Field(description="These are left out of MAPE.")
    wape: float | None = Field(description="Absolute errors over sales. Like the next three, a share.")
    mape: float | None
    bias: float | None = Field(description="Of the mean; above zero if it ran high.")
    coverage: float
    revenue_wape: float | None = None
    revenue_coverage: float | None = None


class Backtest(BaseModel):
    id: str
    created_at: datetime
    settings: BacktestSettings
    by_method: list[BacktestScore]
    by_lead: list[BacktestScore]
    by_weekday: list[BacktestScore]
    by_lead_and_weekday: list[BacktestScore] = Field(
        description="At one day before, MAPE here is the paper's comparison."
    )
