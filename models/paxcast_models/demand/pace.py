"""A series' pace: the bookings that a usual departure gets on each day before it leaves."""

from functools import cache

import numpy as np

KNOTS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 21, 28, 40, 60, 90, 130, 190, 270, 400, 730])
SLOPE_DEVIATION = 0.4  # of the log pace from one knot to the next, beforehand
BEND_DEVIATION = 0.15  # of the change in that slope
SMOOTH_BOOKINGS = 40  # a day's own bookings outweigh the smooth curve once there are this many


def fit_pace(sold: np.ndarray, exposure: np.ndarray, opening: np.ndarray) -> np.ndarray:
    """The rate (series, leads) that gives `sold` bookings from `exposure` open days, both (series, leads).

    Its logarithm is a penalised spline, so days that were never open continue the trend of the nearest that were, and
    level off. The lead `opening` (series,) holds all earlier sales, and is not smoothed.
    """
    leads = np.arange(sold.shape[1])
    ordinary, (basis, penalty) = leads < opening[:, None], _spline(len(leads))
    stock = np.where(leads == opening[:, None], ratio(sold, exposure), 0)
    sold, exposure = sold * ordinary, exposure * ordinary

    overall = ratio(sold.sum(axis=1), exposure.sum(axis=1))[:, None] + 1e-9
    counts, days = sold @ basis, exposure @ basis
    floor = np.minimum(days * overall, 0.5)  # keeps the logarithm of no bookings finite
    weights = counts + floor + 1e-6
    logs = np.log(weights / (days * overall + floor + 1e-6))
    knots = np.linalg.solve(penalty + weights[:, :, None] * np.eye(len(KNOTS)), (weights * logs)[:, :, None])
    smooth = np.exp(knots[:, :, 0] @ basis.T)
    smooth *= ratio(sold.sum(axis=1), (smooth * exposure).sum(axis=1))[:, None]
    return np.where(ordinary, smooth * (sold + SMOOTH_BOOKINGS) / (smooth * exposure + SMOOTH_BOOKINGS), stock)


@cache
def _spline(leads: int) -> tuple[np.ndarray, np.ndarray]:
    """The piecewise linear basis (leads, knots), and the prior's precision (knots, knots)."""
    unit = np.eye(len(KNOTS))
    slope, bend = np.diff(unit, axis=0) / SLOPE_DEVIATION, np.diff(unit, 2, axis=0) / BEND_DEVIATION
    return np.array([np.interp(np.arange(leads), KNOTS, row) for row in unit]).T, slope.T @ slope + bend.T @ bend


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where `bottom` is."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))
