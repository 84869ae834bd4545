"""Which departures exist, and which of them still run, as far as could be told at the end of any day.

Live forecasts, replays and backtests all ask `Departures.status`, so they agree.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from paxcast_models.booking.curves import NONE
from paxcast_models.booking.pattern import NEVER, Pattern, pair_key
from paxcast_models.booking.seasons import weekday
from paxcast_models.booking.timeline import Timeline

MISSED_SNAPSHOTS = 3  # a departure that misses this many has left the feed
SILENT_DAYS = 7  # a whole series that is missing for no longer than this is merely late
EMPTIED_FROM = 5  # tickets: fewer can all be returned by chance
FULL_TIMETABLE = 7  # departures: a timetable that lists fewer only amends what the feed shows
RECENT_WEEKS = 3  # show at which leads a weekday's snapshots are taken
RECENT_DEPARTURES = 28  # show whether zero is usual at a lead, as it is where a lone group may cancel


class Status(IntEnum):
    SCHEDULED = 0  # the feed has shown it, or the timetable lists it
    IMPLIED = 1  # a booking log has nothing for it yet, and the series runs on its weekday
    UNKNOWN = 2
    CANCELLED = 3  # by the timetable
    NO_SEATS = 4
    EMPTIED = 5  # its sales fell to zero, and stayed there
    LEFT_FEED = 6
    RENUMBERED = 7


@dataclass(frozen=True)
class Listings:
    """What the timetable says of a departure from a day on. Sorted by departure, then that day."""

    departure: np.ndarray
    known_from: np.ndarray
    cancelled: np.ndarray

    def at(self, departure: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each departure was listed at its `origin`, and whether as cancelled."""
        latest = pair_key(self.departure, self.known_from).searchsorted(pair_key(departure, origin), "right") - 1
        listed = np.append(self.departure.astype(np.int64), NONE)[latest] == departure
        return listed, listed & np.append(self.cancelled, False)[latest]


@dataclass(frozen=True)
class Departures:
    """Sorted by series, then day. Column j of a matrix is j days before departure, and NaN is unknown."""

    series: np.ndarray
    day: np.ndarray
    sales: np.ndarray  # (departures, leads), as reported
    capacity: np.ndarray | None
    first_seen: np.ndarray  # see `first_seen`
    from_log: np.ndarray  # one entry per series
    listings: Listings
    renumbered_on: np.ndarray  # the day from which it was known to run under another number, or NEVER
    inherited: np.ndarray  # it left under the series' earlier number, and is here only as history
    latest_day: int  # with any sales in the whole store: no snapshot is missed after it

    def running(self, departure: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Whether each departure was expected to run. The blank one that ends `Curves` never is."""
        departure, origin = np.broadcast_arrays(departure, origin)
        found = np.asarray((departure != NONE) & (departure < len(self.day)))
        found[found] = self.status(departure[found], origin[found]) <= Status.IMPLIED
        return found

    def status(self, departure: np.ndarray, origin: np.ndarray | int) -> np.ndarray:
        """A `Status` for each departure, from nothing later than its `origin`."""
        departure, origin = np.broadcast_arrays(departure, origin)
        listed, cancelled = self.listings.at(departure, origin)
        fed = np.minimum(np.minimum(origin, self.latest_day), self.day[departure])
        seen, lead = self.first_seen[departure] <= origin, self.day[departure] - fed
        cell = departure, np.minimum(lead, self.sales.shape[1] - 1)

        status = np.where(seen | listed, Status.SCHEDULED, Status.UNKNOWN)
        doubtful = seen & ~(self.sales[cell] > 0)
        status[doubtful] = self._by_feed(departure[doubtful], fed[doubtful])
        series = self.series[departure]
        unbooked = ~seen & ~listed & self.from_log[series] & (self.timetabled_from[series] > origin)
        if unbooked.any():
            implied = self.pattern.implies(series[unbooked], self.day[departure[unbooked]], fed[unbooked])
            status[unbooked] = np.where(implied, Status.IMPLIED, Status.UNKNOWN)

        known = status != Status.UNKNOWN
        status[known & self._has_no_seats(*cell)] = Status.NO_SEATS
        status[known & (self.renumbered_on[departure] <= origin)] = Status.RENUMBERED
        status[cancelled] = Status.CANCELLED
        status[self.inherited[departure]] = Status.UNKNOWN
        return status

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.series, self.day, self.first_seen, self.from_log)

    @cached_property
    def timetabled_from(self) -> np.ndarray:
        """For each series, the day from which a timetable listed all of its departures, or NEVER."""
        scheduled = ~self.listings.cancelled
        departure, first = np.unique(self.listings.departure[scheduled], return_index=True)
        series, known_from = self.series[departure], self.listings.known_from[scheduled][first]
        known_from = known_from[np.lexsort((known_from, series))]
        enough = np.arange(len(series)) - series.searchsorted(series) == FULL_TIMETABLE - 1
        found = np.full(len(self.from_log), NEVER)
        found[series[enough]] = known_from[enough]
        return found

    def _has_no_seats(self, departure: np.ndarray, lead: np.ndarray) -> np.ndarray:
        """Whether the capacity last stated by each lead is 0."""
        found = np.zeros(len(departure), bool)
        if self.capacity is not None:
            (asked,) = np.nonzero(self._ever_without_seats[departure])
            stated = self.capacity[departure[asked]]
            latest = (np.isnan(stated) | (np.arange(stated.shape[1]) < lead[asked, None])).argmin(axis=1)
            found[asked] = (stated[np.arange(len(asked)), latest] == 0) & (latest >= lead[asked])
        return found

    @cached_property
    def _ever_without_seats(self) -> np.ndarray:
        return np.asarray(np.any(self.capacity == 0, axis=1))

    def _by_feed(self, departure: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """The status of departures whose snapshot of the day `origin` is missing, or shows nothing sold."""
        days = self.day[departure, None] - np.arange(self.sales.shape[1])
        sales = np.where(days <= origin[:, None], self.sales[departure], np.nan)
        taken = (~np.isnan(sales)).cumsum(axis=1)  # snapshots from each lead on, so 1 at the latest
        passed = (taken == 0) & (days <= origin[:, None])
        status = np.full(len(departure), Status.SCHEDULED)

        (stale,) = np.nonzero(passed.sum(axis=1) >= MISSED_SNAPSHOTS)
        if len(stale):
            missed = passed[stale] & self._were_due(self.series[departure[stale]], days[stale], origin[stale])
            status[stale[missed.sum(axis=1) >= MISSED_SNAPSHOTS]] = Status.LEFT_FEED

        ends_in_zeros = ((sales == 0) & (taken <= 2)).sum(axis=1) == 2
        (emptied,) = np.nonzero(ends_in_zeros & (sales >= EMPTIED_FROM).any(axis=1))
        if len(emptied):
            series, lead = self.series[departure[emptied]], (taken[emptied] == 1).argmax(axis=1)
            peers = self._finished.latest(series, origin[emptied], RECENT_DEPARTURES, origin[emptied])
            zero_is_usual = ((self.sales[peers, lead] == 0) & (peers != NONE)).any(axis=0)
            status[emptied[~zero_is_usual]] = Status.EMPTIED
        return status

    def _were_due(self, series: np.ndarray, days: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Whether a snapshot was due on each of the `days` (departures, leads).

        One is if the weekday usually has one at that lead, and the series reported that day or has long been silent.
        """
        peers = self._finished_by_weekday.latest(series * 7 + weekday(days[:, 0]), origin, RECENT_WEEKS, origin)
        exists = (peers != NONE)[:, :, None]
        usually_taken = 2 * (exists & ~np.isnan(self.sales[peers])).sum(axis=0) > exists.sum(axis=0)
        is_silent = origin - self._last_report(series, origin) > SILENT_DAYS
        return np.asarray(usually_taken & ((self._last_report(series[:, None], days) == days) | is_silent[:, None]))

    @cached_property
    def _finished(self) -> Timeline:
        return Timeline(self.sales[:, 0] > 0, self.series, self.day)

    @cached_property
    def _finished_by_weekday(self) -> Timeline:
        return Timeline(self.sales[:, 0] > 0, self.series * 7 + weekday(self.day), self.day)

    def _last_report(self, series: np.ndarray, day: np.ndarray) -> np.ndarray:
        """The latest day up to `day` on which any departure of the series had a snapshot."""
        first, reports = self._reports
        return np.asarray(reports[series, np.clip(day - first, 0, reports.shape[1] - 1)])

    @cached_property
    def _reports(self) -> tuple[int, np.ndarray]:
        leads = self.sales.shape[1]
        first = int(self.day.min(initial=self.latest_day)) - leads
        reports = np.full((len(self.from_log), self.day.max(initial=self.latest_day) - first + 1), -NEVER)
        for lead in range(leads):
            taken = ~np.isnan(self.sales[:, lead])
            reports[self.series[taken], self.day[taken] - lead - first] = self.day[taken] - lead
        return first, np.maximum.accumulate(reports, axis=1)


def first_seen(day: np.ndarray, sales: np.ndarray, from_log: np.ndarray) -> np.ndarray:
    """The day of each departure's first snapshot, or NEVER. `from_log` has an entry per departure.

    A booking log shows a departure only from its first booking. The zeros before it were filled in afterwards.
    """
    shown = sales > np.where(from_log, 0, -1).astype(np.float32)[:, None]
    return np.where(shown.any(axis=1), day - (sales.shape[1] - 1 - shown[:, ::-1].argmax(axis=1)), NEVER)
