"""Spill: the demand that finds no seat. It gives unconstrained demand, and the sales that more seats would bring.

`auto` forecasts sales under the constraints that history had, and the model of demand says what those hid.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.capacity import Seats
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import NONE
from paxcast_models.booking.legs import FULL, Legs, groups
from paxcast_models.demand import Demand, remaining_demand

USUAL_WEEKS = 12  # of the same weekday, whose median capacity is the usual one
CONTROL_DEPARTURES = 56  # that show how often a series is closed while there are seats
LEAST_VARIANCE = 0.01


@dataclass(frozen=True)
class Spill:
    """NaN where nothing says when a series can be closed."""

    turned_away: np.ndarray  # (cases,): so far, and expected until departure
    known: np.ndarray  # (cases,): False where history cannot tell
    sell_out: np.ndarray  # (legs,): the probability of ending FULL

    @classmethod
    def of(cls, cases: Cases, seats: Seats, mean: np.ndarray) -> "Spill":
        """`mean` (cases,) is the forecast of final sales."""
        legs, pickup = seats.legs, mean - cases.sold
        ever_closed, controlled = _closures(cases)
        limited = (ever_closed | ~np.isnan(legs.tightest(seats.capacity))) & ~np.isnan(mean)
        if not limited.any():
            return cls(np.full(len(cases), np.nan), np.ones(len(cases), bool), np.full(len(seats.load), np.nan))
        demand = remaining_demand(cases)
        on_legs = _LegDemand.of(legs, demand)
        to_fill = FULL * seats.capacity - seats.load
        censored = np.fmax(legs.busiest(on_legs.chance_above(to_fill)), controlled)
        beyond_seats = demand.mean * on_legs.share_beyond(seats.left)
        hidden = (1 - censored) * beyond_seats + censored * (demand.mean - pickup)
        turned_away = _netted(masked.first_known(demand.lost + hidden, 0.0), cases)
        sell_out = replace(on_legs, mean=legs.total(pickup + hidden)).chance_above(to_fill)
        return cls(np.where(limited, turned_away, np.nan), demand.known | ~limited, sell_out)


def with_more_seats(band: np.ndarray, cases: Cases, seats: Seats, level: float) -> np.ndarray:
    """Add to a band of sales (4, cases) what would have been turned away with the usual seats, and now will not."""
    past = cases.same_weekday(USUAL_WEEKS)
    usual = np.where(cases.source == cases.series, masked.quantile(cases.curves.seats(past, 0), 0.5), np.nan)
    before = replace(seats, capacity=np.fmin(seats.legs.largest(usual), seats.capacity))
    raised = seats.legs.busiest(seats.capacity - before.capacity) > 0
    if not raised.any():
        return band
    moment = groups(cases.day, cases.origin)
    asked = np.isin(moment, moment[raised])  # demand is fitted afresh at each origin, which is slow in a backtest
    part = cases.where(asked)
    demand, own_legs = remaining_demand(part), np.unique(seats.legs.leg[asked[seats.legs.journey]])
    on_legs = _LegDemand.of(part.legs, demand)
    now, then = (on_legs.served(each.left[own_legs], level) for each in (seats, before))
    gained = np.zeros_like(band)
    gained[:, asked] = masked.first_known(np.maximum(demand.mean, 0) * (now - then), 0.0)
    return np.where(raised, np.maximum(band, np.minimum(band, before.ceiling(cases)) + gained), band)


@dataclass(frozen=True)
class _LegDemand:
    """The demand still to come on each leg, as a normal distribution."""

    legs: Legs
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, legs: Legs, demand: Demand) -> "_LegDemand":
        apart = legs.total(demand.deviation**2 - demand.shared_deviation**2)
        variance = np.maximum(apart + legs.total(demand.shared_deviation) ** 2, LEAST_VARIANCE)
        return cls(legs, legs.total(demand.mean), np.sqrt(variance))

    def chance_above(self, seats: np.ndarray) -> np.ndarray:
        """The probability (legs,) that demand is at least `seats`."""
        from scipy.special import ndtr  # slow to import, and only needed where seats are limited

        return np.asarray(ndtr((self.mean - seats) / self.deviation))

    def excess(self, seats: np.ndarray) -> np.ndarray:
        """The expected demand (legs,) beyond `seats`."""
        gap = self.mean - seats
        density = np.exp(-0.5 * (gap / self.deviation) ** 2) / np.sqrt(2 * np.pi)
        return np.asarray(gap * self.chance_above(seats) + self.deviation * density)

    def share_beyond(self, seats: np.ndarray) -> np.ndarray:
        """The share of each journey's demand that its busiest leg has no `seats` for."""
        return masked.first_known(self.legs.busiest(masked.ratio(self.excess(seats), self.mean)).clip(0, 1), 0.0)

    def served(self, seats: np.ndarray, level: float) -> np.ndarray:
        """The band (4, journeys) of sales within `seats`, as a multiple of each journey's mean demand."""
        reach = NormalDist().inv_cdf((1 + level) / 2) * self.deviation
        sales = [self.mean, self.mean - self.excess(seats), self.mean - reach, self.mean + reach]
        return np.array([self.legs.tightest(masked.ratio(sold.clip(0, seats), self.mean)) for sold in sales])


def _closures(cases: Cases) -> tuple[np.ndarray, np.ndarray]:
    """Whether each series is ever closed, and how often from this lead on where seats were left in the end."""
    curves, past = cases.curves, cases.recent(CONTROL_DEPARTURES)
    last_closed = np.where(curves.closed.any(axis=0), curves.closed.argmax(axis=0), np.inf).take(past)
    had_room = (past != NONE) & ~(curves.final_load_factor.take(past) >= FULL)
    share = ((last_closed < cases.lead) & had_room).sum(axis=0) / (had_room.sum(axis=0) + 1)
    closed_now = curves.closed[np.minimum(cases.lead, curves.leads), cases.departure]
    return np.isfinite(last_closed).any(axis=0) | closed_now, share


def _netted(hidden: np.ndarray, cases: Cases) -> np.ndarray:
    """Set the fare classes of a journey against each other, since who is refused one may buy another. Never below 0."""
    journey = groups(
        cases.curves.inventory[cases.departure], cases.day, cases.origin, *cases.curves.stops[cases.departure].T
    )
    refused = np.maximum(hidden, 0)
    share = masked.ratio(np.bincount(journey, hidden), np.bincount(journey, refused))
    return np.asarray(refused * np.fmax(share, 0)[journey])
