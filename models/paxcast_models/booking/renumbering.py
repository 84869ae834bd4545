"""Noticing, with no timetable to say so, that a service has changed its number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paxcast_models.booking.curves import Series
from paxcast_models.booking.departures import EMPTIED_FROM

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
    alike = defaultdict(list)
    for position, member in enumerate(members):
        alike[member.market, member.route, member.cabin, member.fare_class].append(position)
    lead = (sales > 0).argmax(axis=1)
    last_sold, sold_until = np.nan_to_num(sales[np.arange(len(day)), lead]), day - lead

    for group in (group for group in alike.values() if len(group) > 1):
        theirs = np.concatenate([rows[position] for position in group])
        owner = np.repeat(group, [len(rows[position]) for position in group])
        for new in (position for position in group if len(rows[position])):
            night = int(first_seen[rows[new]].min())
            arrivals = rows[new][first_seen[rows[new]] == night]
            arrived = sales[arrivals, day[arrivals] - night]
            (lost,) = np.nonzero((sold_until[theirs] < night) & (day[theirs] >= night))
            lost = lost[np.isin(day[theirs[lost]], day[arrivals])]
            if len(lost) and arrived.sum() >= EMPTIED_FROM:
                olds, row = np.unique(owner[lost], return_inverse=True)
                left = np.zeros((len(olds), len(arrivals)))
                left[row, day[arrivals].searchsorted(day[theirs[lost]])] = last_sold[theirs[lost]]
                gaps = np.abs(left - arrived).sum(axis=1) / arrived.sum()
                if gaps.min() < SAME_SALES:
                    yield Renumbering(int(olds[gaps.argmin()]), new, day[arrivals].tolist(), night)
