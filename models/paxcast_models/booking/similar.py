"""The paper's idea applied to what is still to be sold: the median pickup of the most similar past curves."""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.curves import NONE

RECENT = 84  # candidates: this many of the latest departures,
OLDER_WEEKS = 44  # and this many earlier ones on the same weekday
NEIGHBOURS = 40
OTHER_WEEKDAY = 1.5  # times the distance
OTHER_END_OF_WEEK = 1.25  # and again, between the weekend with its eve and the rest of the week
OTHER_SEASON = 1.4  # and again, if only one of the two is
HOLIDAY_DAYS = 2  # this near to a holiday
AGEING = 200.0  # days that double the distance
SLOPE_PENALTY = 1.5  # the local slope is shrunk to 1 / (1 + SLOPE_PENALTY)
LEAST_DISTANCE = 0.65  # keeps one chance match from taking all the weight

LEVELS = {0: 0.4, 3: 0.25, 8: 0.2, 18: 0.15}  # days before the last snapshot at which sales are compared, and weights
PACES = {1: 0.15, 3: 0.15}  # the same for sales since then
_LEAST_GAP, _LEAST_PACE_GAP = 0.01, 0.3  # added to the typical gaps, which are 0 where all curves are alike
_TILE = 1024  # cases at a time, to stay in the CPU's cache


def similar_pickup(cases: Cases) -> Estimate:
    """Sales in hand, plus the weighted median pickup of the nearest curves, each adjusted for its gap in hand."""
    tiles = [_estimate(cases.where(slice(start, start + _TILE))) for start in range(0, max(len(cases), 1), _TILE)]
    return Estimate(*(np.concatenate(parts, axis=-1) for parts in zip(*tiles, strict=True)))


def _estimate(cases: Cases) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    past = _candidates(cases)
    distance = masked.first_known(_curve_distance(cases, past) * _calendar_factor(cases, past), np.inf)
    nearest = _order(distance)[:NEIGHBOURS]
    past, weights = past.take(nearest), distance.take(nearest) ** -2
    weights = masked.ratio(weights, weights.sum(axis=0))
    held, pickups = (np.where(weights > 0, values, 0) for values in (cases.held(past), cases.pickups(past)))

    centred = held - (weights * held).sum(axis=0)
    slope = (weights * centred * pickups).sum(axis=0) / (
        (1 + SLOPE_PENALTY) * (weights * centred**2).sum(axis=0) + 1e-3
    )
    adjusted = pickups + slope.clip(-1, 1) * (cases.in_hand - held)
    return cases.in_hand + _weighted_median(adjusted, weights), past, weights


def _candidates(cases: Cases) -> np.ndarray:
    recent, curves = cases.recent(RECENT), cases.curves
    until = curves.day[recent[-1]] - 1
    older = curves.finished_by_weekday.latest(cases.weekly_group, until, OLDER_WEEKS, cases.origin)
    return np.vstack([recent, np.where(recent[-1] != NONE, older, NONE)])


def _curve_distance(cases: Cases, past: np.ndarray) -> np.ndarray:
    """How far each past curve was from this one in level and in pace, where a typical gap in level is 1."""
    sold = {days: cases.held(past, days) for days in LEVELS | PACES}
    square, total = np.zeros((2, *past.shape), np.float32)
    for days, weight in LEVELS.items():  # where a curve does not go back this far, the gap stays as it was
        square = masked.first_known((sold[days] - cases.earlier(days)) ** 2, square if days else np.nan)
        total += weight * square
    gap = np.sqrt(total)
    gap /= masked.quantile(gap, 0.5) + _LEAST_GAP
    for days, weight in PACES.items():
        apart = np.abs(_root(sold[0] - sold[days]) - _root(cases.in_hand - cases.earlier(days)))
        gap += weight * masked.first_known(apart / (masked.mean(apart) + _LEAST_PACE_GAP), 1.0)
    return np.asarray(gap + LEAST_DISTANCE)


def _calendar_factor(cases: Cases, past: np.ndarray) -> np.ndarray:
    """The factor for being old, or on another kind of day."""
    curves = cases.curves
    near = np.abs(curves.seasons.from_holiday) <= HOLIDAY_DAYS
    factor = 1 + np.abs(cases.origin - curves.day.take(past)).astype(np.float32) / AGEING
    for kind, unlike in ((curves.weekday, OTHER_WEEKDAY), (curves.seasons.long_weekend, OTHER_END_OF_WEEK)):
        factor *= np.where(kind.take(past) != kind[cases.departure], np.float32(unlike), 1)
    other_season = (near.take(past) != near[cases.departure]) & cases.has_last_year
    return np.asarray(factor * np.where(other_season, np.float32(OTHER_SEASON), 1))


def _root(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))


def _order(values: np.ndarray) -> np.ndarray:
    """Flat positions that sort each column of `values`."""
    cases = values.shape[1]
    return np.asarray(np.argsort(np.ascontiguousarray(values.T), axis=1).T * cases + np.arange(cases))


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = _order(np.where(weights > 0, values, np.inf))
    values, weights = values.take(order), weights.take(order)
    centre = weights.cumsum(axis=0) - weights / 2
    cases, last = np.arange(values.shape[1]), np.maximum((weights > 0).sum(axis=0) - 1, 0)
    above = np.minimum((centre < 0.5).sum(axis=0), last)
    below = np.maximum(above - 1, 0)
    share = np.nan_to_num(masked.ratio(0.5 - centre[below, cases], centre[above, cases] - centre[below, cases]))
    return np.asarray(values[below, cases] + share.clip(0, 1) * (values[above, cases] - values[below, cases]))
