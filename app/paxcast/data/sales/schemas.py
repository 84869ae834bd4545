"""What callers send and get back about stored sales."""

from datetime import date
from typing import Annotated, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from paxcast.platform.errors import Invalid
from paxcast.platform.schemas import Day, Strict

SeriesName = Annotated[str, StringConstraints(max_length=400)]


class SeriesFilter(BaseModel):
    """Which series are meant. A name that is left out matches any; case and padding do not matter."""

    service: SeriesName | None = Field(None, description="Train or flight number", examples=["G1"])
    origin: SeriesName | None = None
    destination: SeriesName | None = None
    cabin: SeriesName | None = None
    fare_class: SeriesName | None = None

    @property
    def given_names(self) -> dict[str, str]:
        return {field: name for field in SeriesFilter.model_fields if (name := getattr(self, field)) is not None}

    @property
    def empty_names(self) -> list[str]:
        return [field for field, name in self.given_names.items() if not name.strip()]

    @property
    def names_in_full(self) -> bool:
        return None not in (self.service, self.origin, self.destination, self.cabin)

    @model_validator(mode="after")
    def _is_not_only_empty(self) -> Self:
        """An empty name means a series without one. With nothing beside it, it is likelier an unset variable."""
        if self.empty_names and len(self.empty_names) == len(self.given_names) and not self.names_in_full:
            raise ValueError(f"The filter {self.empty_names[0]} is empty. Give a name, or leave it out.")
        return self


class Departures(SeriesFilter, Strict):
    """Which departures are meant."""

    departure_from: Day | None = Field(None, description="The first departure date")
    departure_to: Day | None = Field(None, description="The last departure date")

    @property
    def dates(self) -> tuple[date, date]:
        return self.departure_from or date.min, self.departure_to or date.max

    def refuse_names(self, data: str, *fields: str) -> None:
        """For data that lacks these names, where passing over the filter would choose too much."""
        for field in self.given_names.keys() & fields:
            raise Invalid(f"{data} cannot be chosen by {field.replace('_', ' ')}.", field=field)


class Dates(Strict):
    """Which feature rows are meant."""

    as_of_from: Day | None = Field(None, description="The first date")
    as_of_to: Day | None = Field(None, description="The last date")

    def as_departures(self) -> Departures:
        return Departures(departure_from=self.as_of_from, departure_to=self.as_of_to)


class StoredSeries(BaseModel):
    service: str
    origin: str
    destination: str
    cabin: str
    fare_class: str
    departures: int
    first_departure: date
    last_departure: date
    last_observed: date
