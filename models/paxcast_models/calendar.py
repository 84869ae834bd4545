"""A country's holidays and weekends, under the user's own dates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from holidays import HolidayBase, country_holidays, list_supported_countries
from holidays.registry import COUNTRIES

SAME_SEASON = 40  # days by which a holiday can move from one year to the next
STAND_IN = 10  # days from a holiday within which its observed day is only a day off in its place
_QUALIFIER = re.compile(r" \((observed|estimated|observed, estimated)\)$")


@dataclass(frozen=True)
class Event:
    """Days that behave like a holiday of this name.

    If `excluded`, nothing is learned from them. If `working`, they are working days, whatever the country says.
    """

    name: str
    first_day: date
    last_day: date
    excluded: bool = False
    working: bool = False

    def days(self) -> list[date]:
        return [self.first_day + timedelta(n) for n in range((self.last_day - self.first_day).days + 1)]


@dataclass(frozen=True)
class Occasion:
    """A holiday or an event, and the first day of the earlier one that it is compared with."""

    first_day: date
    last_day: date
    previous: date | None


@dataclass(frozen=True)
class Calendar:
    country: str | None = None  # an ISO 3166 code, with a subdivision if wanted: GB or GB-ENG
    events: tuple[Event, ...] = ()

    def holidays(self, years: Iterable[int]) -> dict[date, str]:
        """Name each holiday and event day in `years`, in English whatever the locale."""
        years = set(years)
        return self._public(years) | {
            day: event.name for event in self._festive() for day in event.days() if day.year in years
        }

    def weekend_days(self, years: Iterable[int]) -> set[date]:
        """The days of the country's weekend, but for those that are worked. Saturday and Sunday without a country."""
        years = set(years)
        national = self._national(years)
        days = (day for year in years for day in Event("", date(year, 1, 1), date(year, 12, 31)).days())
        return set(filter(national.is_weekend, days)) - national.weekend_workdays - self._declared_working()

    def excluded_days(self) -> set[date]:
        return {day for event in self.events if event.excluded for day in event.days()}

    def occasions(self, years: Iterable[int]) -> list[Occasion]:
        """In date order. A holiday is compared with last year's of its name, and an event with the last of its name."""
        years, found = set(years), []
        for days in _by_name(self._public(years)).values():
            runs = list(_runs(days))
            found += [Occasion(first, last, _a_year_before(first, runs)) for first, last in runs]
        for name in sorted({event.name for event in self._festive()}):
            runs = list(_runs({day for event in self._festive() if event.name == name for day in event.days()}))
            found += [Occasion(*run, runs[n - 1][0] if n else None) for n, run in enumerate(runs)]
        return sorted(found, key=lambda occasion: (occasion.first_day, occasion.last_day))

    def _festive(self) -> list[Event]:
        return [event for event in self.events if not (event.excluded or event.working)]

    def _declared_working(self) -> set[date]:
        return {day for event in self.events if event.working for day in event.days()}

    def _public(self, years: Iterable[int]) -> dict[date, str]:
        working = self._declared_working()
        return {day: names for day, names in self._national(years).items() if day not in working}

    def _national(self, years: Iterable[int]) -> HolidayBase:
        if not self.country:
            return HolidayBase()
        country, _, subdivision = self.country.partition("-")
        return country_holidays(country, subdivision or None, sorted(years), language="en_US")


def is_region(code: str) -> bool:
    """Whether the holidays of this country, or of this subdivision of it, are known."""
    country, dash, subdivision = code.partition("-")
    known = list_supported_countries()
    return country in known and (not dash or subdivision in known[country])


@cache
def regions() -> dict[str, str]:
    """The name of every country, each followed by its subdivisions, by code."""
    found = {}
    for module, (_, code, *_) in COUNTRIES.items():
        found[code] = name = module.replace("_", " ").title().replace(" And ", " and ")
        for part, aliases in country_holidays(code).get_subdivision_aliases().items():
            if part == part.upper():  # others are towns, which have no ISO code
                found[f"{code}-{part}"] = f"{name}: {max(aliases, key=len, default=part)}"
    return found


def _by_name(holidays: dict[date, str]) -> dict[str, set[date]]:
    """Each holiday's days, whether its date is estimated or not. An observed day counts only if it was moved."""
    proper, observed = defaultdict[str, set[date]](set), []
    for day, names in holidays.items():
        for name in names.split("; "):  # two holidays on one day
            qualifier = _QUALIFIER.search(name)
            if qualifier and "observed" in qualifier[1]:
                observed.append((_QUALIFIER.sub("", name), day))
            else:
                proper[_QUALIFIER.sub("", name)].add(day)
    moved = [(name, day) for name, day in observed if all(abs((day - own).days) > STAND_IN for own in proper[name])]
    for name, day in moved:
        proper[name].add(day)
    return proper


def _runs(days: set[date]) -> Iterator[tuple[date, date]]:
    """The first and last of each run of consecutive days, in order."""
    numbers = {day.toordinal() for day in days}
    firsts, lasts = (sorted(day for day in days if day.toordinal() + side not in numbers) for side in (-1, 1))
    return zip(firsts, lasts, strict=True)


def _a_year_before(day: date, runs: list[tuple[date, date]]) -> date | None:
    off_by, first = min((abs((day - first).days - 365), first) for first, _ in runs)
    return first if off_by <= SAME_SEASON else None
