"""What the other series of a market say about a departure."""

import numpy as np

from paxcast_models.booking.cases import Cases
from paxcast_models.booking.legs import groups
from paxcast_models.booking.masked import first_known, grown, log_ratio, mean, ratio

SHARE_DEPARTURES = 14


def in_market(cases: Cases, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The mean of each value over the market's other departures of the same day."""
    group = _same_day(cases, [member.market for member in cases.curves.members])
    return {f"market_{name}": _mean_of_others(value, group) for name, value in values.items()}


def share_of_route(cases: Cases, pickup: np.ndarray) -> np.ndarray:
    """The series' recent pickup, scaled by how that expected of its route's other series compares with theirs then."""
    curves, past = cases.curves, cases.recent(SHARE_DEPARTURES)
    routes = [f"{member.market} {member.route}" for member in curves.members]
    expected = _mean_of_others(cases.restored(pickup), _same_day(cases, routes))

    departures = np.flatnonzero(curves.learnable & np.isin(curves.day, curves.day[past]))
    group = groups(_numbered(routes)[curves.series[departures]], curves.day[departures])
    theirs, others = np.full(past.shape, np.nan), np.full(len(curves.day), np.nan)
    for lead in np.unique(cases.lead):
        others[departures] = _mean_of_others(curves.finals[departures] - curves.at(departures, lead), group)
        theirs[:, cases.lead == lead] = others[past[:, cases.lead == lead]]
    scaled = grown(
        mean(cases.pickups(past) + 0 * theirs), log_ratio(cases.in_units(expected), cases.in_units(mean(theirs)))
    )
    return np.where((pickup > 0) & (cases.source == cases.series), scaled, np.nan)


def _same_day(cases: Cases, labels: list[str]) -> np.ndarray:
    return groups(_numbered(labels)[cases.series], cases.day, cases.origin)


def _numbered(labels: list[str]) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _mean_of_others(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    total, known = first_known(values, 0.0), ~np.isnan(values)
    return ratio(np.bincount(group, total)[group] - total, np.bincount(group, known)[group] - known)
