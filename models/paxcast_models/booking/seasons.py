"""Where each day stands among the holidays, and which earlier day was its counterpart."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import date, timedelta
from functools import lru_cache

import numpy as np

from paxcast_models.calendar import Calendar

YEAR = 364  # whole weeks, so that weekdays line up
REACH = 7  # days either side of a holiday that line up with it
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def day_date(number: int) -> date:
    return _EPOCH + timedelta(int(number))


def weekday(day: np.ndarray) -> np.ndarray:
    """Monday is 0."""
    return np.asarray((day + 3) % 7)


@dataclass(frozen=True)
class Seasons:
    """Each field has one entry per day asked about."""

    from_holiday: np.ndarray  # days since the nearest holiday, negative before it; NaN beyond REACH
    counterpart: np.ndarray  # the day as far from that holiday's previous occurrence; otherwise a YEAR earlier
    aligned: np.ndarray  # whether the counterpart was found through a holiday
    long_weekend: np.ndarray  # whether it is a day of the weekend, or the eve of one
    excluded: np.ndarray

    @classmethod
    def of(cls, calendar: Calendar, days: np.ndarray) -> "Seasons":
        first, last = (day_date(days.min()).year, day_date(days.max()).year) if len(days) else (1970, 1970)
        start, seasons = _of_years(calendar, range(max(first - 1, 1), min(last + 1, 9998) + 1))
        return cls(*(getattr(seasons, field.name).take(days - start, mode="clip") for field in fields(cls)))


@lru_cache(maxsize=16)
def _of_years(calendar: Calendar, years: range) -> tuple[int, Seasons]:
    """The first day of `years`, and the seasons of all their days."""
    first, last = day_number(date(years[0], 1, 1)), day_number(date(years[-1], 12, 31))
    span = np.arange(first, last + 1)
    counterpart, to_aligned = span - YEAR, np.full(len(span), np.inf)
    for occasion in calendar.occasions(years):
        if occasion.previous:
            start, end = day_number(occasion.first_day), day_number(occasion.last_day)
            near = np.arange(max(start - REACH, first), min(end + REACH, last) + 1)
            distance = np.abs(near - near.clip(start, end))
            closer = distance <= to_aligned[near - first]
            to_aligned[near[closer] - first] = distance[closer]
            counterpart[near[closer] - first] = near[closer] - start + day_number(occasion.previous)

    def among(days: Iterable[date], shift: int = 0) -> np.ndarray:
        return np.isin(span - shift, [day_number(day) for day in days])

    from_holiday, holidays = np.full(len(span), np.nan, np.float32), calendar.holidays(years)
    for shift in sorted(range(-REACH, REACH + 1), key=lambda shift: (-abs(shift), -shift)):  # the nearest comes last
        from_holiday[among(holidays, shift)] = shift
    weekend = calendar.weekend_days(years)
    long_weekend = among(weekend) | among(weekend, -1)
    return first, Seasons(
        from_holiday, counterpart, np.isfinite(to_aligned), long_weekend, among(calendar.excluded_days())
    )
