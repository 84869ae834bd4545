"""What seats do to sales: a ceiling on the forecast, and demand that sold-out departures never showed."""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases

FULL = 0.98  # a departure that ends with this share of its seats sold counts as sold out
OVERBOOKING_DEPARTURES = 112
DEMAND_WEEKS = 26
_EM_STEPS = 20  # also what bounds the estimate when every departure sold out


def ceiling(cases: Cases) -> np.ndarray:
    """The most that can be sold: capacity, times the series' highest recent overbooking. Infinite without capacity."""
    curves = cases.curves
    if curves.capacity is None:
        return np.full(len(cases), np.inf, np.float32)
    past = cases.recent(OVERBOOKING_DEPARTURES)
    overbooking = np.fmax.reduce(masked.ratio(curves.finals[past], curves.seats(past, 0)), axis=0, initial=1)
    most = curves.seats(cases.departure, cases.lead) * overbooking / cases.size
    return masked.first_known(np.maximum(most, cases.in_hand), np.inf)


def turned_away(cases: Cases) -> np.ndarray:
    """The demand beyond its seats that a departure has if it sells out.

    The same weekday's past pickups from this lead on are unconstrained, and set against the seats that are left.
    """
    curves, past = cases.curves, cases.same_weekday(DEMAND_WEEKS)
    sold_out = curves.finals[past] >= FULL * curves.seats(past, 0)
    centre, deviation = censored_normal(cases.pickups(past).astype(float), sold_out)
    left = np.maximum(curves.seats(cases.departure, cases.lead) / cases.size - cases.in_hand, 0)
    return masked.first_known(_above(left, centre, deviation)[0] - left, 0.0)


def censored_normal(sales: np.ndarray, sold_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of demand in each column, by expectation-maximisation. Where sold out, demand ≥ sales."""
    rows, column = np.nonzero(sold_out & ~np.isnan(sales))
    bounds, seen, n = sales[rows, column], np.where(sold_out, 0, masked.first_known(sales, 0.0)), masked.count(sales)
    total, squares = seen.sum(axis=0), (seen**2).sum(axis=0)
    expected, variance = bounds, np.zeros_like(bounds)
    for _ in range(_EM_STEPS):
        centre = masked.ratio(total + np.bincount(column, expected, len(n)), n)
        moment = masked.ratio(squares + np.bincount(column, expected**2 + variance, len(n)), n)
        deviation = np.sqrt(np.maximum(moment - centre**2, 0))
        expected, variance = _above(bounds, centre[column], deviation[column])
    return centre, deviation


def _above(bound: np.ndarray, centre: np.ndarray, deviation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a normal variable, given that it exceeds `bound`."""
    from scipy.special import erfcx  # slow to import, and only needed where capacity is given

    deviation = np.maximum(deviation, 1e-3)
    z = (bound - centre) / deviation
    hazard = np.sqrt(2 / np.pi) / erfcx(z / np.sqrt(2))
    return centre + deviation * hazard, deviation**2 * np.maximum(1 + hazard * (z - hazard), 0)
