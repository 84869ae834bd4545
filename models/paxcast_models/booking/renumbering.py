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
    known_from: list[int]  # for each of those
    stated: bool  # by the timetable; otherwise that may go on listing the old number


def find_renumberings(
    members: Sequence[Series], rows: Sequence[np.ndarray], day: np.ndarray, sales: np.ndarray, first_seen: np.ndarray
) -> Iterator[Renumbering]:
    """The series of services that appear with the very sales that another of their market loses on the same night.

    `rows` has each member's positions in the arrays, in order of day. Sales that come back were never lost.
    """
    feed = _Feed(rows, day, sales, first_seen)
    alike: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    starting = defaultdict(list)
    for position, member in enumerate(members):
        if len(rows[position]):
            alike[_product(member)][member.service] = position
            starting[int(first_seen[rows[position]].min()), member.market, member.service].append(position)

    earlier: dict[tuple[str, str], str] = {}  # a thin class may show later than the rest of its service, and follows it
    for (night, market, service), arrivals in sorted(starting.items()):
        candidates: dict[str, dict[int, int]] = defaultdict(dict)
        for new in arrivals:
            for number, old in alike[_product(members[new])].items():
                if first_seen[rows[old]].min() < night:
                    candidates[number][new] = old
        gaps = {number: feed.gap(arrivals, olds, night) for number, olds in candidates.items()}
        if gaps and min(gaps.values()) < SAME_SALES:
            earlier[market, service] = min(gaps, key=gaps.__getitem__)
        if (market, service) in earlier:
            for new, old in candidates[earlier[market, service]].items():
                if len(moved := feed.taken_over(old, new)):
                    yield Renumbering(old, new, day[moved].tolist(), first_seen[moved].tolist(), stated=False)


def _product(member: Series) -> tuple[str, ...]:
    return member.market, member.route, member.cabin, member.fare_class


class _Feed:
    """When each departure was first shown, and when it last had sales."""

    def __init__(self, rows: Sequence[np.ndarray], day: np.ndarray, sales: np.ndarray, first_seen: np.ndarray) -> None:
        self._rows, self._day, self._sales, self._first_seen = rows, day, sales, first_seen
        lead = (sales > 0).argmax(axis=1)
        self._last_sold = np.nan_to_num(sales[np.arange(len(day)), lead])
        self._sold_until = np.where(self._last_sold > 0, day - lead, -NEVER)

    def gap(self, arrivals: list[int], olds: dict[int, int], night: int) -> float:
        """How far the sales that series arrive with on a `night` are from those that their `olds` lose, as a share."""
        apart = total = 0.0
        for new in arrivals:
            shown = self._rows[new][self._first_seen[self._rows[new]] == night]
            arrived, lost = self._sales[shown, self._day[shown] - night], np.zeros(len(shown))
            if new in olds:
                theirs, ours = self._same_days(olds[new], shown)
                lost[ours] = self._last_sold[theirs] * (self._sold_until[theirs] < night)
            apart, total = apart + np.abs(arrived - lost).sum(), total + arrived.sum()
        return apart / total if total >= EMPTIED_FROM else np.inf

    def taken_over(self, old: int, new: int) -> np.ndarray:
        """The departures of `new` for whose day `old` has had no sales since they were first shown."""
        shown = self._rows[new]
        theirs, ours = self._same_days(old, shown)
        return np.delete(shown, ours[self._sold_until[theirs] >= self._first_seen[shown[ours]]])

    def _same_days(self, old: int, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The departures of `old` on the days of `shown`, and the positions of those days among `shown`."""
        rows = self._rows[old]
        _, theirs, ours = np.intersect1d(self._day[rows], self._day[shown], assume_unique=True, return_indices=True)
        return rows[theirs], ours
