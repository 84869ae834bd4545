"""The paper's idea applied to what is still to be sold: the median pickup of the most similar past curves."""

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.curves import NONE

RECENT = 84  # candidates: this many of the latest departures,
OLDER_WEEKS = 44  # and this many earlier ones on the same weekday
NEIGHBOURS = 40
OTHER_WEEKDAY = 2.0  # times the distance
AGEING = 120.0  # days that double the distance
RIDGE = 2.0  # the local slope is shrunk to 1 / (1 + RIDGE)

# Days before the last snapshot at which curves are compared, and the share of exp(-days / 10) that each stands for.
_COMPARED = {0: 0.18, 3: 0.28, 8: 0.30, 18: 0.24}
_TILE = 1024  # cases at a time, to stay in the CPU's cache


def similar_pickup(cases: Cases) -> Estimate:
    """Sales in hand, plus the weighted median pickup of the nearest curves, each adjusted for its gap in hand."""
    tiles = [_estimate(cases.where(slice(start, start + _TILE))) for start in range(0, max(len(cases), 1), _TILE)]
    return Estimate(*(np.concatenate(parts, axis=-1) for parts in zip(*tiles, strict=True)))


def _estimate(cases: Cases) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    past = _candidates(cases)
    distance = np.nan_to_num(_distance(cases, past), nan=np.inf)
    nearest = _order(distance)[:NEIGHBOURS]
    past, weights = past.take(nearest), distance.take(nearest) ** -2
    weights = masked.ratio(weights, weights.sum(axis=0))
    held, pickups = (np.where(weights > 0, values, 0) for values in (cases.held(past), cases.pickups(past)))

    centred = held - (weights * held).sum(axis=0)
    slope = (weights * centred * pickups).sum(axis=0) / ((1 + RIDGE) * (weights * centred**2).sum(axis=0) + 1e-3)
    adjusted = pickups + slope.clip(-1, 1) * (cases.in_hand - held)
    return cases.in_hand + _weighted_median(adjusted, weights), past, weights


def _candidates(cases: Cases) -> np.ndarray:
    recent, curves = cases.recent(RECENT), cases.curves
    older = curves.finished_by_weekday.latest(cases.weekly_group, curves.day[recent[-1]] - 1, OLDER_WEEKS, cases.origin)
    return np.vstack([recent, np.where(recent[-1] != NONE, older, NONE)])


def _distance(cases: Cases, past: np.ndarray) -> np.ndarray:
    curves = cases.curves
    square = (cases.held(past) - cases.in_hand) ** 2
    total = np.zeros_like(square)
    for days, weight in _COMPARED.items():
        if days:  # where a curve does not go back this far, the gap is taken to stay as it was
            square = masked.first_known((curves.at(past, cases.lead + days) - cases.earlier(days)) ** 2, square)
        total += weight * square
    gap = np.sqrt(total)
    gap += 0.5 * masked.quantile(gap, 0.5) + 1e-3  # keeps one chance match from taking all the weight
    age = (cases.origin - curves.day.take(past)).astype(np.float32)
    other_weekday = curves.weekly_group.take(past) != cases.weekly_group
    return np.asarray(gap * (1 + other_weekday * np.float32(OTHER_WEEKDAY - 1)) * (1 + age / AGEING))


def _order(values: np.ndarray) -> np.ndarray:
    """Flat positions that sort each column of `values`."""
    return np.asarray(
        np.argsort(np.ascontiguousarray(values.T), axis=1).T * values.shape[1] + np.arange(values.shape[1])
    )


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = _order(np.where(weights > 0, values, np.inf))
    values, weights = values.take(order), weights.take(order)
    centre = weights.cumsum(axis=0) - weights / 2
    cases, last = np.arange(values.shape[1]), np.maximum((weights > 0).sum(axis=0) - 1, 0)
    above = np.minimum((centre < 0.5).sum(axis=0), last)
    below = np.maximum(above - 1, 0)
    share = np.nan_to_num(masked.ratio(0.5 - centre[below, cases], centre[above, cases] - centre[below, cases]))
    return np.asarray(values[below, cases] + share.clip(0, 1) * (values[above, cases] - values[below, cases]))
