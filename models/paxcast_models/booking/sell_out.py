"""The chance that a leg ends full.

Demand for all its seats is not enough where fare classes close early, or where other legs fill first and block its
journeys. The *margin* is the further demand that it takes, as a share of capacity, and is learned for each leg.
"""

from dataclasses import replace

import numpy as np

from paxcast_models.booking.capacity import Seats, floor
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.leg_demand import LegDemand
from paxcast_models.booking.legs import FULL, Legs, groups

MARGINS = np.append(0.0, np.geomspace(0.01, 2, 20))  # those that are tried
MARGIN_SPREAD = 0.35  # a margin varies between departures by this share of itself,
LEAST_SPREAD = 0.01  # and this share of capacity
SURPRISE = 0.01  # the chance of an outcome that no margin explains
STILL_TO_COME = 0.8  # of the margin that a departure has not yet turned away; chosen on simulated trains


def fit_margins(curves: Curves, past: np.ndarray, refused: np.ndarray) -> dict[int, float]:
    """The likeliest margin by `_leg_names`, from `past` departures of the curves and the demand that they `refused`."""
    from scipy.special import ndtr  # slow to import

    legs = Legs.of(groups(curves.inventory[past], curves.day[past]), curves.stops[past])
    capacity, sales = legs.largest(curves.seats(past, 0)), legs.total(curves.finals[past])
    known = capacity > 0
    names, leg = np.unique(_leg_names(curves, past, legs)[known], return_inverse=True)
    beyond = (sales + legs.total(refused))[known] / capacity[known] - FULL
    side = np.where(sales >= FULL * capacity, 1, -1)[known]
    chances = ndtr(side * (beyond - MARGINS[:, None]) / (LEAST_SPREAD + MARGIN_SPREAD * MARGINS[:, None]))
    likelihood = np.array([np.bincount(leg, row) for row in np.log(SURPRISE + (1 - 2 * SURPRISE) * chances)])
    best = (likelihood - MARGINS[:, None]).argmax(axis=0)  # the smallest of those that explain the past as well
    return dict(zip(names.tolist(), MARGINS[best].tolist(), strict=True))


def chance(
    cases: Cases, seats: Seats, demand: LegDemand, to_come: np.ndarray, lost: np.ndarray, margins: dict[int, float]
) -> np.ndarray:
    """For each leg, given its `demand`, and each case's that is `to_come` and was `lost`. NaN without capacity."""
    names = _leg_names(cases.curves, cases.departure, seats.legs).tolist()
    margin = np.array([margins.get(name, 0.0) for name in names]) * seats.capacity
    to_fill = FULL * seats.capacity - seats.load
    further = STILL_TO_COME * np.maximum(margin - seats.legs.total(lost), 0) * (to_fill > 0)
    found = replace(demand, deviation=np.hypot(demand.deviation, MARGIN_SPREAD * further)).chance_above(
        to_fill + further
    )
    found = np.minimum(found, demand.unblocked(to_come, seats.left).chance_above(to_fill))  # if it has no such past
    return np.where(seats.legs.total(floor(cases)) >= FULL * seats.capacity, 1, found)


def _leg_names(curves: Curves, departures: np.ndarray, legs: Legs) -> np.ndarray:
    """A number (legs,) that a leg has on every date."""
    return np.asarray(((curves.inventory[departures][legs.journey] << 32) + legs.stop)[legs.first_entry])
