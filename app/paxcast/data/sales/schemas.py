"""What callers send and get back about stored sales."""

from datetime import date
from typing import Annotated, Self

from pydantic import BaseModel, Field, StringConstraints

from paxcast.platform.errors import Invalid
from paxcast.platform.schemas import Day, Strict

SeriesName = Annotated[str, StringConstraints(max_length=400)]


class SeriesFilter(BaseModel):
    """Which series are meant. A name that is left out matches any; case and padding do not matter."""

    service: SeriesName | None = Field(None, description="Train or flight number", examples=["G1"])
    origin: SeriesName | None = None
    destination: SeriesName | None = None
    cabin: SeriesName | None = None


class Departures(SeriesFilter, Strict):
    """Which departures are meant."""

    departure_from: Day | None = Field(None, description="The first departure date")
    departure_to: Day | None = Field(None, description="The last departure date")

    @classmethod
    def of(cls, *values: str | date | None) -> Self:
        return cls.model_validate(dict(zip(cls.model_fields, values, strict=True)))

    def require_some(self, data: str) -> None:
        """Deleting everything is never what a request with no filter meant."""
        if all(getattr(self, name) is None for name in Departures.model_fields):
            raise Invalid(f"Say which {data} to delete: name a series, or give the first or last departure date.")


class StoredSeries(BaseModel):
    service: str
    origin: str
    destination: str
    cabin: str
    departures: int
    first_departure: date
    last_departure: date
    last_observed: date
