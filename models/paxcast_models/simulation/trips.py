"""Simulated airline passengers, who join, travel more or less as their lives change, and lapse."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast_models.simulation import world
from paxcast_models.simulation.sales import BUSINESS_WEEK, LEISURE_WEEK
from paxcast_models.simulation.world import Days, Floats

BATCH = 50_000  # passengers
PERIOD = 30  # days between changes in a passenger's habits
CABINS = ("economy", "business", "first")
CABIN_PRICES = np.array([1.0, 2.4, 3.8])
HOURS = np.arange(6, 24)
BUSINESS_HOURS = np.array([3, 9, 10, 7, 4, 3, 3, 3, 3, 4, 5, 8, 9, 7, 4, 2, 1, 1])
LEISURE_HOURS = np.array([5, 4, 4, 5, 6, 6, 6, 6, 6, 6, 5, 4, 4, 4, 5, 6, 5, 3])


def simulate_trips(
    passengers: int = 5000,
    days: int = 1095,
    *,
    end: date = world.END,
    seed: int = 0,
    country: str | None = world.COUNTRY,
) -> pl.DataFrame:
    """The trips of the `days` up to `end`: about three a year for each passenger, though a few never travel."""
    return pl.concat(trip_batches(passengers, days, end=end, seed=seed, country=country))


def trip_batches(
    passengers: int, days: int, *, end: date, seed: int = 0, country: str | None = world.COUNTRY
) -> Iterator[pl.DataFrame]:
    """The rows of `simulate_trips`, in batches of whole passengers."""
    dates = world.days_until(end, days)
    (extra, is_holiday), weekday = world.holiday_effects(dates, country), world.weekday(dates)
    business_days = BUSINESS_WEEK[weekday] * (1 - 0.85 * is_holiday)
    leisure_days = LEISURE_WEEK[weekday] * (1 + extra + is_holiday) * np.exp(0.25 * world.season(dates, 205))
    for first in range(0, passengers, BATCH):
        rng = np.random.default_rng([seed, first])
        yield _batch(rng, first, min(BATCH, passengers - first), dates, (business_days, leisure_days))


def _batch(rng: np.random.Generator, first: int, n: int, dates: Days, weights: tuple[Floats, Floats]) -> pl.DataFrame:
    """The trips of `n` passengers. `weights` says how popular each of `dates` is for business and for leisure."""
    age = np.clip(18 + rng.gamma(3, 7, n), 18, 85).astype(int)
    wealth = rng.normal(0, 1, n) + (np.minimum(age, 55) - 40) / 25
    rates = _yearly_rates(rng, age, wealth, periods=-(-len(dates) // PERIOD))
    (workers, work_days), (tourists, leisure_days) = (_travel(rng, *pair) for pair in zip(rates, weights, strict=True))
    who, day = np.concatenate([workers, tourists]), np.concatenate([work_days, leisure_days])
    on_business, trips = np.arange(len(who)) < len(workers), len(who)

    hours = [rng.choice(HOURS, trips, p=shape / shape.sum()) for shape in (BUSINESS_HOURS, LEISURE_HOURS)]
    minute = np.where(on_business, *hours) * 60 + rng.integers(0, 12, trips) * 5
    cabin = np.searchsorted([3.6, 5.4], wealth[who] + 1.2 * on_business + rng.logistic(0, 0.7, trips))
    days_ahead = rng.exponential(np.where(on_business, 6, 25)).astype(int)
    discount = 0.8 - 0.009 * days_ahead + 0.1 * on_business + 0.04 * wealth[who] + rng.normal(0, 0.12, trips)
    discount = np.clip(np.round(discount * 20) / 20, 0.2, 1)

    towns = len(world.TOWNS)
    home, usual = rng.integers(0, towns, n)[who], rng.integers(1, towns, n)[who]
    distance = np.where(rng.random(trips) < 0.5, usual, rng.integers(1, towns, trips))
    outbound = rng.random(trips) < 0.5
    origin, destination = np.where(outbound, [home, (home + distance) % towns], [(home + distance) % towns, home])
    ids = pl.select(pl.format("SIM{}", pl.int_range(first + 1, first + n + 1).cast(pl.String).str.zfill(8))).to_series()
    birth_year = np.where(rng.random(n) < 0.97, dates[0].item().year - age, np.nan)
    return pl.select(
        passenger_id=ids.gather(who),
        departure_date=pl.Series(dates[day]),
        departure_time=pl.Series(minute * 60 * 10**9).cast(pl.Time),
        service=pl.format("SIM{}", pl.Series(100 + origin * towns + destination)),
        origin=pl.Series(world.TOWNS).gather(origin),
        destination=pl.Series(world.TOWNS).gather(destination),
        cabin=pl.Series(CABINS).gather(cabin),
        fare=pl.Series(np.round((500 + 35 * distance) * CABIN_PRICES[cabin] * discount)),
        discount=pl.Series(discount),
        birth_year=pl.Series(birth_year[who], nan_to_null=True).cast(pl.Int16),
        booking_date=pl.Series(dates[day] - world.ONE_DAY * days_ahead),
    ).sort("passenger_id", "departure_date", "departure_time", maintain_order=True)


def _yearly_rates(rng: np.random.Generator, age: np.ndarray, wealth: Floats, periods: int) -> tuple[Floats, Floats]:
    """Business and leisure trips a year, for each (passenger, period)."""
    n, years = len(age), np.arange(periods) * PERIOD / 365
    joins = np.where(rng.random(n) < 0.7, 0, rng.uniform(0, years[-1], n))
    active = (years >= joins[:, None]) & (years < (joins + 7 * rng.weibull(1.3, n))[:, None])
    career = np.interp(age, [18, 26, 38, 55, 65], [0.1, 0.35, 0.05, -0.1, -0.5])  # yearly growth in work travel
    new_job = np.cumsum((rng.random((n, periods)) < 0.01) * rng.normal(0.1, 0.9, (n, periods)), axis=1)
    works_away = rng.random(n) < np.interp(age, [18, 28, 55, 70], [0.15, 0.55, 0.5, 0.05])
    business = (rng.normal(1, 0.8, n) + 0.2 * wealth)[:, None] + career[:, None] * (years - years.mean()) + new_job
    leisure = (rng.normal(0.55, 0.5, n) + 0.2 * wealth)[:, None] + world.ar1(rng, (n, periods), 0.95, 0.35)
    business = np.minimum(np.exp(business + world.ar1(rng, (n, periods), 0.9, 0.35)), 120)
    return np.where(active & works_away[:, None], business, 0), np.where(active, np.exp(leisure), 0)


def _travel(rng: np.random.Generator, rates: Floats, weights: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each trip's passenger and day, drawn from yearly `rates` (passengers, periods) and `weights` (days,)."""
    cumulative = np.cumsum(weights / weights.mean())
    edges = np.concatenate([[0], cumulative[PERIOD - 1 : -1 : PERIOD], cumulative[-1:]])
    counts = rng.poisson(rates * np.diff(edges) / 365)
    who, period = (index.repeat(counts[counts > 0]) for index in np.nonzero(counts))
    return who, np.searchsorted(cumulative, rng.uniform(edges[period], edges[period + 1]))
