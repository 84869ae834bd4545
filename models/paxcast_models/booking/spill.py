"""Spill: the demand that finds no seat. It gives unconstrained demand, and the sales that more seats would bring.

`auto` forecasts sales under the constraints that history had, and beats the model of demand where there were none. So
demand to come is a mean of the two, weighted by how much of that history was censored.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from paxcast_models.booking import masked, sell_out
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.features import Features
from paxcast_models.booking.leg_demand import LegDemand
from paxcast_models.booking.legs import groups
from paxcast_models.demand import Demand, remaining_demand
from paxcast_models.demand.history import History

USUAL_WEEKS = 12  # of the same weekday, whose median capacity is the usual one
CLOSED_DEPARTURES = 56  # a series without capacity can be closed if one of so many was
OWN_ERROR = 0.5  # the share of `auto`'s likely error that is added to the deviation of demand, for what only it sees


@dataclass(frozen=True)
class Spill:
    """NaN where nothing says when a series can be closed."""

    turned_away: np.ndarray  # (cases,): so far, and expected until departure
    known: np.ndarray  # (cases,): False where history cannot tell
    sell_out: np.ndarray  # (legs,): the probability of ending full


class SpillModel:
    """For the departures that are on sale at one origin. Demand is fitted once, and only if some can be closed."""

    def __init__(self, curves: Curves, origin: int) -> None:
        self._on_sale = Cases.open_at(curves, origin)

    def predict(self, features: Features, mean: np.ndarray, unbounded: np.ndarray) -> Spill:
        """For whole days of a market, given their `mean` final sales (cases,), and those before seats were counted."""
        cases, seats, legs = features.cases, features.seats, features.seats.legs
        limited = (_can_close(cases) | ~np.isnan(legs.tightest(seats.capacity))) & ~np.isnan(mean)
        if not limited.any():
            return Spill(np.full(len(cases), np.nan), np.ones(len(cases), bool), np.full(len(seats.load), np.nan))
        demand = self._demand.where(self._on_sale.departure.searchsorted(cases.departure))
        uncensored = unbounded - cases.sold
        to_come = uncensored + masked.first_known(_censored_share(features) * (demand.mean - uncensored), 0.0)
        error = np.hypot(cases.size_error * to_come, OWN_ERROR * cases.restored(features.scale))
        on_legs = LegDemand.of(legs, demand, to_come, error)
        unsold = masked.first_known(to_come - (mean - cases.sold), 0.0)
        turned_away = _netted(masked.first_known(demand.lost, 0.0) + unsold, cases)

        # `auto` holds back near capacity, and the model of demand knows no holidays: either can miss a sell-out.
        on_legs = replace(on_legs, mean=np.maximum(on_legs.mean, legs.total(demand.mean)))
        chance = sell_out.chance(cases, seats, on_legs, to_come, demand.lost, self._margins)
        chance[legs.total(limited) == 0] = np.nan
        return Spill(np.where(limited, turned_away, np.nan), demand.known | ~limited, chance)

    @cached_property
    def _history(self) -> History:
        return History(self._on_sale)

    @cached_property
    def _demand(self) -> Demand:
        return self._history.demand()

    @cached_property
    def _margins(self) -> dict[int, float]:
        return sell_out.fit_margins(self._on_sale.curves, *self._history.turned_away())


def with_more_seats(band: np.ndarray, features: Features, level: float) -> np.ndarray:
    """Raise a band of sales (4, cases) towards demand, where there are more seats than those that held history back."""
    cases, seats, legs = features.cases, features.seats, features.seats.legs
    past = cases.same_weekday(USUAL_WEEKS)
    usual = np.where(cases.source == cases.series, masked.quantile(cases.curves.seats(past, 0), 0.5), np.nan)
    raised = legs.busiest(seats.capacity - legs.largest(usual)) > 0
    if not raised.any() or not (weight := raised * _censored_share(features)).any():
        return band
    moment = groups(cases.day, cases.origin)
    asked = np.isin(moment, moment[weight > 0])  # demand is fitted afresh at each origin, which is slow in a backtest
    part, left = cases.where(asked), seats.left[np.unique(legs.leg[asked[legs.journey]])]
    demand, sales = remaining_demand(part), band.copy()
    sales[:, asked] = part.sold + demand.mean * LegDemand.of(part.legs, demand, demand.mean).served(left, level)
    return np.asarray(band + weight * np.fmax(sales - band, 0))


def _censored_share(features: Features) -> np.ndarray:
    """How far each forecast rests on similar departures that were closed at some time from this lead on."""
    cases, similar = features.cases, features.similar
    share = np.nansum(similar.weights * (cases.curves.last_closed.take(similar.used) < cases.lead), axis=0)
    return np.where(cases.curves.frat5[cases.departure] > 1, 1, share)  # on a ladder, an open class hides the dearer


def _can_close(cases: Cases) -> np.ndarray:
    curves = cases.curves
    lately = np.isfinite(curves.last_closed.take(cases.recent(CLOSED_DEPARTURES))).any(axis=0)
    return np.asarray(lately | curves.closed[np.minimum(cases.lead, curves.leads), cases.departure])


def _netted(hidden: np.ndarray, cases: Cases) -> np.ndarray:
    """Set the fare classes of a journey against each other, since who is refused one may buy another. Never below 0."""
    journey = groups(
        cases.curves.inventory[cases.departure], cases.day, cases.origin, *cases.curves.stops[cases.departure].T
    )
    refused = np.maximum(hidden, 0)
    share = masked.ratio(np.bincount(journey, hidden), np.bincount(journey, refused))
    return np.asarray(refused * np.fmax(share, 0)[journey])
