"""Demand on a leg: the sum over its journeys, and how much of it the seats can take."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.legs import Legs
from paxcast_models.demand import Demand

LEAST_VARIANCE = 0.01


@dataclass(frozen=True)
class LegDemand:
    """The demand still to come on each leg, as a normal distribution."""

    legs: Legs
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, legs: Legs, demand: Demand, mean: np.ndarray, error: np.ndarray | float = 0.0) -> "LegDemand":
        """Around the journeys' `mean`, with the deviations of `demand` and any further `error` that they share."""
        apart = legs.total(demand.deviation**2 - demand.shared_deviation**2)
        shared = np.hypot(masked.first_known(demand.shared_deviation, 0.0), error)
        variance = np.maximum(apart + legs.total(shared) ** 2, LEAST_VARIANCE)
        return cls(legs, legs.total(mean), np.sqrt(variance))

    def chance_above(self, seats: np.ndarray) -> np.ndarray:
        """The probability (legs,) that demand is at least `seats`."""
        from scipy.special import ndtr  # slow to import, and only needed where seats are limited

        return np.asarray(ndtr((self.mean - seats) / self.deviation))

    def excess(self, seats: np.ndarray) -> np.ndarray:
        """The expected demand (legs,) beyond `seats`."""
        gap = self.mean - seats
        density = np.exp(-0.5 * (gap / self.deviation) ** 2) / np.sqrt(2 * np.pi)
        return np.asarray(gap * self.chance_above(seats) + self.deviation * density)

    def unblocked(self, to_come: np.ndarray, seats: np.ndarray) -> "LegDemand":
        """Less the part of the journeys' demand `to_come` that a tighter leg has no `seats` for."""
        legs, taken = self.legs, np.fmin(masked.ratio(seats, self.mean), 1)
        passing = masked.first_known(masked.ratio(legs.tightest(taken)[legs.journey], taken[legs.leg]), 1.0)
        asked = np.fmax(to_come, 0)
        blocked = np.bincount(legs.leg, asked[legs.journey] * (1 - passing))
        kept = 1 - masked.first_known(masked.ratio(blocked, legs.total(asked)), 0.0)
        return LegDemand(legs, kept * self.mean, np.maximum(kept * self.deviation, LEAST_VARIANCE**0.5))

    def served(self, seats: np.ndarray, level: float) -> np.ndarray:
        """The band (4, journeys) of sales within `seats`, as a multiple of each journey's mean demand."""
        reach = NormalDist().inv_cdf((1 + level) / 2) * self.deviation
        sales = [self.mean, self.mean - self.excess(seats), self.mean - reach, self.mean + reach]
        return np.array([self.legs.tightest(masked.ratio(sold.clip(0, seats), self.mean)) for sold in sales])
