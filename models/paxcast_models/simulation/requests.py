"""A simulated train with several stops and fare classes, and everybody who asks for a seat on it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from paxcast_models.simulation import world
from paxcast_models.simulation.sales import BUSINESS_WEEK, LEISURE_WEEK
from paxcast_models.simulation.world import Days, Floats

CLASSES = "YBMHQVTLKX"  # dearest first
CABIN = "economy"
DEAREST = 3.5  # the dearest class's fare over the cheapest's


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
