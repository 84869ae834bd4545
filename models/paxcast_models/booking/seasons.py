"""Where each day stands among the holidays, and which earlier day was its counterpart."""

from collections import defaultdict
from dataclasses import dataclass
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
    excluded: np.ndarray

    @classmethod
    def of(cls, calendar: Calendar, days: np.ndarray) -> "Seasons":
        first, last = (int(days.min()), int(days.max())) if len(days) else (0, 0)
        span = np.arange(first, last + 1)
        from_holiday, counterpart = np.full(len(span), np.nan, np.float32), span - YEAR
        to_aligned = np.full(len(span), np.inf)
        years = range(max(day_date(first).year - 2, 1), min(day_date(last).year + 1, 9999) + 1)
        for start, end, previous in _occurrences(calendar, years):
            near = np.arange(max(start - REACH, first), min(end + REACH, last) + 1)
            at, distance = near - first, near - near.clip(start, end)
            closer = ~(np.abs(from_holiday[at]) < np.abs(distance))
            from_holiday[at[closer]] = distance[closer]
            if previous is not None:
                closer = np.abs(distance) <= to_aligned[at]
                to_aligned[at[closer]] = np.abs(distance[closer])
                counterpart[at[closer]] = near[closer] - start + previous
        excluded = np.isin(span, [day_number(day) for day in calendar.excluded_days()])
        at = days - first
        return cls(from_holiday[at], counterpart[at], np.isfinite(to_aligned)[at], excluded[at])


@lru_cache(maxsize=16)
def _occurrences(calendar: Calendar, years: range) -> list[tuple[int, int, int | None]]:
    """Each run of days under one name, in date order: its first day, its last, and the previous run's first."""
    named = defaultdict(list)
    for day, names in sorted(calendar.holidays(years).items()):
        for name in names.split("; "):  # two holidays on one day
            named[name].append(day_number(day))
    found: list[tuple[int, int, int | None]] = []
    for days in named.values():
        previous = None
        for run in np.split(np.array(days), np.flatnonzero(np.diff(days) > 1) + 1):
            found.append((int(run[0]), int(run[-1]), previous))
            previous = int(run[0])
    return sorted(found, key=lambda run: run[:2])
