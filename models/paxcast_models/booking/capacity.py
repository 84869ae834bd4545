"""What seats do to sales: a ceiling on the forecast, and demand that sold-out departures never showed."""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases

FULL = 0.98  # a departure that ends with this share of its seats sold counts as sold out
OVERBOOKING_DEPARTURES = 112
DEMAND_WEEKS = 26
_EM_STEPS = 60  # also what bounds the estimate when every departure sold out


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
    """The demand beyond its seats that a departure has if it sells out, judged from the same weekday's past."""
    curves, past = cases.curves, cases.same_weekday(DEMAND_WEEKS)
    _, distinct, each = np.unique(past[0] * 2 + (past[-1] >= 0), return_index=True, return_inverse=True)
    finals = curves.finals[past[:, distinct]].astype(float)
    centre, deviation = censored_normal(finals, finals >= FULL * curves.seats(past[:, distinct], 0))
    seats = curves.seats(cases.departure, cases.lead) / cases.size
    return np.asarray(_above(seats, centre[each], deviation[each])[0] - seats)


def censored_normal(sales: np.ndarray, sold_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and deviation of demand in each column, by expectation-maximisation. Where sold out, demand ≥ sales."""
    centre = masked.mean(sales)
    deviation = np.sqrt(masked.mean((sales - centre) ** 2))
    for _ in range(_EM_STEPS if sold_out.any() else 0):
        expected, variance = _above(sales, centre, deviation)
        demand = np.where(sold_out, expected, sales)
        centre = masked.mean(demand)
        deviation = np.sqrt(masked.mean((demand - centre) ** 2 + sold_out * variance))
    return centre, deviation


def _above(bound: np.ndarray, centre: np.ndarray, deviation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a normal variable, given that it exceeds `bound`."""
    from scipy.special import erfcx  # slow to import, and only needed where capacity is given

    deviation = np.maximum(deviation, 1e-3)
    z = (bound - centre) / deviation
    hazard = np.sqrt(2 / np.pi) / erfcx(z / np.sqrt(2))
    return centre + deviation * hazard, deviation**2 * np.maximum(1 + hazard * (z - hazard), 0)
