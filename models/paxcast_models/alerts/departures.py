"""Alerts on departures. Each is held against its series' earlier departures, as they stood at the same lead."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from paxcast_models.alerts.table import FRESH, HISTORY, MIN_SEATS, WEEKS, alerts_where
from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases
from paxcast_models.booking.curves import NONE, Curves

# The thresholds were chosen on the first 70% of the dates of the public sets.
MIN_WEEKS = 4  # with fewer departures of the same weekday, nothing is usual yet
MIN_SHARE = 0.15  # of the usual final: less at stake is not worth a look
PACE_RATIO = 1.4  # between sales in hand and the weekday's median
PACE_SPREADS, PACE_QUANTILE = 2.5, 0.8  # times the deviation that this share of earlier departures stay within
JUMP_SPREADS, JUMP_QUANTILE = 4.0, 0.9
POISSON_SPREAD = 0.7  # about what chance alone gives that deviation, in square roots
EARLY = 3  # days before departure, by which a sell-out costs sales
LIKELY = 0.7  # the share of the weekday's departures that would have filled the seats left


def departure_alerts(curves: Curves, origin: int) -> pl.DataFrame:
    """The most pressing alert of each departure that is on sale at `origin`, if it has one."""
    on_sale = _OnSale(Cases.open_at(curves, origin))
    found = pl.concat([_jumps(on_sale), _sell_outs(on_sale), *_paces(on_sale)])
    return found.unique(["series_id", "day"], keep="first", maintain_order=True)


@dataclass(frozen=True)
class _OnSale:
    """n departures, each at its latest sound snapshot."""

    cases: Cases

    @cached_property
    def in_hand(self) -> np.ndarray:
        return self.cases.curves.at(self.cases.departure, self.cases.lead)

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

    def alerts(self, kind: str, raised: np.ndarray, observed: np.ndarray, usual: np.ndarray) -> pl.DataFrame:
        cases, seats = self.cases, np.abs(observed - usual)
        is_news = cases.origin - (cases.day - cases.lead) <= FRESH
        raised = raised & is_news & (seats >= np.fmax(MIN_SEATS, MIN_SHARE * self.usual_final))
        return alerts_where(kind, raised, cases.curves.ids[cases.series], cases.day, cases.lead, observed, usual, seats)


def _paces(now: _OnSale) -> list[pl.DataFrame]:
    """Compared in square roots, in which counts vary alike whatever their size."""
    n = len(now.cases)
    by_weekday = now.sales(now.earlier, now.cases.lead).reshape(WEEKS, 7, n)
    medians = masked.quantile(by_weekday.reshape(WEEKS, 7 * n), 0.5).reshape(7, n)
    deviations = np.abs(np.sqrt(by_weekday) - np.sqrt(medians)).reshape(HISTORY, n)
    spread = np.fmax(masked.quantile(deviations, PACE_QUANTILE), POISSON_SPREAD)
    usual, known = medians[-1], masked.count(by_weekday[:, -1]) >= MIN_WEEKS
    far = known & (np.abs(np.sqrt(now.in_hand) - np.sqrt(usual)) >= PACE_SPREADS * spread)
    return [
        now.alerts("ahead", far & (now.in_hand >= PACE_RATIO * usual), now.in_hand, usual),
        now.alerts("behind", far & (usual >= PACE_RATIO * now.in_hand), now.in_hand, usual),
    ]


def _jumps(now: _OnSale) -> pl.DataFrame:
    cases = now.cases
    before = cases.curves.last_snapshot(cases.departure, cases.day - cases.lead - 1)
    step = now.in_hand - cases.curves.at(cases.departure, before)
    steps = now.sales(now.earlier, cases.lead) - now.sales(now.earlier, before)
    usual = masked.quantile(steps, 0.5)
    spread = masked.quantile(np.abs(steps - usual), JUMP_QUANTILE)
    sudden = (masked.count(steps) >= 3 * MIN_WEEKS) & (np.abs(step - usual) >= JUMP_SPREADS * spread)
    return now.alerts("jump", sudden, step, usual)


def _sell_outs(now: _OnSale) -> pl.DataFrame:
    """Would what the same weekday went on to sell, up to `EARLY` days out, fill the seats that are left?"""
    cases = now.cases
    departed = now.departures_until(cases.origin - (cases.origin - cases.day) % 7)[::7]
    left = np.maximum(cases.curves.seats(cases.departure, cases.lead) - now.in_hand, 0)
    then = now.sales(departed, cases.lead)
    in_time = now.sales(departed, EARLY) - then
    known = masked.count(in_time)
    likely = (cases.lead >= EARLY) & (known >= MIN_WEEKS) & ((in_time >= left).sum(axis=0) >= LIKELY * known)
    still_to_come = masked.quantile(now.sales(departed, 0) - then, 0.5)
    return now.alerts("sell_out", likely & (still_to_come > left), left, still_to_come)
