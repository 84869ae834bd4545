"""Alerts on departures. Each is held against its series' earlier departures, as they stood at the same lead."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from paxcast_models.alerts.table import FRESH, HISTORY, MIN_SEATS, SCHEMA, WEEKS, alerts_where
from paxcast_models.booking import masked
from paxcast_models.booking.capacity import Seats
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import NONE, Curves
from paxcast_models.booking.departures import Status
from paxcast_models.booking.legs import groups

# The thresholds were chosen on the first 70% of the dates of the public sets.
MIN_WEEKS = 4  # with fewer departures of the same weekday, nothing is usual yet
MIN_SHARE = 0.15  # of the usual final: less at stake is not worth a look
PACE_RATIO = 1.4  # between sales in hand and the weekday's median
PACE_SPREADS, PACE_QUANTILE = 2.5, 0.8  # times the deviation that this share of earlier departures stay within
JUMP_SPREADS, JUMP_QUANTILE = 4.0, 0.9
POISSON_SPREAD = 0.7  # about what chance alone gives that deviation, in square roots
EARLY = 3  # days before departure, by which a sell-out costs sales
LIKELY = 0.7  # the share of the weekday's departures that would have filled the seats left

STOPPED = {
    "cancelled": Status.CANCELLED,
    "no_seats": Status.NO_SEATS,
    "emptied": Status.EMPTIED,
    "left_feed": Status.LEFT_FEED,
    "renumbered": Status.RENUMBERED,
}


def departure_alerts(curves: Curves, origin: int) -> pl.DataFrame:
    """The most pressing alert of each departure that is on sale at `origin`, if it has one."""
    on_sale = _OnSale(Cases.open_at(curves, origin))
    if not len(on_sale.cases):
        return SCHEMA.to_frame()
    found = pl.concat([_oversold(on_sale), _leaps(on_sale), _jumps(on_sale), _sell_outs(on_sale), *_paces(on_sale)])
    return found.unique(["series_id", "day"], keep="first", maintain_order=True)


def stopped_alerts(curves: Curves, origin: int, status: np.ndarray) -> pl.DataFrame:
    """The departures after `origin` that have left the totals. At stake is what they usually sell, or had sold."""
    departures = np.flatnonzero((curves.day[:-1] > origin) & np.isin(status, list(STOPPED.values())))
    stopped = _OnSale(Cases(curves, departures, np.full(len(departures), origin)))
    cases = stopped.cases
    most_sold = np.fmax.reduce(stopped.sales(departures, np.arange(curves.leads)[:, None]), initial=0)
    columns = curves.ids[cases.series], cases.day, cases.lead, most_sold, stopped.usual_final
    seats = np.fmax(most_sold, stopped.usual_final)
    return pl.concat(alerts_where(cause, status[departures] == one, *columns, seats) for cause, one in STOPPED.items())


@dataclass(frozen=True)
class _OnSale:
    """n departures, each at its latest sound snapshot."""

    cases: Cases

    @cached_property
    def seats(self) -> Seats:
        return Seats.of(self.cases)

    @cached_property
    def earlier(self) -> np.ndarray:
        """The departures 1, 2, ... days before each (HISTORY, n), whether they have left or not."""
        return self.departures_until(self.cases.day - 1)

    @cached_property
    def usual_final(self) -> np.ndarray:
        return masked.quantile(self.sales(self.departures_until(self.cases.origin), 0), 0.5)

    def departures_until(self, day: np.ndarray) -> np.ndarray:
        """Each series' departure on `day` and the days before (HISTORY, n); NONE where the calendar excludes it."""
        curves = self.cases.curves
        found = curves.listed_on(self.cases.series, day - np.arange(HISTORY)[:, None])
        return np.where(curves.seasons.excluded[found], NONE, found)

    def sales(self, departures: np.ndarray, lead: np.ndarray | int) -> np.ndarray:
        return self.cases.curves.known(departures, lead, self.cases.origin)

    def on_legs(self, values: np.ndarray) -> np.ndarray:
        """The sums (k, legs) of `values` (k, n) on each leg; NaN where none is known."""
        legs = self.seats.legs
        return np.array([legs.total(row) + 0 * legs.largest(row) for row in values])

    def of_worst_legs(self, severity: np.ndarray, *figures: np.ndarray) -> list[np.ndarray]:
        """Pin figures (legs,) on departures (n,): each train's worst leg on the series that has sold most on it.

        The other departures get NaN, as do all of a train whose legs have no `severity`.
        """
        legs, cases = self.seats.legs, self.cases
        train = groups(cases.curves.inventory[cases.departure], cases.day)[legs.journey]
        order = np.lexsort((-cases.sold[legs.journey], -severity[legs.leg], train))
        worst = order[np.unique(train[order], return_index=True)[1]]
        pinned = np.full((len(figures), len(cases)), np.nan)
        pinned[:, legs.journey[worst]] = (np.array(figures) + 0 * severity)[:, legs.leg[worst]]
        return list(pinned)

    def alerts(self, cause: str, raised: np.ndarray, observed: np.ndarray, usual: np.ndarray) -> pl.DataFrame:
        cases = self.cases
        columns = cases.curves.ids[cases.series], cases.day, cases.lead, observed, usual, np.abs(observed - usual)
        return alerts_where(cause, raised, *columns)

    def surprises(self, cause: str, raised: np.ndarray, observed: np.ndarray, usual: np.ndarray) -> pl.DataFrame:
        """The same, for those that are news and large enough to be worth a look."""
        is_news = self.cases.origin - (self.cases.day - self.cases.lead) <= FRESH
        is_large = np.abs(observed - usual) >= np.fmax(MIN_SEATS, MIN_SHARE * self.usual_final)
        return self.alerts(cause, raised & is_news & is_large, observed, usual)


def _oversold(now: _OnSale) -> pl.DataFrame:
    """A leg has sold more than its seats, and more than the series is used to overbook."""
    seats = now.seats
    excess = np.where(seats.load > np.round(seats.capacity * seats.overbooking), seats.load - seats.capacity, np.nan)
    load, capacity = now.of_worst_legs(excess, seats.load, seats.capacity)
    return now.alerts("oversold", load > capacity, load, capacity)


def _leaps(now: _OnSale) -> pl.DataFrame:
    """Jumps so large that forecasts take the snapshot for a glitch."""
    cases, curves = now.cases, now.cases.curves
    lead, step = np.minimum(cases.day - cases.origin, curves.leads), np.full(len(cases), np.nan)
    for case in np.flatnonzero(curves.glitched[lead, cases.departure]):
        step[case] = curves.glitches(cases.departure[case])[lead[case]] - cases.sold[case]
    columns = curves.ids[cases.series], cases.day, lead, step, np.full(len(cases), np.nan), np.abs(step)
    return alerts_where("jump", ~np.isnan(step), *columns)


def _paces(now: _OnSale) -> list[pl.DataFrame]:
    """Compared in square roots, in which counts vary alike whatever their size."""
    n = len(now.cases)
    by_weekday = now.sales(now.earlier, now.cases.lead).reshape(WEEKS, 7, n)
    medians = masked.quantile(by_weekday.reshape(WEEKS, 7 * n), 0.5).reshape(7, n)
    deviations = np.abs(np.sqrt(by_weekday) - np.sqrt(medians)).reshape(HISTORY, n)
    spread = np.fmax(masked.quantile(deviations, PACE_QUANTILE), POISSON_SPREAD)
    usual, known = medians[-1], masked.count(by_weekday[:, -1]) >= MIN_WEEKS
    far = known & (np.abs(np.sqrt(now.cases.sold) - np.sqrt(usual)) >= PACE_SPREADS * spread)
    return [
        now.surprises("ahead", far & (now.cases.sold >= PACE_RATIO * usual), now.cases.sold, usual),
        now.surprises("behind", far & (usual >= PACE_RATIO * now.cases.sold), now.cases.sold, usual),
    ]


def _jumps(now: _OnSale) -> pl.DataFrame:
    cases = now.cases
    before = cases.curves.last_snapshot(cases.departure, cases.day - cases.lead - 1)
    step = now.cases.sold - cases.curves.at(cases.departure, before)
    steps = now.sales(now.earlier, cases.lead) - now.sales(now.earlier, before)
    usual = masked.quantile(steps, 0.5)
    spread = masked.quantile(np.abs(steps - usual), JUMP_QUANTILE)
    sudden = (masked.count(steps) >= 3 * MIN_WEEKS) & (np.abs(step - usual) >= JUMP_SPREADS * spread)
    return now.surprises("jump", sudden, step, usual)


def _sell_outs(now: _OnSale) -> pl.DataFrame:
    """Would what the same weekday went on to sell, up to `EARLY` days out, fill the seats that are left?"""
    cases, seats = now.cases, now.seats
    departed = now.departures_until(cases.origin - (cases.origin - cases.day) % 7)[::7]
    left, then = np.maximum(seats.capacity - seats.load, 0), now.sales(departed, cases.lead)
    in_time = now.on_legs(now.sales(departed, EARLY) - then)
    still_to_come = masked.quantile(now.on_legs(now.sales(departed, 0) - then), 0.5)
    known = masked.count(in_time)
    likely = (known >= MIN_WEEKS) & ((in_time >= left).sum(axis=0) >= LIKELY * known)
    left, still_to_come = now.of_worst_legs(np.where(likely, still_to_come - left, np.nan), left, still_to_come)
    return now.surprises("sell_out", (cases.lead >= EARLY) & (still_to_come > left), left, still_to_come)
