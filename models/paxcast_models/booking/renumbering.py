"""Noticing, with no timetable to say so, that a service has changed its number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paxcast_models.booking.curves import Series
from paxcast_models.booking.departures import EMPTIED_FROM
from paxcast_models.booking.pattern import NEVER

SAME_SALES = 0.3  # sales that were carried over differ by less than this share, with what was sold meanwhile


@dataclass(frozen=True)
class Renumbering:
    old: int  # positions among the members
    new: int
    days: list[int]  # of the departures that changed their number, in order
    known_from: int


def find_renumberings(
    members: Sequence[Series], rows: Sequence[np.ndarray], day: np.ndarray, sales: np.ndarray, first_seen: np.ndarray
) -> Iterator[Renumbering]:
    """Series that appear with the very sales that another of their route and class loses on the same night.

    `rows` has each member's positions in the arrays, in order of day. Sales that come back were never lost.
    """
    appeared = [int(first_seen[own].min(initial=NEVER)) for own in rows]
    alike = defaultdict(list)
    for position, member in enumerate(members):
        alike[member.market, member.route, member.cabin, member.fare_class].append(position)

    def gap(old: int, arrivals: np.ndarray, night: int) -> float:
        """How far the sales that left `old` are from those that arrived, as a share of the latter."""
        _, ours, theirs = np.intersect1d(day[arrivals], day[rows[old]], assume_unique=True, return_indices=True)
        curves, is_later = sales[rows[old][theirs]], day[arrivals[ours], None] - np.arange(sales.shape[1]) >= night
        before = curves[np.arange(len(curves)), (is_later | np.isnan(curves)).argmin(axis=1)]
        left, arrived = np.zeros(len(arrivals)), sales[arrivals, day[arrivals] - night]
        left[ours] = np.where((is_later & (curves > 0)).any(axis=1), 0, np.nan_to_num(before))
        return float(np.abs(arrived - left).sum() / arrived.sum())

    for group in alike.values():
        for new in group:
            night, older = appeared[new], [old for old in group if appeared[old] < appeared[new]]
            arrivals = rows[new][first_seen[rows[new]] == night]
            if older and night != NEVER and sales[arrivals, day[arrivals] - night].sum() >= EMPTIED_FROM:
                smallest, old = min((gap(old, arrivals, night), old) for old in older)
                if smallest < SAME_SALES:
                    yield Renumbering(old, new, day[arrivals].tolist(), night)
