"""What a method of seat control is given, and what it answers."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

BLOCKS = 32  # a leg's seats are priced at this many points


@dataclass(frozen=True)
class Problem:
    """Open departures over the same legs and products. A product is a journey in a fare class."""

    uses: np.ndarray  # (legs, products)
    seats_left: np.ndarray  # (departures, legs)
    values: np.ndarray  # (departures, products): fares, or on a ladder marginal revenues
    by_day: np.ndarray  # (departures, products, days): expected requests, from tomorrow on
    own_variance: np.ndarray  # (departures, products): of their sum, apart from
    shared_deviation: np.ndarray  # what all products of a departure have in common

    def where(self, chosen: np.ndarray) -> "Problem":
        return Problem(self.uses, *(getattr(self, field.name)[chosen] for field in fields(self)[1:]))

    @cached_property
    def demand(self) -> np.ndarray:
        return np.asarray(self.by_day.sum(axis=2))

    @cached_property
    def leg_demand(self) -> tuple[np.ndarray, np.ndarray]:
        """Its mean and variance, each (departures, legs)."""
        on = self.uses.T.astype(float)
        return self.demand @ on, self.own_variance @ on + (self.shared_deviation @ on) ** 2

    @cached_property
    def fewest_left(self) -> np.ndarray:
        """(departures, products): the seats left on each product's fullest leg."""
        return np.asarray(np.where(self.uses, self.seats_left[:, :, None], np.inf).min(axis=1))


@dataclass(frozen=True)
class Prices:
    """Each leg's bid price by seats left, as a broken line."""

    points: np.ndarray  # (..., BLOCKS): the price in the middle of each block of seats
    block: np.ndarray  # (...): seats in a block

    def at(self, seats_left: np.ndarray) -> np.ndarray:
        """The price of the last of `seats_left` (..., n)."""
        below, part = split((seats_left - 0.5) / self.block[..., None] - 0.5, BLOCKS)
        low, high = (np.take_along_axis(self.points, below + step, axis=-1) for step in (0, 1))
        return np.asarray(low + part * (high - low)).round(2)


@dataclass(frozen=True)
class Solution:
    prices: Prices  # (departures, legs)
    bid_price: np.ndarray  # (departures, products): what the next sale must earn
    seats_available: np.ndarray  # (departures, products): how many more seats its legs may sell before it closes
    gain: np.ndarray  # (departures,): expected revenue over that of leaving everything open; NaN if it is not known


def split(position: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """For interpolating between that many points: the one below each `position`, and how far it is to the next."""
    below = position.astype(int).clip(0, points - 2)
    return below, (position - below).clip(0, 1)
