"""Passenger models, scores and prospects, as users see them."""

from datetime import date, time
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from paxcast.data.calendars.schemas import Country
from paxcast.platform.jobs.schemas import JobSettings
from paxcast.platform.schemas import Day, Name, Page, Strict
from paxcast_models.passenger.settings import PAPER_METHODS, LabelRule, Method, Preset, Settings

Segment = Literal["high", "potential_high", "low", "dormant"]

AsOf = Annotated[Day | None, Field(description="The last day whose trips count. By default, the latest with a trip.")]
WindowDays = Annotated[int, Field(ge=14, le=1830, description="The stretch over which value is counted and foreseen.")]


class PassengerTraining(JobSettings):
    kind: Literal["passengers"] = "passengers"
    as_of: AsOf = None
    window_days: WindowDays = Settings.window_days
    country: Country | None = Field(None, description="Whose holidays count. By default, the calendar's.")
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
    """Score every stored passenger. Workers ask for it whenever the trips, the model or the calendar change."""

    kind: Literal["scores"] = "scores"


class Dated(Strict):
    as_of: AsOf = None


class Flagging(Dated):
    threshold: float | None = Field(None, ge=0, le=1, description="Flag from this probability, not from the model's.")
    top: int | None = Field(None, ge=1, lt=2**31, description="Flag no more than this many, the likeliest.")


class ProspectQuery(Flagging):
    min_trips: int | None = Field(None, ge=0, lt=2**31, description="In the window.")
    min_spend: float | None = Field(None, ge=0, le=1e15, description="In the window.")
    max_days_since_last_trip: int | None = Field(None, ge=0, lt=2**31)
    reason: Name | None = Field(None, description="Words in one of the reasons.", examples=["business class"])
    control_share: float = Field(0, ge=0, le=1, description="The share to hold out at random, to measure a campaign.")
    campaign: Name | None = Field(None, description="Each name draws its own control group, and always the same one.")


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
    probability: float | None = Field(description="Of being high value one window later.", examples=[0.31])
    potential_high_value: bool
    reasons: list[str] = Field(description="For a flag, strongest first.", examples=[["Travelled recently"]])
    scored_on: Literal["rfm", "attributes", "history"] | None = Field(
        description="What the model that gave the probability was trained on. Each adds to the one before."
    )
    reason: str | None = Field(description="Why there is no segment.", examples=[None])


class Classification(Scored):
    results: list[Score]


class Prospect(BaseModel):
    rank: int
    passenger_id: str = Field(examples=["FF1029384"])
    probability: float = Field(examples=[0.31])
    reasons: list[str] = Field(examples=[["Travelled recently"]])
    days_since_last_trip: int
    trips: int
    spend: float
    group: Literal["contact", "control"]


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
    trips: list[Trip] = Field(description="The latest thousand up to `as_of`, newest first.")


class Erasure(BaseModel):
    trips: int = Field(description="How many were erased.")
