"""What today's fare says about the tickets still to be sold, and about what they will earn. Arrays are (cases,)."""

from dataclasses import dataclass

import numpy as np

from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import Curves
from paxcast_models.booking.masked import Columns, first_known, mean, ratio
from paxcast_models.booking.pace import MONTH, WEEKS
from paxcast_models.booking.sponsors import THIN

PAST = 56  # departures whose revenue shows what tickets earn
HALF_LIFE = 21  # departures
SAME_WEEKDAY = 2.0  # times the weight
PRIOR_SLOPE = 0.5  # of log yield on log fare,
PRIOR_VARIANCE = 0.01  # which counts for as much as past log fares of this variance
MOST_CHANGE = 1.0  # log ratios of fares are cut to this


def growths(cases: Cases) -> Columns:
    """Log ratios of today's fare to its usual levels, and to what it was some days ago."""
    curves, lead, month = cases.curves, cases.lead, cases.recent(MONTH)
    today, last = curves.fare_at(cases.departure, lead), curves.fare_at(month, 0)
    others = {
        "fare_on_weekday": mean(curves.fare_at(cases.same_weekday(WEEKS), lead)),
        "fare_in_month": mean(curves.fare_at(month, lead)),
        "fare_at_departure": mean(last),
        "fare_top": np.fmax.reduce(last),
    } | {f"fare_change_{days}": curves.fare_at(cases.departure, lead + days) for days in (1, 3, 7)}
    return {name: _log_ratio(today, other) for name, other in others.items()}


@dataclass(frozen=True)
class Earnings:
    """Revenue as a function of tickets. NaN where neither the series nor its sponsor has fares."""

    cases: Cases  # the same cases, on the curves of revenue
    tickets: np.ndarray  # those that the revenue in hand was paid for
    per_ticket: np.ndarray  # the yield expected of each further one
    miss: np.ndarray  # the mean absolute error of that rule on past departures, in money
    has_history: np.ndarray  # whether it has enough revenue curves of its own to forecast from

    @classmethod
    def of(cls, cases: Cases, money: Curves) -> "Earnings":
        curves, past = cases.curves, cases.recent(PAST)
        earned = money.finals.take(past)
        usual = ratio(mean(earned), mean(cases.finals(past) + 0 * earned))
        paid = Cases(money, cases.departure, cases.origin, usual)
        tickets = np.where(paid.observed, curves.at(cases.departure, paid.lead), 0)
        expected, miss = _remaining_yield(cases, past, earned - money.at(past, cases.lead))
        # A sponsor's yields are only a last resort, since its fares may be quite different.
        own, today = cases.source == cases.series, curves.fare_at(cases.departure, cases.lead)
        per_ticket = first_known(np.where(own, expected, np.nan), today, ratio(paid.sold, tickets), expected, usual)
        has_history = own & (paid.own_history >= THIN) & (usual > 0) & (paid.observed == cases.observed)
        return cls(paid, tickets, per_ticket, miss, has_history)

    def of_tickets(self, final: np.ndarray) -> np.ndarray:
        """The final revenue if `final` (..., cases) tickets are sold."""
        return np.asarray(np.maximum(self.cases.sold + (final - self.tickets) * self.per_ticket, 0))


def _remaining_yield(cases: Cases, past: np.ndarray, earned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Regress what tickets sold from this lead on have `earned` (past, cases) on the fare at this lead."""
    curves, sold = cases.curves, cases.pickups(past)
    alike = np.where(curves.weekday[past] == curves.weekday[cases.departure], SAME_WEEKDAY, 1)
    weights = np.where(earned * sold > 0, np.abs(sold), 0) * alike * 0.5 ** (np.arange(PAST)[:, None] / HALF_LIFE)
    yields, fares = ratio(np.abs(earned), np.abs(sold)), curves.fare_at(past, cases.lead)
    usual_yield, usual_fare = mean(yields, weights), mean(fares, weights)
    x, y = _log_ratio(fares, usual_fare), _log_ratio(yields, usual_yield)
    slope = (mean(x * y, weights) + PRIOR_SLOPE * PRIOR_VARIANCE) / (mean(x * x, weights) + PRIOR_VARIANCE)

    def at_fare(dearness: np.ndarray) -> np.ndarray:
        return np.asarray(usual_yield * np.exp(first_known(slope.clip(0, 1) * dearness, 0.0)))

    today = _log_ratio(curves.fare_at(cases.departure, cases.lead), usual_fare)
    return at_fare(today), mean(np.abs(earned - sold * at_fare(x)))


def _log_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(ratio(top, bottom).clip(np.exp(-MOST_CHANGE), np.exp(MOST_CHANGE))))
