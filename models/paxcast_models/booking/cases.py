"""The questions put to a forecasting method: this departure, as it was known at the end of that day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.curves import NONE, Curves
from paxcast_models.booking.legs import Legs, groups
from paxcast_models.booking.seasons import weekday
from paxcast_models.booking.sponsors import THIN, choose_sponsor, relative_size

_BATCH = 4096


@dataclass(frozen=True)
class Estimate:
    """A method's answer to each case, and the past departures (n, cases) that it rests on. Weights add up to one."""

    final: np.ndarray
    used: np.ndarray
    weights: np.ndarray

    @classmethod
    def evenly(cls, final: np.ndarray, used: np.ndarray) -> "Estimate":
        return cls(final, used, masked.ratio(used != NONE, (used != NONE).sum(axis=0)))


@dataclass(frozen=True)
class Cases:
    """One entry per forecast. Live forecasts, training examples and backtests are all just cases.

    A thin series is forecast from its sponsor's history. Methods never notice: they see its sales divided by `size`.
    """

    curves: Curves
    departure: np.ndarray
    origin: np.ndarray
    unit: np.ndarray | None = None  # of curves in money: a usual fare, so that methods see figures as large as tickets

    @classmethod
    def open_at(cls, curves: Curves, origin: int) -> "Cases":
        """Every departure that is on sale at `origin`."""
        departures = np.flatnonzero(curves.day > origin)
        return cls._on_sale(curves, departures, np.full(len(departures), origin))

    @classmethod
    def before(cls, curves: Curves, departures: np.ndarray, horizons: np.ndarray) -> "Cases":
        """Each of `departures`, at each of `horizons` days before it left."""
        each = departures.repeat(len(horizons))
        return cls._on_sale(curves, each, curves.day[each] - np.tile(horizons, len(departures)))

    @classmethod
    def _on_sale(cls, curves: Curves, departures: np.ndarray, origins: np.ndarray) -> "Cases":
        unasked = np.array([member.sponsor_only for member in curves.members], bool)[curves.series[departures]]
        cases = cls(curves, departures, origins)
        return cases.where(~unasked & (curves.scheduled(departures, origins) if curves.scheduled else cases.observed))

    def where(self, chosen: np.ndarray | slice) -> "Cases":
        unit = None if self.unit is None else self.unit[chosen]
        return Cases(self.curves, self.departure[chosen], self.origin[chosen], unit)

    def batches(self) -> list["Cases"]:
        """At least one batch, each small enough to work on in a moment. Cases of the same day stay together."""
        order = np.argsort(self.day, kind="stable")
        cuts = np.unique(self.day[order].searchsorted(self.day[order][_BATCH::_BATCH]))
        return [self.where(part) for part in np.split(order, cuts[cuts > 0])]

    def __len__(self) -> int:
        return len(self.departure)

    @cached_property
    def day(self) -> np.ndarray:
        return np.asarray(self.curves.day[self.departure])

    @cached_property
    def series(self) -> np.ndarray:
        return np.asarray(self.curves.series[self.departure])

    @cached_property
    def observed(self) -> np.ndarray:
        """Whether it has a sound snapshot yet. One that has none is taken to have sold nothing."""
        return np.asarray(self.curves.last_snapshot(self.departure, self.origin) < self.curves.leads)

    @cached_property
    def lead(self) -> np.ndarray:
        """Days from the last sound snapshot to departure: more than from the origin if that snapshot is stale."""
        return np.where(self.observed, self.curves.last_snapshot(self.departure, self.origin), self.day - self.origin)

    @cached_property
    def in_hand(self) -> np.ndarray:
        return self.earlier(0)

    def earlier(self, days: np.ndarray | int) -> np.ndarray:
        """Sales so many days before the last snapshot."""
        sold = np.where(self.observed, self.curves.at(self.departure, self.lead + days), 0)
        return self.in_units(sold / self.size)

    @cached_property
    def sold(self) -> np.ndarray:
        """Sales in hand as the curves have them, divided by neither `size` nor `unit`."""
        return np.where(self.observed, self.curves.at(self.departure, self.lead), 0)

    def in_units(self, values: np.ndarray, chosen: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        """Figures (..., cases) from the curves, of all cases or the `chosen`, as methods see them."""
        return values if self.unit is None else np.asarray(values / self.unit[chosen], np.float32)

    def restored(self, values: np.ndarray) -> np.ndarray:
        """Figures (..., cases) from a method, in the case's own tickets or money."""
        return np.asarray(values * (self.size if self.unit is None else self.size * self.unit))

    @cached_property
    def legs(self) -> Legs:
        """The seats that the cases share. Each origin has legs of its own."""
        train = groups(self.curves.inventory[self.departure], self.day, self.origin)
        return Legs.of(train, self.curves.stops[self.departure])

    def held(self, past: np.ndarray, days: np.ndarray | int = 0) -> np.ndarray:
        """What `past` departures (n, cases) had sold at the same lead, or so many days before it."""
        return self.in_units(self.curves.at(past, self.lead + days))

    def finals(self, past: np.ndarray) -> np.ndarray:
        """What `past` departures (n, cases) sold in the end."""
        return self.in_units(self.curves.finals.take(past))

    def pickups(self, past: np.ndarray) -> np.ndarray:
        """What past departures sold from the same lead on."""
        return np.asarray(self.finals(past) - self.held(past))

    def recent(self, n: int) -> np.ndarray:
        """The n latest departures with a final (n, cases), newest first."""
        return self.curves.finished.latest(self.source, self.origin, n, self.origin)

    def same_weekday(self, n: int) -> np.ndarray:
        """The same for the case's weekday, or for any if the series has never run on it."""
        past = self.curves.finished_by_weekday.latest(self.weekly_group, self.origin, n, self.origin)
        return past if (past[0] != NONE).all() else np.where(past[0] != NONE, past, self.recent(n))

    @cached_property
    def counterpart_week(self) -> np.ndarray:
        """The departures (7, cases) around the day that corresponds to this one last year, which is in the middle."""
        days = self.curves.seasons.counterpart[self.departure] + np.arange(-3, 4)[:, None]
        return self.curves.departed_on(self.source, days, self.origin)

    @cached_property
    def has_last_year(self) -> np.ndarray:
        """Whether any of those ran. Holidays count only then: without an example, their effect is a guess."""
        return np.asarray((self.counterpart_week != NONE).any(axis=0))

    @cached_property
    def weekly_group(self) -> np.ndarray:
        return np.asarray(self.source * 7 + weekday(self.day))

    @cached_property
    def own_history(self) -> np.ndarray:
        """How many departures the case's own series has to learn from."""
        return self.curves.finished.count(self.series, self.origin)

    @cached_property
    def source(self) -> np.ndarray:
        """The series whose history is used."""
        source, thin = self.series.copy(), self.own_history < THIN
        for series in np.unique(self.series[thin]):
            cases = np.flatnonzero(thin & (self.series == series))
            source[cases] = choose_sponsor(self.curves, series, self.origin[cases])
        return source

    @property
    def size(self) -> np.ndarray:
        """A thin series' sales over its sponsor's; otherwise 1."""
        return np.asarray(self._size_and_error[0])

    @property
    def size_error(self) -> np.ndarray:
        """How far `size` is likely to be off, as a share of it."""
        return np.asarray(self._size_and_error[1])

    @cached_property
    def _size_and_error(self) -> np.ndarray:
        found, thin = np.tile(np.array([[1], [0]], np.float32), len(self)), self.source != self.series
        if thin.any():
            found[:, thin] = relative_size(self.curves, self.departure[thin], self.origin[thin], self.source[thin])
        return found
