"""What is on sale at an origin: each product's fare, seats and demand, and whether a limit can be advised at all."""

from enum import StrEnum
from functools import cached_property

import numpy as np
import polars as pl

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.legs import groups
from paxcast_models.control.marginal import marginal_revenues
from paxcast_models.demand import ladders
from paxcast_models.demand.history import History

LEAST_HISTORY = 14  # past departures of a train
MAX_LEGS, MAX_PRODUCTS, MAX_SEATS = 40, 2000, 10_000  # of one departure


class Obstacle(StrEnum):
    """Why no limit is advised. The first that holds is given."""

    TOO_LARGE = "too_large"
    STALE = "stale"
    NOT_RUNNING = "not_running"
    NO_CAPACITY = "no_capacity"
    NO_FARE = "no_fare"
    THIN_HISTORY = "thin_history"
    LADDER = "ladder"


class Products:
    """Every series of every departure that has a snapshot, by departure, then journey, then fare from the dearest.

    Arrays are (products,) unless they say otherwise. A *train* is one date of one inventory.
    """

    def __init__(self, curves: Curves, origin: int, overrides: pl.DataFrame | None = None) -> None:
        """`overrides` has series_id, departure_date and `override`: an analyst's figure for the final sales."""
        asked = ~np.array([member.sponsor_only for member in curves.members], bool)
        ahead = np.flatnonzero((curves.day[:-1] > origin) & asked[curves.series[:-1]])
        cases = Cases(curves, ahead, np.full(len(ahead), origin))
        train = groups(curves.inventory[ahead], cases.day)
        cases = cases.where(np.isin(train, train[cases.observed]))
        fare, (board, alight) = _fares(cases), curves.stops[cases.departure].T
        order = np.lexsort((-fare, alight, board, cases.day, curves.inventory[cases.departure]))

        self.cases = cases = cases.where(order)
        self.curves, self.fare, self.stops = curves, fare[order], curves.stops[cases.departure]
        self.train = groups(curves.inventory[cases.departure], cases.day)
        self.starts = np.flatnonzero(np.diff(self.train, prepend=-1))  # (trains,)
        self.days_before = cases.day - origin
        self.running = (
            curves.scheduled(cases.departure, cases.origin) if curves.scheduled else np.ones(len(cases), bool)
        )
        self.frat5 = curves.frat5[cases.departure]
        capacity = cases.legs.largest(curves.seats(cases.departure, np.minimum(self.days_before, curves.leads - 1)))
        self.leg_seats_left = (capacity - cases.legs.total(cases.sold)).clip(0)  # (legs,), as numbered in `cases.legs`
        self.seats_left = cases.legs.tightest(self.leg_seats_left)
        is_large = (self.stops[:, 1] > MAX_LEGS) | (cases.legs.busiest(capacity) > MAX_SEATS)
        self.too_large = self.any(is_large) | (np.bincount(self.train)[self.train] > MAX_PRODUCTS)

        # Demand is learned only where a limit can come of it.
        self.by_day = np.zeros((len(cases), curves.leads))  # by lead
        self.deviation, self.shared_deviation = np.zeros((2, len(cases)))
        self.known, self.unfenced = np.ones(len(cases), bool), np.zeros(len(cases), bool)
        wanted = self.running & ~self.too_large & self.any(self.fare >= 0) & ~np.isnan(self.seats_left)
        if wanted.any():
            history = History(cases.where(wanted))
            demand = history.demand()
            self.by_day[wanted] = np.nan_to_num(demand.by_day).clip(0)
            self.deviation[wanted], self.shared_deviation[wanted] = np.nan_to_num(
                [demand.deviation, demand.shared_deviation]
            )
            self.known[wanted], self.unfenced[wanted] = demand.known, history.looks_like_ladder()
        since_snapshot = np.arange(curves.leads) >= self.days_before[:, None]
        self._unreported = (self.by_day * since_snapshot).sum(axis=1)
        self.by_day[since_snapshot | np.isnan(self.fare)[:, None]] = 0
        if overrides is not None:
            self._override(overrides)
        self.value = np.nan_to_num(self.fare)
        self._climb_ladders()

    def any(self, holds: np.ndarray) -> np.ndarray:
        """Whether that `holds` for any product of the same train."""
        return np.asarray(np.bincount(self.train, holds)[self.train] > 0)

    @cached_property
    def past_departures(self) -> np.ndarray:
        """The most that any series of the train has, with its sponsor's if one is named."""
        cases, position = self.cases, {member.id: n for n, member in enumerate(self.curves.members)}
        sponsor = np.array([position.get(member.sponsor or -1, -1) for member in self.curves.members])[cases.series]
        count = cases.own_history + (sponsor >= 0) * self.curves.finished.count(sponsor, cases.origin)
        return np.asarray(np.maximum.reduceat(count, self.starts)[self.train])

    @cached_property
    def obstacles(self) -> dict[Obstacle, np.ndarray]:
        """A feed is stale if the train is missing from it, or series that should have sold a seat since."""
        fresh = self.cases.observed & (self.cases.lead == self.days_before)
        return {
            Obstacle.TOO_LARGE: self.too_large,
            Obstacle.STALE: ~self.any(fresh) | (np.bincount(self.train, self._unreported) >= 1)[self.train],
            Obstacle.NOT_RUNNING: ~self.running & (self.seats_left != 0),
            Obstacle.NO_CAPACITY: np.isnan(self.seats_left),
            Obstacle.NO_FARE: np.isnan(self.fare),
            Obstacle.THIN_HISTORY: self.past_departures < LEAST_HISTORY,
            Obstacle.LADDER: self.any(self.unfenced & np.isnan(self.frat5)),
        }

    def _override(self, overrides: pl.DataFrame) -> None:
        """Demand becomes the analyst's pickup, plus the demand that would not have found a seat.

        An analyst who expects less than would have found one shrinks that excess in proportion.
        """
        cases, legs, demand = self.cases, self.cases.legs, self.by_day.sum(axis=1)
        keys = pl.DataFrame({"series_id": self.curves.ids[cases.series], "departure_date": cases.day})
        found = keys.cast({"departure_date": pl.Date}).join(overrides, keys.columns, "left", maintain_order="left")
        pickup = (found["override"].to_numpy() - cases.sold).clip(0)
        seated = demand * np.fmin(legs.tightest(self.leg_seats_left / (legs.total(demand) + 1e-9)), 1)
        mean = pickup + (demand - seated) * np.minimum((pickup + 1) / (seated + 1), 1)

        at = np.flatnonzero(~np.isnan(mean + self.fare))
        shape = self.by_day[at] + 1e-6 * (np.arange(self.curves.leads) < self.days_before[at, None])
        self.by_day[at] = shape * (mean[at] / shape.sum(axis=1))[:, None]
        for deviation in self.deviation, self.shared_deviation:
            deviation[at] *= np.sqrt((mean[at] + 1) / (demand[at] + 1))

    def _climb_ladders(self) -> None:
        """Where fares have no fences, give each class its marginal revenue and the customers that opening it adds."""
        if len(at := np.flatnonzero((self.frat5 > 1) & (self.fare > 0))):
            journey = groups(self.train[at], *self.stops[at].T)
            is_dearest = np.diff(journey, prepend=-1) > 0
            starts, fares = np.flatnonzero(is_dearest), self.fare[at]
            willing = ladders.willing(fares / np.minimum.reduceat(fares, starts)[journey], self.frat5[at])
            self.value[at], added = marginal_revenues(fares, willing, is_dearest)
            self.by_day[at] = np.add.reduceat(self.by_day[at], starts)[journey] * added[:, None]


def _fares(cases: Cases) -> np.ndarray:
    """The latest fare of each case, or where it has shown none, the series' mean on recent departures at that lead."""
    curves, lead = cases.curves, np.minimum(cases.day - cases.origin, cases.curves.leads - 1)
    fare = curves.fare_at(cases.departure, lead).astype(float)
    if curves.fare is not None and len(missing := np.flatnonzero(np.isnan(fare))):
        past = curves.finished.latest(
            cases.series[missing], cases.origin[missing], LEAST_HISTORY, cases.origin[missing]
        )
        fare[missing] = masked.first_known(*(masked.mean(curves.fare_at(past, day)) for day in (lead[missing], 0)))
    return fare.round(2)
