"""The methods that revenue analysts already use."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from paxcast_models.booking import masked
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.curves import NONE

WEEKS = 8
REGRESSION_DEPARTURES = 56
_CUTS = np.array([0, 1, 3, 7, 14, 21, 28, 42, 63, 91, 182, 9999])


def seasonal_naive(cases: Cases) -> Estimate:
    """The latest final on the same weekday."""
    past = cases.same_weekday(1)
    return Estimate.evenly(cases.finals(past[0]), past)


def additive(cases: Cases) -> Estimate:
    """Sales in hand, plus the mean of what the same weekday went on to sell."""
    past = _showing_lead(cases, cases.same_weekday(WEEKS))
    return Estimate.evenly(cases.in_hand + masked.mean(cases.pickups(past)), past)


def multiplicative(cases: Cases) -> Estimate:
    """Sales in hand, times the growth of the same weekday. Additive if those departures had sold nothing yet."""
    plain = additive(cases)
    growth = masked.ratio(masked.mean(cases.finals(plain.used)), masked.mean(cases.held(plain.used)))
    return Estimate.evenly(masked.first_known(cases.in_hand * growth, plain.final), plain.used)


def regression(cases: Cases) -> Estimate:
    """The least-squares line from sales in hand to final sales. Weights can be negative."""
    past = _showing_lead(cases, cases.recent(REGRESSION_DEPARTURES))
    held, finals = cases.held(past), cases.finals(past)
    centre, n = masked.mean(held), masked.count(held)
    ahead, spread = cases.in_hand - centre, masked.mean((held - centre) ** 2)
    varies = spread > 1e-4
    leverage = np.where(varies, masked.ratio(ahead * (held - centre), spread), 0)
    weights = np.where(past != NONE, masked.ratio(1 + leverage, n), 0)
    return Estimate(masked.mean(finals * weights) * n + np.where(varies, 0, ahead), past, weights)


def advanced(cases: Cases) -> Estimate:
    """Sales in hand, plus each remaining day's mean sales on the latest curves of this weekday to have passed it."""
    curves, longest = cases.curves, int(cases.lead.max(initial=0))
    final = cases.in_hand.astype(float)
    weeks = np.arange(WEEKS + longest // 7 + 1)[:, None]
    used, weights = np.full((len(weeks), len(cases)), NONE), np.zeros((len(weeks), len(cases)))
    previous = np.full(len(cases), NONE)
    newest = np.full(len(cases), WEEKS - 1)  # the row of `used` that holds the newest curve so far
    for rows, past, sold in _stretches(cases, np.arange(longest + 1), WEEKS, weekly=True):
        final[rows] += masked.first_known(masked.mean(sold), 0.0)
        newest[rows] += (past[0] != previous[rows]) & (previous[rows] != NONE)
        previous[rows] = past[0]
        slot = np.minimum(newest[rows], len(weeks) - 1) - weeks[:WEEKS]
        used[slot, rows] = past
        weights[slot, rows] += np.nan_to_num(masked.ratio(sold == sold, masked.count(sold)))
    total = weights.sum(axis=0)
    shown = ~np.isnan(masked.mean(curves.known(used, cases.lead, cases.origin)))
    return Estimate(np.where(shown, final, np.nan), used, masked.ratio(weights, total))


def chained(cases: Cases, counts: tuple[int, ...], weekly: bool) -> np.ndarray:
    """The pickup that `advanced` would add from each number of curves (counts, cases).

    Its stretches lengthen with the lead, so that it costs little.
    """
    pickups = np.zeros((len(counts), len(cases)), np.float32)
    for rows, _, sold in _stretches(cases, _CUTS, max(counts), weekly):
        pickups[:, rows] += masked.first_known(np.array([masked.mean(sold[:n]) for n in counts]), 0.0)
    return pickups


def _stretches(
    cases: Cases, leads: np.ndarray, n: int, weekly: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Cut what remains of each case's curve at `leads`, and go through the stretches from departure backwards.

    Yields the cases that have the stretch ahead of them, the n latest departures to have passed it (whether they have
    left or not) and what those sold in it. With `weekly`, they are of the case's weekday if there is any such.
    """
    curves = cases.curves
    by_weekday = weekly & (curves.finished_by_weekday.count(cases.weekly_group, cases.origin) > 0)
    for end, start in pairwise(leads):
        rows = np.flatnonzero(cases.lead > end)
        origin, past = cases.origin[rows], np.empty((n, len(rows)), np.int64)
        until = np.minimum(origin + end, cases.day[rows] - 1)
        for these, timeline, group in (
            (by_weekday[rows], curves.listed_by_weekday, cases.weekly_group),
            (~by_weekday[rows], curves.listed, cases.source),
        ):
            if these.any():
                part = slice(None) if these.all() else these
                past[:, part] = timeline.latest(group[rows][part], until[part], n, origin[part])
        sold = curves.known(past, end, origin) - curves.at(past, np.minimum(start, cases.lead[rows]))
        yield rows, past, cases.in_units(sold, rows)


def _showing_lead(cases: Cases, past: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(cases.held(past)), NONE, past)
