"""A country's holidays, under the user's own dates."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from holidays import HolidayBase, country_holidays, list_supported_countries


@dataclass(frozen=True)
class Event:
    """Days that behave like a holiday of this name, or, if `excluded`, that nothing should be learned from."""

    name: str
    first_day: date
    last_day: date
    excluded: bool = False

    def days(self) -> list[date]:
        return [self.first_day + timedelta(n) for n in range((self.last_day - self.first_day).days + 1)]


@dataclass(frozen=True)
class Calendar:
    country: str | None = None
    events: tuple[Event, ...] = ()

    def holidays(self, years: Iterable[int]) -> dict[date, str]:
        """Name each holiday and event day in `years`, in English whatever the locale."""
        years = set(years)
        named = dict(self._national(years)) if self.country else {}
        for event in self.events:
            if not event.excluded:
                named |= {day: event.name for day in event.days() if day.year in years}
        return named

    def working_weekends(self, years: Iterable[int]) -> set[date]:
        """Weekend days that are worked to make up for a long holiday, as in China."""
        return set(self._national(years).weekend_workdays) if self.country else set()

    def excluded_days(self) -> set[date]:
        return {day for event in self.events if event.excluded for day in event.days()}

    def _national(self, years: Iterable[int]) -> HolidayBase:
        assert self.country
        return country_holidays(self.country, years=sorted(years), language="en_US")


def is_country(code: str) -> bool:
    """Whether the holidays of this ISO 3166 code are known."""
    return code in list_supported_countries()
