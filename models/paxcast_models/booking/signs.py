"""Signs that a departure will sell more or less than its first guess. NaN where the curves cannot tell.

A *view* is another opinion of the remaining pickup, in tickets. A *growth* is the log of a ratio to what is usual.
"""

import numpy as np

from paxcast_models.booking import pickup
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.masked import log_ratio, mean, quantile, ratio
from paxcast_models.booking.seasons import weekday

Named = dict[str, np.ndarray]


def views(cases: Cases, similar: Estimate) -> Named:
    weekly = cases.same_weekday(12)
    pickups, weekly_pickups = cases.pickups(cases.recent(84)), cases.pickups(weekly)
    age = np.abs(cases.origin - cases.curves.day[similar.used]).astype(np.float32)
    neighbours = cases.pickups(similar.used)
    found = {
        "similar": similar.final - cases.in_hand,
        "similar_mean": mean(neighbours, similar.weights),
        "similar_lately": mean(neighbours, similar.weights / (1 + age / 15) ** 2),
        "regression": pickup.regression(cases).final - cases.in_hand,
        "weekday_median": quantile(weekly_pickups[:5], 0.5),
        "weekday_mean": mean(weekly_pickups),
        "weekday_final": mean(cases.curves.finals[weekly[:4]]) - cases.in_hand,
        "fortnight_median": quantile(pickups[:14], 0.5),
        "month_mean": mean(pickups[:28]),
        "quarter_mean": mean(pickups),
    }
    found["weekday_chain"], found["short_weekday_chain"] = pickup.chained(cases, (8, 3), weekly=True)
    chains = pickup.chained(cases, (21, 7, 2), weekly=False)
    found["three_week_chain"], found["one_week_chain"], found["two_day_chain"] = chains
    weekday_factor = (np.abs(found["weekday_mean"]) + 2) / (np.abs(found["quarter_mean"]) + 2)
    return found | {"weekday_three_week_chain": found["three_week_chain"] * weekday_factor}


def pace(cases: Cases) -> tuple[Named, Named]:
    """How the departure has been selling against the same weekday and the last month: in tickets, and as growths."""
    curves, in_hand, weekly, month = cases.curves, cases.in_hand, cases.same_weekday(8), cases.recent(28)
    weekly_held, month_held = cases.held(weekly), cases.held(month)
    sold = cases.earlier(np.arange(16)[:, None])
    steps = -np.diff(sold, axis=0)
    # The middle one of each three days: a wrong snapshot that the next put right is no sale and no cancellation.
    steady = np.sort([sold[:-2], sold[1:-1], sold[2:]], axis=0)[1]
    lasting = -np.diff(np.vstack([sold[:1], steady]), axis=0)
    tickets = {
        "ahead_of_weekday": in_hand - mean(weekly_held),
        "ahead_of_month": in_hand - mean(month_held),
        "sold_1": steps[0],
        "sold_7": in_hand - cases.earlier(7),
        "best_day": np.fmax.reduce(lasting),
        "worst_day": np.fmin.reduce(lasting),
    }
    growths = {"in_hand": log_ratio(in_hand, mean(weekly_held)), "month_in_hand": log_ratio(in_hand, mean(month_held))}
    for days in (1, 3, 7, 14, 28):
        own, usual = in_hand - cases.earlier(days), mean(weekly_held - curves.at(weekly, cases.lead + days))
        tickets[f"pace_{days}"], growths[f"pace_{days}"] = own - usual, log_ratio(own, usual)

    day_before = curves.at(month, cases.lead + 1)
    usual_day, usual_week = mean(month_held - day_before), mean(day_before - curves.at(month, cases.lead + 8))
    own_week = cases.earlier(1) - cases.earlier(8)
    # No sale at all on a day of the week that is usually busy: the departure is probably full, or closed.
    expected = np.minimum(usual_day, steps[0] - tickets["pace_1"]).clip(0)
    busy = ratio(expected, expected + 3)
    return tickets, growths | {
        "stalled": (steps[0] == 0) * busy,
        "stalled_twice": (steps[:2] == 0).all(axis=0) * busy,
        "slow_day": np.minimum(log_ratio(steps[0], expected), 0),
        "quickening": log_ratio(steps[0], own_week / 7) - log_ratio(usual_day, usual_week / 7),
    }


def last_year(cases: Cases) -> Named:
    """Growths: how last year's counterpart, and the week around it, sold compared with the weeks before them."""
    curves, source, origin = cases.curves, cases.source, cases.origin
    counterpart, aligned = curves.seasons.counterpart[cases.departure], curves.seasons.aligned[cases.departure]
    week = cases.pickups(curves.departed_on(source, counterpart + np.arange(-3, 4)[:, None], origin))
    then = np.minimum(counterpart - cases.lead, origin)
    weekdays = curves.finished_by_weekday.latest(source * 7 + weekday(counterpart), then, 8, origin)
    lift = log_ratio(week[3], mean(cases.pickups(weekdays)))
    return {
        "holiday": np.where(aligned, lift, np.nan),
        "last_year": np.where(aligned, np.nan, lift),
        "season": log_ratio(mean(week), mean(cases.pickups(curves.finished.latest(source, then, 28, origin)))),
    }


def adjacent_days(cases: Cases) -> Named:
    """Growths: how the departures of the day before and the day after are selling, against their own weekdays."""
    curves, sides = cases.curves, []
    for day in (cases.day - 1, cases.day + 1):
        other = curves.listed_on(cases.source, day)
        lead = curves.last_snapshot(other, cases.origin)
        until = np.minimum(cases.origin, day - 1)
        past = curves.finished_by_weekday.latest(cases.source * 7 + weekday(day), until, 6, cases.origin)
        now, usual = curves.at(other, lead), curves.at(past, lead)
        week, usual_week = now - curves.at(other, lead + 7), usual - curves.at(past, lead + 7)
        sides.append([log_ratio(now, mean(usual)), log_ratio(week, mean(usual_week))])
    return dict(zip(("adjacent_in_hand", "adjacent_pace"), mean(np.array(sides)), strict=True))
