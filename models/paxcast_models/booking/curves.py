"""The booking curves of several series, laid out so that thousands of forecasts can read them at once."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paxcast_models.booking.glitches import find_glitches
from paxcast_models.booking.legs import Legs, closed_days, groups, load_factors
from paxcast_models.booking.masked import first_known, ratio
from paxcast_models.booking.seasons import Seasons, weekday
from paxcast_models.booking.timeline import HISTORY as HISTORY
from paxcast_models.booking.timeline import NONE as NONE
from paxcast_models.booking.timeline import Timeline
from paxcast_models.calendar import Calendar

Scheduled = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Whether each of some departures was expected to run, as of each of as many origins."""


@dataclass(frozen=True)
class Series:
    """What forecasting needs to know about a series."""

    id: int
    market: str  # series of one market inform each other, and sponsor its new ones
    route: str = ""  # with the cabin, decides which sponsor is the closest
    cabin: str = ""
    sponsor: int | None = None  # the id of the series whose history it uses while its own is thin
    sponsor_only: bool = False  # it sponsors a series of another market, and is not forecast here
    fare_class: str = ""
    inventory: str = ""  # series with the same one, which must be of one market, share seats; "" has seats of its own
    service: str = ""  # a market's series with the same one change number together, and go wrong in a feed together


class Curves:
    """Departures sorted by series, then day. Every array ends with a blank departure, which NONE points at.

    Gaps between snapshots are bridged by straight lines. A bridged value depends on the snapshot after it, so the
    curve of a departure that is still on sale must be read through `known`.
    """

    def __init__(
        self,
        members: Sequence[Series],
        series: np.ndarray,
        day: np.ndarray,
        sales: np.ndarray,
        capacity: np.ndarray | None = None,
        calendar: Calendar = Calendar(),  # noqa: B008 (frozen)
        *,
        fare: np.ndarray | None = None,
        revenue: np.ndarray | None = None,
        closed: np.ndarray | None = None,
        stops: np.ndarray | None = None,
        frat5: np.ndarray | None = None,
        scheduled: Scheduled | None = None,
    ) -> None:
        """`series` (departures,) indexes `members`.

        `sales`, `capacity`, `fare`, cumulative `revenue` and `closed` are (departures, leads), and `frat5` is
        (departures,), all NaN where unknown. `stops` (departures, 2) are the positions of the series' two stops among
        the service's. Without `scheduled`, a departure is expected to run from its first snapshot on.
        """
        self.members = members
        self.series = np.append(series.astype(np.int64), NONE)
        self.ids = np.array([member.id for member in members], np.int64)
        self.day = np.append(day.astype(np.int64), day[-1] if len(day) else 0)
        self.weekday = weekday(self.day)
        self.seasons = Seasons.of(calendar, self.day)
        self.sales = _by_lead(sales, sales.shape[1])
        self.leads = len(self.sales) - 1
        self.reported_finals = self.sales[0].copy()  # glitches included
        self.glitched = np.zeros(self.sales.shape, bool)
        self.glitched[:, :-1] = find_glitches(_services(members), self.series[:-1], self.day[:-1], self.sales[:, :-1])
        self._set_aside = np.nonzero(self.glitched), self.sales[self.glitched]
        self.sales[self.glitched] = np.nan
        self.snapshot_before, self._snapshot_after = _bridge(self.sales)
        self.capacity = None if capacity is None else _carry_forward(_by_lead(capacity, self.leads))
        self.finals = self.sales[0]
        self.fare = None if fare is None else _carry_forward(_by_lead(fare, self.leads))
        self.stops = np.tile([0, 1], (len(self.day), 1)) if stops is None else np.vstack([stops, [0, 1]])
        self.frat5 = np.full(len(self.day), np.nan) if frat5 is None else np.append(frat5.astype(float), np.nan)
        self.scheduled = scheduled
        self._stated_closed = None if closed is None else _by_lead(closed, self.leads)
        self.in_money: Curves | None = None
        if revenue is not None:
            self.in_money = self._measured_in(_by_lead(revenue, self.leads, np.float64))  # keeps the cents

    def _measured_in(self, revenue: np.ndarray) -> "Curves":
        """The same departures with revenue in the place of sales, so that every method can forecast it."""
        money = copy(self)
        money.capacity, money.reported_finals = None, revenue[0].copy()
        revenue[self.glitched] = np.nan
        money.snapshot_before, money._snapshot_after = _bridge(revenue)
        money.sales, money.finals = revenue, revenue[0]
        return money

    def at(self, departures: np.ndarray, lead: np.ndarray | int) -> np.ndarray:
        """Sales of departures that have left, or at leads no later than their last snapshot. Arguments broadcast."""
        return self.sales.take(self._cell(departures, lead))

    def known(self, departures: np.ndarray, lead: np.ndarray | int, origin: np.ndarray) -> np.ndarray:
        """Sales as far as they were known at `origin`."""
        cell = self._cell(departures, lead)
        return np.where(
            self.day.take(departures) - self._snapshot_after.take(cell) <= origin, self.sales.take(cell), np.nan
        )

    def last_snapshot(self, departures: np.ndarray, origin: np.ndarray | int) -> np.ndarray:
        """The lead of each departure's latest sound snapshot at `origin`; `leads` if it has none."""
        return self.snapshot_before.take(self._cell(departures, np.maximum(self.day[departures] - origin, 0)))

    def snapshots(self, departure: int) -> dict[int, float]:
        """One departure's sound snapshots, by lead."""
        leads = np.flatnonzero(self.snapshot_before[:-1, departure] == np.arange(self.leads))
        return dict(zip(leads.tolist(), self.sales[leads, departure].tolist(), strict=True))

    def glitches(self, departure: int) -> dict[int, float]:
        """The rest of its snapshots."""
        (leads, departures), sales = self._set_aside
        return dict(zip(leads[departures == departure].tolist(), sales[departures == departure].tolist(), strict=True))

    def seats(self, departures: np.ndarray, lead: np.ndarray | int) -> np.ndarray:
        """The capacity last stated by that lead."""
        return self._stated(self.capacity, departures, lead)

    def fare_at(self, departures: np.ndarray, lead: np.ndarray | int) -> np.ndarray:
        """The fare last stated by that lead."""
        return self._stated(self.fare, departures, lead)

    @cached_property
    def inventory(self) -> np.ndarray:
        """For each departure, a number that all series which sell the same seats have."""
        names = [member.inventory or f"\t{n}" for n, member in enumerate(self.members)]
        return np.asarray(np.unique([*names, ""], return_inverse=True)[1][self.series])

    @cached_property
    def legs(self) -> Legs:
        return Legs.of(groups(self.inventory, self.day), self.stops)

    @cached_property
    def final_load_factor(self) -> np.ndarray:
        """Seats sold over seats, on each departure's busiest leg."""
        if self.capacity is None:
            return np.full(len(self.day), np.nan, np.float32)
        return np.asarray(load_factors(self.legs, self.sales[:1], self.capacity[:1])[0])

    @cached_property
    def closed(self) -> np.ndarray:
        """The days (leads, departures) on which it could not always be bought: as stated, or for a full leg."""
        if self.capacity is None:
            return (
                np.zeros(self.sales.shape, bool) if self._stated_closed is None else np.asarray(self._stated_closed > 0)
            )
        last_seen = np.take_along_axis(self.sales, self.snapshot_before, axis=0)  # a bridged value knows the future
        return closed_days(load_factors(self.legs, last_seen, self.capacity), self._stated_closed)

    @cached_property
    def last_closed(self) -> np.ndarray:
        """The shortest lead at which each departure was closed; infinite if it never was."""
        return np.where(self.closed.any(axis=0), self.closed.argmax(axis=0), np.inf)

    @cached_property
    def fall(self) -> np.ndarray:
        """The share of its highest sales that each departure had lost in the end."""
        return first_known(1 - ratio(self.finals, np.fmax.reduce(self.sales)), 0 * self.finals)

    def departed_on(self, series: np.ndarray, day: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Each series' departure of that very day, if a forecast made at `origin` may learn from it."""
        found = self.listed_on(series, day)
        return np.where((day <= origin) & (day > origin - HISTORY) & self.learnable[found], found, NONE)

    @cached_property
    def learnable(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.finals) & ~self.seasons.excluded)

    @cached_property
    def weekly_group(self) -> np.ndarray:
        return np.asarray(self.series * 7 + self.weekday)

    @cached_property
    def finished(self) -> Timeline:
        """Departures with a final, by series."""
        return Timeline(self.learnable, self.series, self.day)

    @cached_property
    def finished_by_weekday(self) -> Timeline:
        return Timeline(self.learnable, self.weekly_group, self.day)

    @cached_property
    def listed(self) -> Timeline:
        """Departures with a snapshot, whether they have left or not, by series."""
        return Timeline(self._observed, self.series, self.day)

    @cached_property
    def listed_by_weekday(self) -> Timeline:
        return Timeline(self._observed, self.weekly_group, self.day)

    @cached_property
    def _observed(self) -> np.ndarray:
        return np.asarray((self.snapshot_before[0] < self.leads) & ~self.seasons.excluded)

    def listed_on(self, series: np.ndarray, day: np.ndarray) -> np.ndarray:
        """Each series' departure of that very day, whether it has left or not."""
        first, table = self._by_day
        return np.asarray(table[series, np.clip(day - first, 0, table.shape[1] - 1)])

    @cached_property
    def _by_day(self) -> tuple[int, np.ndarray]:
        first = int(self.day.min()) - 1
        table = np.full((len(self.members), self.day.max() - first + 2), NONE)
        table[self.series[:-1], self.day[:-1] - first] = np.arange(len(self.day) - 1)
        return first, table

    def _stated(self, values: np.ndarray | None, departures: np.ndarray, lead: np.ndarray | int) -> np.ndarray:
        cell = self._cell(departures, lead)
        return np.full(cell.shape, np.nan, np.float32) if values is None else values.take(cell)

    def _cell(self, departures: np.ndarray, lead: np.ndarray | int) -> np.ndarray:
        # NONE lands on the blank departure of the row before, and any lead that is too long on the blank last row.
        return np.asarray(np.minimum(lead, self.leads).astype(np.int64) * len(self.day) + departures)


def _services(members: Sequence[Series]) -> np.ndarray:
    """For each series, a number that it shares with those of its service or, if it has none, of its seats."""
    names = [f"{one.market}\n{one.service or one.inventory or one.id}" for one in members]
    return np.unique(names, return_inverse=True)[1]


def _by_lead(values: np.ndarray, leads: int, dtype: type = np.float32) -> np.ndarray:
    """Transpose to (leads, departures), with a blank lead and a blank departure added."""
    result: np.ndarray = np.full((leads + 1, len(values) + 1), np.nan, dtype)
    result[: values.shape[1], :-1] = values.T
    return result


def _carry_forward(values: np.ndarray) -> np.ndarray:
    for lead in range(len(values) - 2, -1, -1):
        np.copyto(values[lead], values[lead + 1], where=np.isnan(values[lead]))
    return values


def _bridge(sales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fill the gaps of `sales` in place. Give, for each cell, the lead of the nearest snapshot before and after it."""
    blank, seen = len(sales) - 1, ~np.isnan(sales)
    before, after = np.full(sales.shape, blank, np.int16), np.full(sales.shape, -1, np.int16)
    for lead in range(blank - 1, -1, -1):
        before[lead] = np.where(seen[lead], np.int16(lead), before[lead + 1])
    for lead in range(blank):
        after[lead] = np.where(seen[lead], np.int16(lead), after[lead - 1])
        gaps = np.flatnonzero(~seen[lead] & (after[lead] >= 0) & (before[lead] < blank))
        if len(gaps):
            early, late = before[lead, gaps], after[lead, gaps]
            sales[lead, gaps] = sales[late, gaps] + (sales[early, gaps] - sales[late, gaps]) * (lead - late) / (
                early - late
            )
    return before, after
