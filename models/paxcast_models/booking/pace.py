"""How a departure is selling against what is usual. Every column is (cases,), and NaN where the curves cannot tell."""

import numpy as np

from paxcast_models.booking.cases import Cases
from paxcast_models.booking.masked import FEW, Columns, log_ratio, mean, ratio
from paxcast_models.booking.seasons import weekday

WEEKS = 8  # of the same weekday, and
MONTH = 28  # departures of any weekday, that show what is usual
SPANS = (1, 3, 7, 14, 28)  # days over which pace is measured


def against_usual(cases: Cases) -> tuple[Columns, Columns]:
    """Sales in hand and their pace, against the same weekday and the last month: as gaps in tickets, and as growths."""
    in_hand, weekly, month = cases.in_hand, cases.same_weekday(WEEKS), cases.recent(MONTH)
    weekly_held, month_held = cases.held(weekly), cases.held(month)
    sold = cases.earlier(np.arange(16)[:, None])
    gaps = {
        "ahead_of_weekday": in_hand - mean(weekly_held),
        "ahead_of_month": in_hand - mean(month_held),
        "sold_1": in_hand - sold[1],
        "sold_7": in_hand - sold[7],
    } | _extreme_days(sold)
    growths = {"in_hand": log_ratio(in_hand, mean(weekly_held)), "month_in_hand": log_ratio(in_hand, mean(month_held))}
    for days in SPANS:
        own, usual = in_hand - cases.earlier(days), mean(weekly_held - cases.held(weekly, days))
        gaps[f"pace_{days}"], growths[f"pace_{days}"] = own - usual, log_ratio(own, usual)
    return gaps, growths | _last_day(cases, sold, usual_on_weekday=gaps["sold_1"] - gaps["pace_1"])


def _extreme_days(sold: np.ndarray) -> Columns:
    """The most and the least sold in a day, from sales (days before the last snapshot, cases)."""
    # The middle one of each three days: a wrong snapshot that the next put right is no sale and no cancellation.
    steady = np.sort([sold[:-2], sold[1:-1], sold[2:]], axis=0)[1]
    lasting = -np.diff(np.vstack([sold[:1], steady]), axis=0)
    return {"best_day": np.fmax.reduce(lasting), "worst_day": np.fmin.reduce(lasting)}


def _last_day(cases: Cases, sold: np.ndarray, usual_on_weekday: np.ndarray) -> Columns:
    """Growths: whether the latest day's sales stopped, slowed or quickened."""
    month, steps = cases.recent(MONTH), -np.diff(sold[:3], axis=0)
    day_before = cases.held(month, 1)
    usual_day, usual_week = mean(cases.held(month) - day_before), mean(day_before - cases.held(month, 8))
    # No sale at all on a day of the week that is usually busy: the departure is probably full, or closed.
    expected = np.minimum(usual_day, usual_on_weekday).clip(0)
    busy = ratio(expected, expected + FEW)
    return {
        "stalled": (steps[0] == 0) * busy,
        "stalled_twice": (steps == 0).all(axis=0) * busy,
        "slow_day": np.minimum(log_ratio(steps[0], expected), 0),
        "quickening": log_ratio(steps[0], (sold[1] - sold[8]) / 7) - log_ratio(usual_day, usual_week / 7),
    }


def last_year(cases: Cases) -> Columns:
    """Growths: how last year's counterpart, and the week around it, sold compared with the weeks before them."""
    curves, source, origin = cases.curves, cases.source, cases.origin
    counterpart, aligned = curves.seasons.counterpart[cases.departure], curves.seasons.aligned[cases.departure]
    week = cases.pickups(cases.counterpart_week)
    then = np.minimum(counterpart - cases.lead, origin)
    weekdays = curves.finished_by_weekday.latest(source * 7 + weekday(counterpart), then, WEEKS, origin)
    lift = log_ratio(week[3], mean(cases.pickups(weekdays)))
    return {
        "holiday": np.where(aligned, lift, np.nan),
        "last_year": np.where(aligned, np.nan, lift),
        "season": log_ratio(mean(week), mean(cases.pickups(curves.finished.latest(source, then, MONTH, origin)))),
    }
