"""What callers send and get back about stored sales."""

from datetime import date

from pydantic import BaseModel, Field


class SeriesFilter(BaseModel):
    """Which series are meant. A name that is left out matches any; case and padding do not matter."""

    service: str | None = Field(None, description="Train or flight number", examples=["G1"])
    origin: str | None = None
    destination: str | None = None
    cabin: str | None = None


class Departures(SeriesFilter):
    """Which departures are meant."""

    departure_from: date | None = Field(None, description="The first departure date")
    departure_to: date | None = Field(None, description="The last departure date")
