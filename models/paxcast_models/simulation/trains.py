"""Simulated trains with several stops and fare classes, which fill up, close fares and turn passengers away.

Requests are drawn first and sold afterwards, so the true demand is known and any booking limits can meet the same ones.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import combinations
from math import comb

import numpy as np
import polars as pl

from paxcast_models.errors import PaxcastError, Remedy
from paxcast_models.simulation import world
from paxcast_models.simulation.sales import BUSINESS_WEEK, LEISURE_WEEK
from paxcast_models.simulation.world import Days, Floats

CLASSES = "YBMHQVTLKX"  # dearest first
CABIN = "economy"
MAX_ROWS = 20_000_000
DEAREST = 3.5  # the dearest class's fare over the cheapest's
KEPT_FOR_DEARER = 0.4  # the share of the seats that the carrier's own rule never sells in the cheapest class


@dataclass(frozen=True)
class Simulated:
    sales: pl.DataFrame  # in the columns of a sales import
    timetable: pl.DataFrame
    truth: pl.DataFrame  # the `demand` and `final_sales` of each series and departure, open ones too


def simulate_trains(
    trains: int = 2,
    days: int = 180,
    *,
    stops: int = 4,
    fare_classes: int = 1,
    seats: int = 160,
    load: float = 1.1,
    frat5: float | None = None,
    end: date = world.END,
    lead: int = 28,
    seed: int = 0,
    country: str | None = world.COUNTRY,
    first_number: int = 201,
) -> Simulated:
    """Daily trains as known at the close of `end`: `days` of past departures, and those of the next `lead` days.

    `load` is the mean demand on the busiest leg over its seats. With `frat5`, the classes have no fences.
    """
    if (rows := trains * (days + lead) * (lead + 1) * comb(stops, 2) * fare_classes) > MAX_ROWS:
        advice = Remedy("Ask for fewer trains, stops, fare classes or days")
        raise PaxcastError(f"That makes {rows:,} rows, and at most {MAX_ROWS:,} are simulated at once.", advice)
    dates, parts = world.days_until(end + timedelta(lead), days + lead), []
    for number in range(first_number, first_number + trains):
        train = Train.draw(number, dates, stops, fare_classes, seats, load, frat5, lead, seed, country)
        ledger, everyone = Ledger(train), np.arange(len(dates))
        for days_before in range(lead, -1, -1):
            ledger.sell(everyone, np.full(len(dates), days_before), ledger.fixed_limits(everyone))
        parts.append((ledger.snapshots(end), train.timetable(), ledger.truth()))
    return Simulated(*(pl.concat(frames) for frames in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Train:
    """A service, and every request for a seat on it. A product is a pair of stops in a fare class."""

    service: str
    stops: list[str]
    seats: int
    frat5: float | None
    dates: Days
    products: pl.DataFrame  # origin, destination, fare_class and fare; a pair's classes are adjacent, dearest first
    uses: np.ndarray  # (legs, products)
    requests: np.ndarray  # (dates, leads, products); without fences, by the dearest class that each would pay for
    queue: np.ndarray  # the product of each request, by date and lead, in order of arrival

    @classmethod
    def draw(
        cls,
        number: int,
        dates: Days,
        stops: int,
        classes: int,
        seats: int,
        load: float,
        frat5: float | None,
        lead: int,
        seed: int,
        country: str | None,
    ) -> "Train":
        rng = np.random.default_rng([seed, number])
        towns = rng.choice(world.TOWNS, stops, replace=False)
        start, end = np.array(list(combinations(range(stops), 2))).repeat(classes, axis=0).T
        rank = np.resize(np.arange(classes), len(start))
        uses = (start <= np.arange(stops - 1)[:, None]) & (np.arange(stops - 1)[:, None] < end)
        markup = DEAREST ** ((classes - 1 - rank) / max(classes - 1, 1))
        fares = np.round(markup * (rng.uniform(50, 250, stops - 1) @ uses) ** 0.85)

        # Long journeys and dear classes book late. On a ladder all classes draw on the same customers.
        size = rng.lognormal(0, 0.35, len(start) // classes).repeat(classes)
        if frat5:
            willing = 0.5 ** ((markup[:classes] - 1) / (frat5 - 1))
            size, mean_days = size * np.diff(willing, prepend=0)[rank], 10 / (end - start)
        else:
            size = size / markup * rng.uniform(0.75, 1.25, len(start))
            mean_days = rng.uniform(0.8, 1.2, len(start)) * (24 if classes > 1 else 15) / (end - start) / markup**1.8
        pace = np.exp(-np.arange(lead + 1)[:, None] / mean_days) + 0.02
        means = _levels(rng, dates, country)[:, None] * rng.gamma(30, 1 / 30, (len(dates), len(start))) * size
        means *= load * seats / (uses @ size).max()
        requests = rng.poisson(means[:, None] * pace / pace.sum(axis=0))

        day, product = np.divmod(np.arange(requests.size).repeat(requests.ravel()), len(start))
        queue = product[np.lexsort((rng.random(len(day)), day))]
        names = [CLASSES[n] if classes > 1 else "" for n in rank]
        products = pl.DataFrame({"origin": towns[start], "destination": towns[end], "fare_class": names, "fare": fares})
        return cls(f"SIM{number}", towns.tolist(), seats, frat5, dates, products, uses, requests, queue)

    @property
    def classes(self) -> int:
        return self.products["fare_class"].n_unique()

    def timetable(self) -> pl.DataFrame:
        return pl.select(
            service=pl.lit(self.service),
            departure_date=pl.Series(self.dates),
            cabin=pl.lit(CABIN),
            stops=pl.lit(">".join(self.stops)),
            capacity=self.seats,
            frat5=pl.lit(self.frat5, pl.Float64),
        )

    def rows(self, departure: np.ndarray, product: np.ndarray) -> pl.DataFrame:
        """The series' names, date and fare for each of those departures and products."""
        return self.products[product].select(
            pl.lit(self.service).alias("service"),
            "origin",
            "destination",
            pl.lit(CABIN).alias("cabin"),
            "fare_class",
            pl.Series("departure_date", self.dates[departure]),
            "fare",
        )


def _levels(rng: np.random.Generator, dates: Days, country: str | None) -> Floats:
    """Each departure's demand over the mean: by weekday, holiday, slow drift and chance."""
    business, weekday = rng.uniform(0.2, 0.7), world.weekday(dates)
    extra, is_holiday = world.holiday_effects(dates, country)
    usual = business * BUSINESS_WEEK[weekday] * (1 - 0.7 * is_holiday)
    usual += (1 - business) * LEISURE_WEEK[weekday] * (1 + 0.5 * extra)
    levels = usual * np.exp(world.ar1(rng, dates.shape, 0.97, 0.08) + world.ar1(rng, dates.shape, 0.2, 0.18))
    return np.asarray(levels / levels.mean())


class Ledger:
    """What a train has sold on each day, and which products were closed at some time that day."""

    def __init__(self, train: Train) -> None:
        self.train = train
        self.sold = np.zeros(train.requests.shape, np.int32)
        self.closed = np.zeros(train.requests.shape, bool)
        self._waiting = train.requests.sum(axis=2)
        self._first = self._waiting.cumsum().reshape(self._waiting.shape) - self._waiting

    def seats_left(self, departures: np.ndarray) -> np.ndarray:
        """(departures, legs)"""
        return np.asarray(self.train.seats - self.sold[departures].sum(axis=1) @ self.train.uses.T)

    def fixed_limits(self, departures: np.ndarray) -> np.ndarray:
        """A carrier's simple rule (departures, products): the cheaper a class, the sooner it closes as seats fill."""
        train = self.train
        kept = np.resize(np.linspace(0, KEPT_FOR_DEARER * train.seats, train.classes).round(), train.products.height)
        left = np.where(train.uses, self.seats_left(departures)[:, :, None], np.inf).min(axis=1)
        return np.where(kept > 0, left - kept, np.inf)

    def sell(self, departures: np.ndarray, leads: np.ndarray, seats_available: np.ndarray) -> None:
        """Serve one day's requests for each departure, under nested limits (departures, products).

        A product closes when one of its legs is full, or has sold its `seats_available` to anybody that day.
        """
        train, classes = self.train, self.train.classes
        room = np.where(
            train.uses, np.minimum(self.seats_left(departures)[:, :, None], seats_available[:, None]), np.inf
        )
        waiting, first = self._waiting[departures, leads], self._first[departures, leads]
        for turn in range(waiting.max(initial=0)):
            at = np.flatnonzero(waiting > turn)
            product, is_open = train.queue[first[at] + turn], (room[at] > 0).all(axis=1)
            if train.frat5:
                ladder = is_open.reshape(len(at), -1, classes)[np.arange(len(at)), product // classes]
                cheapest_open = (ladder * np.arange(classes)).max(axis=1)
                product = np.maximum(product, product - product % classes + cheapest_open)
            buys = is_open[np.arange(len(at)), product]
            at, product = at[buys], product[buys]
            self.sold[departures[at], leads[at], product] += 1
            room[at] -= train.uses.T[product, :, None]
        self.closed[departures, leads] = (room <= 0).any(axis=1)

    def snapshots(self, end: date) -> pl.DataFrame:
        """The nightly snapshots up to `end`, in the columns of a sales import."""
        taken = self.train.dates[:, None] - world.ONE_DAY * np.arange(self.sold.shape[1]) <= np.datetime64(end)
        departure, lead, product = cell = np.nonzero(np.broadcast_to(taken[:, :, None], self.sold.shape))
        sales = pl.Series(self.sold[:, ::-1].cumsum(axis=1)[:, ::-1][cell], dtype=pl.Int32)
        return self.train.rows(departure, product).with_columns(
            days_before=pl.Series(lead, dtype=pl.Int32),
            cumulative_sales=sales,
            cumulative_revenue=pl.col("fare") * sales,
            closed=pl.Series(self.closed[cell]),
        )

    def truth(self) -> pl.DataFrame:
        demand, sold = self.train.requests.sum(axis=1), self.sold.sum(axis=1)
        rows = self.train.rows(*np.indices(demand.shape).reshape(2, -1))
        return rows.with_columns(demand=pl.Series(demand.ravel()), final_sales=pl.Series(sold.ravel()))
