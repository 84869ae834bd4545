"""Simulated booking curves: leisure travellers book early, business travellers late, and some of both cancel."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import polars as pl

from paxcast_models.simulation import world
from paxcast_models.simulation.world import Days, Floats

CABINS = {"economy": 1.0, "business": 0.18}  # relative size
SERIES_PER_MARKET = 6  # three services, each with both cabins
BUSINESS_WEEK = np.array([1.3, 1.1, 1.05, 1.15, 1.25, 0.45, 0.7])
LEISURE_WEEK = np.array([0.85, 0.7, 0.7, 0.9, 1.4, 1.1, 1.35])
SELLING_WEEK = np.array([1.15, 1.15, 1.1, 1.1, 1.05, 0.7, 0.75])


def simulate_sales(
    series: int = 6,
    days: int = 730,
    *,
    end: date = world.END,
    lead: int = 60,
    seed: int = 0,
    country: str | None = world.COUNTRY,
    fares: bool = False,
) -> pl.DataFrame:
    """Booking curves as known at the close of `end`, in the columns of a sales import.

    They cover `days` of past departures and the open ones of the next `lead` days. `fares` adds prices and revenue.
    """
    return pl.concat(sales_batches(series, days, end=end, lead=lead, seed=seed, country=country, fares=fares))


def sales_batches(
    series: int,
    days: int,
    *,
    end: date,
    lead: int = 60,
    seed: int = 0,
    country: str | None = world.COUNTRY,
    fares: bool = False,
) -> Iterator[pl.DataFrame]:
    """The rows of `simulate_sales`, a market at a time."""
    departures = world.days_until(end + timedelta(lead), days + lead)
    holidays = world.holiday_effects(departures, country)
    for market, first in enumerate(range(0, series, SERIES_PER_MARKET)):
        rng = np.random.default_rng([seed, market])
        sales, capacity, runs = _market(rng, departures, holidays, lead)
        count = min(SERIES_PER_MARKET, series - first)
        observed = departures[:, None] - world.ONE_DAY * np.arange(lead + 1) <= np.datetime64(end)
        which, departure, days_before = np.nonzero(runs[:count, :, None] & observed)
        origin = market % len(world.TOWNS)
        destination = (origin + 1 + market // len(world.TOWNS) % (len(world.TOWNS) - 1)) % len(world.TOWNS)
        rows = pl.select(
            service=pl.Series([f"SIM{101 + (first + n) // len(CABINS)}" for n in range(count)]).gather(which),
            origin=pl.lit(world.TOWNS[origin]),
            destination=pl.lit(world.TOWNS[destination]),
            cabin=pl.Series(list(CABINS)).gather(which % len(CABINS)),
            departure_date=pl.Series(departures[departure]),
            days_before=pl.Series(days_before, dtype=pl.Int32),
            cumulative_sales=pl.Series(sales[which, departure, days_before], dtype=pl.Int32),
            capacity=pl.Series(capacity[which], dtype=pl.Int32),
        )
        if fares:
            fare, revenue = (values[which, departure, days_before] for values in _prices(rng, sales, capacity))
            rows = rows.with_columns(fare=pl.Series(fare), cumulative_revenue=pl.Series(revenue))
        yield rows


def _market(
    rng: np.random.Generator, departures: Days, holidays: tuple[Floats, Floats], lead: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sales (series, departure, days before), capacity (series,), and whether each departure runs."""
    n, services = SERIES_PER_MARKET, SERIES_PER_MARKET // len(CABINS)
    size = np.outer(rng.lognormal(5.3, 0.4, services), list(CABINS.values())).ravel()
    capacity = np.ceil(size * rng.uniform(1.05, 1.6, n)).astype(np.int64)
    limit = (capacity * rng.choice([1.0, 1.04]))[:, None].astype(np.int64)  # some markets overbook
    business, leisure = (size[:, None] * demand for demand in _demand(rng, departures, holidays))

    early = _booking_times(rng, business.shape, lead, rng.uniform(14, 32))
    late = _booking_times(rng, business.shape, lead, rng.uniform(3, 8))
    selling_days = world.days_until(departures[-1].item(), len(departures) + lead)
    promotions = np.convolve(rng.random(len(selling_days)) < 0.01, [0.8, 0.5, 0.3], "same")
    daily_activity = SELLING_WEEK[world.weekday(selling_days)] * np.exp(world.ar1(rng, selling_days.shape, 0.9, 0.1))
    cancelling = rng.uniform(0.001, 0.008)

    sales, held = np.zeros((n, len(departures), lead + 1), np.int64), np.zeros((n, len(departures)), np.int64)
    for j in range(lead, -1, -1):
        today = slice(lead - j, lead - j + len(departures))
        rate = daily_activity[today] * (leisure * early[..., j] * (1 + promotions[today]) + business * late[..., j])
        groups = (rng.random(held.shape) < 0.002) * rng.integers(5, 25, held.shape) * (size[:, None] > 80)
        held = held - rng.binomial(held, cancelling * (3 if j < 3 else 1))
        sales[..., j] = held = np.minimum(held + rng.poisson(rate * rng.gamma(8, 1 / 8, held.shape)) + groups, limit)

    timetable = np.where(rng.random((services, 1)) < 0.15, np.arange(7) % 2 == 0, True)  # some run four days a week
    return sales, capacity, timetable.repeat(len(CABINS), axis=0)[:, world.weekday(departures)]


def _demand(rng: np.random.Generator, departures: Days, holidays: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """Business and leisure demand (series, departure), which together average about 1."""
    shape, weekday, (extra, is_holiday) = (SERIES_PER_MARKET, len(departures)), world.weekday(departures), holidays
    share = np.clip(rng.uniform(0.2, 0.55) + np.resize([0, 0.3], shape[0]) + rng.normal(0, 0.05, shape[0]), 0.05, 0.95)
    trend = rng.normal(0.03, 0.05) * np.arange(-shape[1], 0) / 365
    shared = trend + world.ar1(rng, shape[1:], 0.97, 0.08) + world.ar1(rng, shape[1:], 0.4, 0.07)
    summer = rng.uniform(0.1, 0.3) * world.season(departures, rng.normal(205, 20))
    business = BUSINESS_WEEK[weekday] * (1 - 0.7 * is_holiday) * np.exp(shared + world.ar1(rng, shape, 0.5, 0.1))
    leisure = LEISURE_WEEK[weekday] * (1 + extra) * np.exp(shared + summer + world.ar1(rng, shape, 0.5, 0.1))
    return share[:, None] * business, (1 - share[:, None]) * leisure


def _booking_times(rng: np.random.Generator, shape: tuple[int, ...], lead: int, mean_days: float) -> Floats:
    """The share of each departure's bookings made on each day before it; the first day takes all earlier ones."""
    means = mean_days * np.exp(world.ar1(rng, shape, 0.6, 0.15))
    earlier = np.exp(-np.arange(lead + 1) / means[..., None])
    return -np.diff(earlier, append=0)


def _prices(rng: np.random.Generator, sales: np.ndarray, capacity: np.ndarray) -> tuple[Floats, Floats]:
    """Each day's fare and the cumulative revenue, shaped like `sales`. Fares rise as seats fill and departure nears."""
    held = np.pad(sales[..., 1:], [(0, 0), (0, 0), (0, 1)])  # on the evening before
    base = rng.uniform(40, 120) * np.resize([1, 2.4], len(sales))[:, None, None]
    fare = np.round(base * (0.7 + 0.6 * held / capacity[:, None, None] + 0.3 * np.exp(-np.arange(sales.shape[2]) / 7)))
    revenue = np.zeros((*sales.shape[:2], sales.shape[2] + 1))
    for j in range(sales.shape[2] - 1, -1, -1):
        change, mean_paid = sales[..., j] - held[..., j], revenue[..., j + 1] / np.maximum(held[..., j], 1)
        revenue[..., j] = revenue[..., j + 1] + change * np.where(change < 0, mean_paid, fare[..., j])
    return fare, revenue[..., :-1].clip(0).round(2)
