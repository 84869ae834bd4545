"""The invented network, and the calendar that its travellers keep."""

import zlib
from datetime import date

import numpy as np
from numpy.typing import NDArray

from paxcast_models.calendar import Calendar

Floats = NDArray[np.float64]
Days = NDArray[np.datetime64]

END = date(2025, 6, 30)
COUNTRY = "CN"
TOWNS = tuple(
    start + ending
    for ending in ("port", "field", "haven", "bridge", "mouth", "gate")
    for start in ("North", "Lake", "Stone", "Ash", "Fair", "Mill", "West")
)


def days_until(end: date, count: int) -> Days:
    return np.datetime64(end) - np.arange(count - 1, -1, -1)


def weekday(days: Days) -> NDArray[np.int64]:
    """Monday is 0."""
    return (days.astype(np.int64) + 3) % 7


def holiday_pull(days: Days, country: str | None) -> tuple[Floats, Floats]:
    """Per day: the extra leisure travel that holidays bring, and 1 where offices are shut for one.

    People leave just before a break and return as it ends. Each holiday has a strength of its own, kept every year.
    """
    years = range(days[0].item().year - 1, days[-1].item().year + 2)
    holidays = Calendar(country).holidays(years)
    dates = np.array(sorted(holidays), "datetime64[D]")
    pull = np.zeros(len(days))
    for run in np.split(dates, np.flatnonzero(np.diff(dates).astype(int) > 3) + 1) if holidays else ():
        name = min(holidays[day] for day in run.tolist()).split(" (")[0]
        strength = (0.3 + 0.5 * zlib.crc32(name.encode()) / 2**32) * np.sqrt(min(len(run), 4))
        for peak in (run[0] - 1, run[-1]):
            pull += strength * np.exp(-np.abs((days - peak).astype(int)) / 1.5)
    return pull, np.isin(days, dates).astype(float)


def season(days: Days, peak: float) -> Floats:
    """A yearly wave from -1 to 1 that is highest on day `peak` of the year."""
    return np.cos(2 * np.pi * (days.astype(np.float64) - peak) / 365.25)


def drift(rng: np.random.Generator, shape: tuple[int, ...], memory: float, spread: float) -> Floats:
    """A stationary AR(1) process along the last axis, with standard deviation `spread`."""
    values = rng.normal(0, spread, shape)
    for step in range(1, shape[-1]):
        values[..., step] = memory * values[..., step - 1] + np.sqrt(1 - memory**2) * values[..., step]
    return values
