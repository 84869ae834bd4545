"""Which journeys share which seats. A *journey* is one series on one departure: it takes a seat on each leg."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

FULL = 0.98  # a leg with this share of its seats sold counts as sold out
UNENFORCED = 1.1  # one that still sells above this share is not held back by its stated capacity


@dataclass(frozen=True)
class Legs:
    """One entry for each leg of each journey, in the order of the journeys. Legs are numbered from 0."""

    journey: np.ndarray
    leg: np.ndarray
    stop: np.ndarray  # the position of the leg's first stop

    @classmethod
    def of(cls, train: np.ndarray, stops: np.ndarray) -> "Legs":
        """Journeys share seats if they have the same `train` (journeys,) and their `stops` (journeys, 2) overlap."""
        lengths = stops[:, 1] - stops[:, 0]
        journey = np.arange(len(train)).repeat(lengths)
        stop = np.arange(len(journey)) + (stops[:, 1] - lengths.cumsum())[journey]
        return cls(journey, groups(train[journey], stop), stop)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum (legs,) of `values` (journeys,) on each leg, skipping NaN."""
        return np.bincount(self.leg, np.nan_to_num(values[self.journey]))

    def largest(self, values: np.ndarray) -> np.ndarray:
        """The largest (legs,) of `values` (journeys,) on each leg, skipping NaN."""
        order, starts = self._by_leg
        return np.fmax.reduceat(values[self.journey[order]], starts)

    def tightest(self, values: np.ndarray) -> np.ndarray:
        """The least (journeys,) of `values` (legs,) along each journey, skipping NaN."""
        return np.fmin.reduceat(values[self.leg], self._starts)

    def busiest(self, values: np.ndarray) -> np.ndarray:
        """The same for the greatest."""
        return np.fmax.reduceat(values[self.leg], self._starts)

    @cached_property
    def shared(self) -> np.ndarray:
        """Whether each journey has a leg in common with another."""
        return np.asarray(self.busiest(np.bincount(self.leg)) > 1)

    @cached_property
    def first_entry(self) -> np.ndarray:
        """An entry (legs,) for each leg."""
        order, starts = self._by_leg
        return np.asarray(order[starts])

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.journey, prepend=-1))

    @cached_property
    def _by_leg(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.leg, kind="stable")
        return order, np.flatnonzero(np.diff(self.leg[order], prepend=-1))


def groups(*keys: np.ndarray) -> np.ndarray:
    """Number the distinct combinations of `keys`, which are integer arrays of one length."""
    number = keys[0]
    for key in keys[1:]:
        number = np.unique((number.astype(np.int64) << 32) + key, return_inverse=True)[1]
    return number


def load_factors(legs: Legs, sales: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    """Seats sold over seats on each journey's busiest leg. All are (leads, journeys), NaN where capacity is unknown."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if not legs.shared.any():
            return np.asarray(sales / capacity)
        by_lead = zip(sales, capacity, strict=True)
        return np.array([legs.busiest(legs.total(sold) / legs.largest(seats)) for sold, seats in by_lead], np.float32)


def closed_days(load_factor: np.ndarray, stated: np.ndarray | None) -> np.ndarray:
    """The days (leads, journeys) on which a journey could not always be bought: as `stated`, or for a full leg."""
    before = np.roll(load_factor, -1, axis=0)
    before[-1] = np.nan
    most, unenforced = np.fmax(load_factor, before), (load_factor > UNENFORCED) & (load_factor > before)
    if stated is None:
        return np.asarray((most >= FULL) & ~unenforced)
    return np.asarray((stated > 0) | ((most >= np.where(np.isnan(stated), FULL, 1)) & ~unenforced))
