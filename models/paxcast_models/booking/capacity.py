"""The bounds on a forecast: the seats that are left above it, and the cancellations that are possible below it."""

from dataclasses import dataclass

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.legs import Legs

OVERBOOKING_DEPARTURES = 112
CANCELLING_DEPARTURES = 168


@dataclass(frozen=True)
class Seats:
    """The legs of some cases. Arrays are (legs,), and NaN where capacity is unknown."""

    legs: Legs
    capacity: np.ndarray
    overbooking: np.ndarray  # the multiple of its capacity that a leg may sell
    load: np.ndarray  # sales in hand of all series that use it

    @classmethod
    def of(cls, cases: Cases) -> "Seats":
        """Pass all cases of a market, day and origin, or none."""
        legs, curves = cases.legs, cases.curves
        stated = curves.seats(cases.departure, np.minimum(cases.day - cases.origin, curves.leads - 1))
        return cls(legs, legs.largest(stated), legs.largest(_overbooking(cases)), legs.total(cases.sold))

    @property
    def left(self) -> np.ndarray:
        """How many more each leg can sell."""
        return np.asarray(np.maximum(self.capacity * self.overbooking - self.load, 0))

    def ceiling(self, cases: Cases) -> np.ndarray:
        """The most that each case could sell, if it got all that is left. Infinite without capacity."""
        return masked.first_known(cases.sold + self.legs.tightest(self.left), np.inf)

    def share_out(self, pickup: np.ndarray) -> np.ndarray:
        """Cut `pickup` (cases,) to what fits: where a leg is overfull, all who use it lose the same share."""
        gains, losses = np.maximum(pickup, 0), np.minimum(pickup, 0)
        fitting = masked.ratio(self.left - self.legs.total(losses), self.legs.total(gains))
        return np.asarray(losses + gains * np.fmin(self.legs.tightest(fitting), 1))


def floor(cases: Cases) -> np.ndarray:
    """Sales in hand (cases,), less the largest share that any recent departure lost to cancellations."""
    fall = np.fmax.reduce(cases.curves.fall.take(cases.recent(CANCELLING_DEPARTURES)))
    return np.asarray(cases.sold * (1 - masked.first_known(fall, 1.0)))


def _overbooking(cases: Cases) -> np.ndarray:
    """The second highest recent load factor, since one may be an accident, and at least 1.

    A departure that had fewer seats than usual is measured against the usual: it was crowded, not overbooked.
    """
    curves = cases.curves
    if not (curves.final_load_factor > 1).any():
        return np.ones(len(cases), np.float32)
    past = cases.recent(OVERBOOKING_DEPARTURES)
    seats = curves.seats(past, 0)
    factors = curves.final_load_factor.take(past) * np.fmin(masked.ratio(seats, masked.quantile(seats, 0.5)), 1)
    return np.asarray(np.partition(np.fmax(factors, 1), -2, axis=0)[-2])
