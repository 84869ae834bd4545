"""The invented network, and the calendar that its travellers keep."""

import zlib
from datetime import date

import numpy as np
from numpy.typing import NDArray

from paxcast_models.calendar import Calendar

Floats = NDArray[np.float64]
Days = NDArray[np.datetime64]

ONE_DAY = np.timedelta64(1, "D")
END = date(2025, 6, 30)
COUNTRY = "CN"
TOWNS = tuple(
    start + ending
    for ending in ("port", "field", "haven", "bridge", "mouth", "gate")
    for start in ("North", "Lake", "Stone", "Ash", "Fair", "Mill", "West")
)


def days_until(end: date, count: int) -> Days:
    """The `count` consecutive days that finish on `end`."""
    return np.datetime64(end) - ONE_DAY * np.arange(count - 1, -1, -1)


def weekday(days: Days) -> NDArray[np.int64]:
    """The weekday of each day, with Monday as 0. Day 0 of numpy's dates was a Thursday."""
    return (days.astype(np.int64) + 3) % 7


def holiday_effects(days: Days, country: str | None) -> tuple[Floats, Floats]:
    """Two arrays (days,): the extra leisure travel that holidays bring, as a fraction, and 1 on each holiday.

    People leave just before a break and return as it ends. Each holiday has a strength of its own, kept every year.
    """
    years = range(days[0].item().year - 1, days[-1].item().year + 2)
    holidays = Calendar(country).holidays(years)
    dates = np.array(sorted(holidays), "datetime64[D]")
    extra = np.zeros(len(days))
    for days_off in np.split(dates, np.flatnonzero(np.diff(dates).astype(int) > 3) + 1) if holidays else ():
        name = min(holidays[day] for day in days_off.tolist()).split(" (")[0]
        strength = (0.3 + 0.5 * zlib.crc32(name.encode()) / 2**32) * np.sqrt(min(len(days_off), 4))
        for peak in (days_off[0] - ONE_DAY, days_off[-1]):
            extra += strength * np.exp(-np.abs((days - peak).astype(int)) / 1.5)
    return extra, np.isin(days, dates).astype(float)


def season(days: Days, peak: float) -> Floats:
    """A yearly wave from -1 to 1 that is highest on day `peak` of the year."""
    return np.cos(2 * np.pi * (days.astype(np.float64) - peak) / 365.25)


def ar1(rng: np.random.Generator, shape: tuple[int, ...], correlation: float, deviation: float) -> Floats:
    """A stationary AR(1) process along the last axis, with that lag-one correlation and standard deviation."""
    values = rng.normal(0, deviation, shape)
    for step in range(1, shape[-1]):
        values[..., step] = correlation * values[..., step - 1] + np.sqrt(1 - correlation**2) * values[..., step]
    return values
