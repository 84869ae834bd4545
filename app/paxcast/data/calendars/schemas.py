"""The calendar, as users see it."""

from datetime import date
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, ValidationInfo, field_validator

from paxcast.platform.schemas import Day, Name, Strict

MAX_EVENT_DAYS = 1100


def _known_country(code: str) -> str:
    from paxcast_models.calendar import is_region

    if not is_region(code.upper()):
        raise ValueError("give an ISO 3166 code whose holidays are known, such as CN, US or GB-ENG")
    return code.upper()


Country = Annotated[str, Field(max_length=10, examples=["CN", "GB-ENG"]), AfterValidator(_known_country)]


class CountryChoice(Strict):
    country: Country | None


class NewEvent(Strict):
    name: Name = Field(description="Events of the same name are expected to sell alike.", examples=["Canton Fair"])
    first_day: Day
    last_day: Day
    excluded: bool = Field(False, description="Leave departures on these days out of learning, as for a strike.")
    working: bool = Field(False, description="These are working days, though they fall on a weekend or a holiday.")

    @field_validator("last_day")
    @classmethod
    def _in_order(cls, last_day: date, given: ValidationInfo) -> date:
        if not 0 <= (last_day - given.data.get("first_day", last_day)).days < MAX_EVENT_DAYS:
            raise ValueError(f"the last day must be on or after the first, and under {MAX_EVENT_DAYS} days later")
        return last_day


class StoredEvent(NewEvent):
    id: int


class CalendarView(BaseModel):
    country: str | None
    events: list[StoredEvent]
