"""The weekdays on which a series runs, for telling which departures exist though no feed has shown them yet."""

from dataclasses import dataclass

import numpy as np

from paxcast_models.booking.seasons import weekday

NEVER = 10**6  # a day number after every real one
WEEKS = 8  # a series runs on a weekday if it did so in half of these, and at least twice
MISSED_DEPARTURES = 5  # a series has ended once this many in a row are missing that would usually have shown by now
SHORT_NOTICE = 0.1  # the share of departures that may be extras, which show later than the rest


@dataclass(frozen=True)
class Weekly:
    """One entry per question. A series is expected on its `weekdays` from the day after `after` to `until`."""

    weekdays: np.ndarray  # (questions, 7), from Monday
    after: np.ndarray  # up to this day, a departure would have shown by now if it ran
    until: np.ndarray  # NEVER unless the series has ended
    on_sale: np.ndarray  # the last departure day that is likely to be on sale


class Pattern:
    """Nothing first seen after the origin of a question is read."""

    def __init__(self, series: np.ndarray, day: np.ndarray, first_seen: np.ndarray, from_log: np.ndarray) -> None:
        """`first_seen` is the day on which the feed first showed each departure. `from_log` has an entry per series."""
        self._from_log, self._start = from_log, int(day.min(initial=NEVER)) - 1
        self._first_seen = np.full((len(from_log), day.max(initial=self._start) - self._start + 2), NEVER, np.int32)
        self._first_seen[series, day - self._start] = first_seen
        self._feed_start = self._first_seen.min(axis=1)
        order = np.lexsort((first_seen, series))
        self._keys = np.append(-NEVER, pair_key(series, first_seen)[order])
        self._furthest = np.append(-NEVER, np.maximum.accumulate(pair_key(series, day)[order]))
        self._earliest = np.append(-NEVER, np.maximum.accumulate(pair_key(series, -day)[order]))

    def at(self, series: np.ndarray, origin: np.ndarray, listed_until: np.ndarray | int = -NEVER) -> Weekly:
        """Each series' pattern as it was known at its `origin`. A timetable has the say up to `listed_until`."""
        latest = self._keys.searchsorted(pair_key(series, origin), "right") - 1
        furthest, earliest = self._furthest[latest] - pair_key(series, 0), pair_key(series, 0) - self._earliest[latest]
        shortest, short, longest = self._leads_when_first_seen(series, origin, unknown=(furthest - origin).clip(0))
        # A log says nothing of a departure until it is booked, however late that is.
        shown_until = np.minimum(origin + np.where(self._from_log[series], shortest, short), furthest)
        after = np.maximum(shown_until, listed_until)

        # The weeks up to `after`, with Monday first in each.
        last_of_each = after[:, None] - (weekday(after)[:, None] - np.arange(7)) % 7
        days = last_of_each[:, :, None] - 7 * np.arange(WEEKS)
        ran = (self._seen_on(series[:, None, None], days) <= origin[:, None, None]).sum(axis=2)
        weekdays = (ran >= 2) & (2 * ran >= (days >= earliest[:, None, None]).sum(axis=2))
        missed = (np.maximum(origin + short, after) - furthest) * weekdays.mean(axis=1)
        return Weekly(weekdays, after, np.where(missed >= MISSED_DEPARTURES, furthest, NEVER), origin + longest)

    def implies(self, series: np.ndarray, day: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Whether each departure is expected to run and to be on sale, if nothing has been seen of it by `origin`."""
        _, first, each = np.unique(pair_key(series, origin), return_index=True, return_inverse=True)
        found = self.at(series[first], origin[first])
        in_range = (day > found.after[each]) & (day <= np.minimum(found.until, found.on_sale)[each])
        return np.asarray(in_range & found.weekdays[each, weekday(day)])

    def _leads_when_first_seen(
        self, series: np.ndarray, origin: np.ndarray, unknown: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The shortest, the shortest but for extras, and the longest, over the departures of the last WEEKS."""
        days = origin[:, None] - np.arange(7 * WEEKS)
        seen = self._seen_on(series[:, None], days)
        leads, in_full = days - seen, (seen <= days) & (seen > self._feed_start[series, None])
        ranked, count = np.sort(np.where(in_full, leads, NEVER), axis=1), in_full.sum(axis=1)

        def quantile(share: float) -> np.ndarray:
            return np.where(count > 0, ranked[np.arange(len(series)), (share * count).astype(int)], unknown)

        return quantile(0), quantile(SHORT_NOTICE), leads.max(axis=1)

    def _seen_on(self, series: np.ndarray, day: np.ndarray) -> np.ndarray:
        return np.asarray(self._first_seen[series, np.clip(day - self._start, 0, self._first_seen.shape[1] - 1)])


def pair_key(group: np.ndarray, day: np.ndarray | int) -> np.ndarray:
    """One number for each pair, which sorts by group and then by day."""
    return np.asarray((group.astype(np.int64) << 32) + day)
