"""Simulated trains with several stops and fare classes, which fill up, close fares and turn passengers away.

Requests are drawn first and sold afterwards, so the true demand is known and any booking limits can meet the same ones.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from math import comb
from typing import Any

import numpy as np
import polars as pl

from paxcast_models.booking.curves import Curves, Series
from paxcast_models.errors import PaxcastError, Remedy
from paxcast_models.simulation import world
from paxcast_models.simulation.ledger import Ledger
from paxcast_models.simulation.requests import CABIN, Train

MAX_ROWS = 20_000_000


@dataclass(frozen=True)
class Simulated:
    """Some trains, as known at the close of `end`."""

    ledgers: list[Ledger]
    end: date

    @cached_property
    def sales(self) -> pl.DataFrame:
        """In the columns of a sales import."""
        return pl.concat(ledger.snapshots(self.end) for ledger in self.ledgers)

    @cached_property
    def timetable(self) -> pl.DataFrame:
        return pl.concat(ledger.train.timetable() for ledger in self.ledgers)

    @cached_property
    def truth(self) -> pl.DataFrame:
        """The `demand` and `final_sales` of each series and departure, open ones too, in the order of `curves`."""
        return pl.concat(ledger.truth() for ledger in self.ledgers)

    def curves(self) -> Curves:
        """The sales and the timetable, as the models read them. A series' id is its position."""
        members: list[Series] = []
        parts = []
        for ledger in self.ledgers:
            train = ledger.train
            product, departure = np.indices((train.products.height, len(train.dates))).reshape(2, -1)
            taken = np.where(ledger.taken(self.end)[departure], 1, np.nan)
            names = train.products.select("origin", "destination", "fare_class").rows()
            stops = np.array([[train.stops.index(stop) for stop in name[:2]] for name in names])
            parts.append(
                {
                    "series": product + len(members),
                    "day": train.dates.astype(int)[departure],
                    "sales": taken * ledger.cumulative()[departure, :, product],
                    "capacity": taken * train.seats,
                    "fare": taken * train.products["fare"].to_numpy()[product, None],
                    "closed": taken * ledger.closed[departure, :, product],
                    "stops": stops[product],
                    "frat5": np.full(len(product), train.frat5, float),
                }
            )
            members += [
                Series(n, train.service, f"{start}>{end}", CABIN, fare_class=name, inventory=train.service)
                for n, (start, end, name) in enumerate(names, len(members))
            ]
        arrays: dict[str, Any] = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Curves(members, **arrays)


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
    dates, ledgers = world.days_until(end + timedelta(lead), days + lead), []
    for number in range(first_number, first_number + trains):
        train = Train.draw(number, dates, stops, fare_classes, seats, load, frat5, lead, seed, country)
        ledger, everyone = Ledger(train), np.arange(len(dates))
        for days_before in range(lead, -1, -1):
            ledger.sell(everyone, np.full(len(dates), days_before), ledger.fixed_limits(everyone))
        ledgers.append(ledger)
    return Simulated(ledgers, end)
