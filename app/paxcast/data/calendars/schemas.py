"""The calendar, as users see it."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from paxcast.platform.schemas import Day, Name, Strict

MAX_EVENT_DAYS = 1100


def _known_country(code: str) -> str:
    from paxcast_models.calendar import is_country

    if not is_country(code.upper()):
        raise ValueError("give an ISO 3166 code whose holidays are known, such as CN, GB or US")
    return code.upper()


Country = Annotated[str, Field(max_length=3, examples=["CN"]), AfterValidator(_known_country)]


class CountryChoice(Strict):
    country: Country | None


class NewEvent(Strict):
    name: Name = Field(description="Events of the same name are expected to sell alike.", examples=["Canton Fair"])
    first_day: Day
    last_day: Day
    excluded: bool = Field(False, description="Leave departures on these days out of learning, as for a strike.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not 0 <= (self.last_day - self.first_day).days < MAX_EVENT_DAYS:
            raise ValueError(f"last_day must be on or after first_day, and under {MAX_EVENT_DAYS} days later")
        return self


class StoredEvent(NewEvent):
    id: int


class CalendarView(BaseModel):
    country: str | None
    events: list[StoredEvent]
