"""Passenger models, scores and prospects, as users see them."""

from datetime import date, time
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from paxcast.data.calendars.schemas import Country
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Day, Name, Page, Strict
from paxcast_models.passenger.settings import (
    PAPER_METHODS,
    LabelRule,
    ListName,
    Method,
    Preset,
    RankBy,
    Settings,
    SourceKind,
)

Segment = Literal["high", "potential_high", "low", "dormant"]
Group = Literal["contact", "control"]
PreviousSegment = Annotated[Literal["high", "low", "dormant"] | None, Field(description="One window before, if known.")]
ControlShare = Annotated[float, Field(ge=0, le=1, description="The share to hold out at random, balanced by score.")]

AsOf = Annotated[Day | None, Field(description="The last day whose trips count. By default, the latest with a trip.")]
WindowDays = Annotated[int, Field(ge=14, le=1830, description="The stretch over which value is counted and foreseen.")]


class PassengerTraining(JobSettings):
    kind: Literal["passengers"] = "passengers"
    as_of: AsOf = None
    window_days: WindowDays = Settings.window_days
    country: Country | None = Field(None, description="Whose holidays count. By default, the calendar's.")
    source: SourceKind | None = Field(
        None, description="What to learn from. By default trips, unless they are too short and there are feature rows."
    )
    method: Method = Settings.method
    preset: Preset = Field(Settings.preset, description="`paper` follows the paper to the letter.")
    labels: LabelRule | None = Field(None, description="Who is high value. By default `kmeans` only for `paper`.")
    hidden_units: int = Field(Settings.hidden_units, ge=2, le=100)
    learning_rate: float = Field(Settings.learning_rate, ge=0.001, le=2)
    population: int = Field(Settings.population, ge=4, le=200)
    generations: int = Field(Settings.generations, ge=1, le=200)
    seed: int = Field(Settings.seed, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _apply_preset(self) -> Self:
        paper = self.preset == "paper"
        if paper and self.method == "auto":
            self.method = "rbm-gasa-bpnn"
        if paper and self.method not in PAPER_METHODS:
            raise ValueError(f"the paper preset takes one of the paper's methods: {', '.join(PAPER_METHODS)}")
        self.labels = self.labels or ("kmeans" if paper else "top-fifth")
        return self


class Scoring(JobSettings):
    """Score every stored passenger. Workers ask for it whenever the data, the model or the calendar change."""

    kind: Literal["scores"] = "scores"


class Dated(Strict):
    as_of: AsOf = None


class Flagging(Dated):
    threshold: float | None = Field(None, ge=0, le=1, description="Flag from this probability, not from the model's.")
    top: int | None = Field(None, ge=1, lt=2**31, description="Flag no more than this many, the first in rank.")


class Selection(Flagging):
    """Who is on a list, and how they are split into groups."""

    list: ListName | None = Field(None, description="By default, `grow` and `win_back` together.")
    rank_by: RankBy = Field("chance", description="By `probability`, or by `at_stake`.")
    min_trips: int | None = Field(None, ge=0, lt=2**31, description="In the window.")
    min_spend: float | None = Field(None, ge=0, le=1e15, description="In the window.")
    max_days_since_last_trip: int | None = Field(None, ge=0, lt=2**31)
    reason: Name | None = Field(None, description="Words in one of the reasons.", examples=["business class"])
    service: Name | None = Field(None, description="Only those booked on this service on `departure_date`.")
    departure_date: Day | None = None
    control_share: ControlShare = 0

    @model_validator(mode="after")
    def _require_both(self) -> Self:
        if (self.service is None) != (self.departure_date is None):
            raise ValueError("a service and a departure date go together")
        return self


class ProspectQuery(Selection):
    campaign: Name | None = Field(
        None, description="A kept campaign gives its own list. Each name draws its own groups."
    )


class ProspectPage(ProspectQuery, Page):
    pass


class ProspectExport(ProspectQuery):
    format: Literal["csv", "xlsx"] = "csv"


class Scored(BaseModel):
    """What a set of scores rests on."""

    as_of: date
    model_version: int
    threshold: float = Field(description="The least probability that is flagged.", examples=[0.17])
    notes: list[str] = Field(description="What to know before relying on the scores.")


class Score(BaseModel):
    passenger_id: str = Field(examples=["FF1029384"])
    segment: Segment | None = Field(description="`dormant` is no trip in the window. Null for an unknown id.")
    probability: float | None = Field(description="For the low: of being high value one window later.", examples=[0.31])
    potential_high_value: bool
    reasons: list[str] = Field(
        description="For a flag, strongest first.", examples=[["Travelled recently: 5 days ago"]]
    )
    scored_on: Literal["rfm", "attributes", "history"] | None = Field(
        description="What the model that gave the probability was trained on. Each adds to the one before."
    )
    reason: str | None = Field(description="Why there is no segment.", examples=[None])
    previous_segment: PreviousSegment
    lapse_probability: float | None = Field(description="For the high: of not being high value one window later.")
    expected_spend: float | None = Field(description="In the next window, for everybody who is not dormant.")


class Classification(Scored):
    results: list[Score]


class Prospect(BaseModel):
    rank: int
    passenger_id: str = Field(examples=["FF1029384"])
    probability: float = Field(description="Of rising or, on the `keep` list, of lapsing.", examples=[0.31])
    reasons: list[str] = Field(examples=[["Travelled recently: 5 days ago"]])
    days_since_last_trip: int
    trips: int
    spend: float
    group: Group
    previous_segment: PreviousSegment
    expected_spend: float
    at_stake: float = Field(
        description="`grow`: the expected spend. `win_back` and `keep`: the probability times their spend when high."
    )


class ProspectList(Scored):
    total: int = Field(description="On all pages.")
    results: list[Prospect]


class SegmentSize(BaseModel):
    """A segment's size and its passengers' means."""

    segment: Segment
    passengers: int
    days_since_last_trip: float | None
    trips: float | None
    spend: float | None


class Segments(Scored):
    window_days: int
    high_value: str = Field(description="What it takes to be high value, in words.")
    comparison: str = Field(description="Whether the model beats sorting by spend, in words.")
    results: list[SegmentSize]


class Trip(BaseModel):
    trip_id: str | None
    departure_date: date
    departure_time: time | None = Field(json_schema_extra={"anyOf": [{"type": "string"}, {"type": "null"}]})
    service: str | None
    origin: str | None
    destination: str | None
    cabin: str | None
    fare: float | None
    currency: str | None
    discount: float | None
    booking_date: date | None


class PassengerProfile(BaseModel):
    passenger_id: str = Field(examples=["FF1029384"])
    as_of: date
    window_days: int
    model_version: int | None
    score: Score | None = Field(description="Null until a model is trained. It has reasons even if it is no flag.")
    features: dict[str, int | float | None] = Field(examples=[{"days_since_last_trip": 12, "trips": 3, "spend": 2140}])
    trips: list[Trip] = Field(description="All up to `as_of`, newest first.")
    booked: list[Trip] = Field(description="Those after `as_of`, soonest first.")
    opted_out: bool
    campaigns: list[str] = Field(description="Those that they are a member of.")


class Erasure(BaseModel):
    trips: int = Field(description="How many were erased.")
    feature_rows: int


class OptOuts(Strict):
    passenger_ids: list[Name] = Field(max_length=200_000, examples=[["SIM00000001"]])


class Changed(BaseModel):
    changed: int = Field(description="The passengers for whom this was new.")
    unknown: int = Field(description="The ids that match no stored passenger.")
