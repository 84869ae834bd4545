"""What `auto` knows about each case: a first guess at the remaining pickup, its likely error, and signs that it is off.

Signs are in units of that likely error, so that one model can learn from series of every size.
"""

from dataclasses import dataclass

import numpy as np

from paxcast_models.booking import capacity, masked, pickup
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.masked import count, first_known, mean, quantile, ratio
from paxcast_models.booking.seasons import weekday
from paxcast_models.booking.similar import similar_pickup

Named = dict[str, np.ndarray]


@dataclass(frozen=True)
class Evidence:
    """One entry per case, in the tickets of the series whose history is used."""

    similar: Estimate
    guess: np.ndarray  # of final sales; NaN if there is no history at all
    scale: np.ndarray  # of its error
    ceiling: np.ndarray
    typical: np.ndarray  # sales in hand on the latest departures of the same weekday
    blind: np.ndarray  # no past curve goes back to this lead, so the guess rests on past finals
    signs: Named  # 0 where unknown; the more, the higher or lower the final
    context: Named  # only meaningful to trees

    @classmethod
    def of(cls, cases: Cases) -> "Evidence":
        """Cases of one market, day and origin inform each other, so pass all of them or none."""
        curves, in_hand = cases.curves, cases.in_hand
        recent, weekly = cases.recent(84), cases.same_weekday(12)
        finals, held, weekly_held = curves.finals.take(recent), cases.held(recent), cases.held(weekly[:8])
        pickups, weekly_pickups = finals - held, cases.pickups(weekly)
        similar = similar_pickup(cases)
        neighbours = cases.pickups(similar.used)
        views = {
            "similar": similar.final - in_hand,
            "similar_mean": mean(neighbours, similar.weights),
            "regression": pickup.regression(cases).final - in_hand,
            "weekday_chain": pickup.chained(cases, 8, weekly=True),
            "three_week_chain": pickup.chained(cases, 21, weekly=False),
            "one_week_chain": pickup.chained(cases, 7, weekly=False),
            "two_day_chain": pickup.chained(cases, 2, weekly=False),
            "weekday_median": quantile(weekly_pickups[:5], 0.5),
            "weekday_mean": mean(weekly_pickups),
            "month_mean": mean(pickups[:28]),
            "quarter_mean": mean(pickups),
            "last_week": curves.finals[weekly[0]] - in_hand,
        }
        weekday_factor = (np.abs(views["weekday_mean"]) + 2) / (np.abs(views["quarter_mean"]) + 2)
        views["weekday_three_week_chain"] = views["three_week_chain"] * weekday_factor

        rest = 0.7 * views["similar"] + 0.1 * (views["regression"] + views["weekday_chain"] + views["three_week_chain"])
        blind = np.isnan(rest)
        rest = first_known(rest, np.maximum(views["weekday_chain"], mean(curves.finals[weekly]) - in_hand))
        spread = (mean(np.abs(neighbours - views["similar_mean"]), similar.weights) + masked.spread(pickups[:28])) / 2
        spread = first_known(spread, masked.spread(finals) + 0.1 * np.abs(rest))
        # With few departures to go by, their spread says little, and the pickup itself is in doubt.
        scale = spread + 0.5 * np.sqrt(np.abs(rest) + 1) + 0.5 * np.abs(rest) / np.maximum(count(finals), 1)

        ceiling, typical = capacity.ceiling(cases), mean(weekly_held)
        top = np.minimum(quantile(finals, 0.95), ceiling)
        room = top - in_hand - rest
        tickets = {name: view - rest for name, view in views.items()} | {
            "pickup": rest,
            "over_top": np.minimum(room, 0),
            "near_top": np.minimum(room - 2 * scale, 0),
            "near_ceiling": np.minimum(ceiling - in_hand - rest - 2 * scale, 0),
            "ahead_of_weekday": in_hand - typical,
            "ahead_of_month": in_hand - mean(held[:28]),
        }
        growth = {"in_hand": _log_ratio(in_hand, typical)}
        for days in (1, 3, 7, 14, 28):
            own, usual = in_hand - cases.earlier(days), mean(weekly_held - curves.at(weekly[:8], cases.lead + days))
            tickets[f"pace_{days}"], growth[f"pace_{days}"] = own - usual, _log_ratio(own, usual)
        tickets["sold_1"], tickets["sold_7"] = in_hand - cases.earlier(1), in_hand - cases.earlier(7)
        growth |= _last_year(cases) | _adjacent_days(cases)
        growth |= _siblings(cases, {name: growth[name] for name in ("in_hand", "pace_7", "holiday")})
        tickets |= {f"growth_{name}": value * np.maximum(rest, 0) for name, value in growth.items()}

        context = {
            "lead": np.log(cases.lead),
            "weekday": weekday(cases.day),
            "scale": np.log(scale),
            "room": room / scale,
            "fill": in_hand / (top + 1),
            "from_holiday": first_known(curves.seasons.from_holiday[cases.departure], 99.0),
            "in_hand_ratio": growth["in_hand"],
            "pace_ratio": growth["pace_7"],
        }
        signs = {name: value / scale for name, value in tickets.items()}
        return cls(similar, in_hand + rest, scale, ceiling, typical, blind, _filled(signs), _filled(context))


def _last_year(cases: Cases) -> Named:
    """How last year's counterpart, and the week around it, sold compared with the weeks before them."""
    curves, source, origin = cases.curves, cases.source, cases.origin
    counterpart, aligned = curves.seasons.counterpart[cases.departure], curves.seasons.aligned[cases.departure]
    week = cases.pickups(curves.departed_on(source, counterpart + np.arange(-3, 4)[:, None], origin))
    then = np.minimum(counterpart - cases.lead, origin)
    weekdays = curves.finished_by_weekday.latest(source * 7 + weekday(counterpart), then, 8, origin)
    lift = _log_ratio(week[3], mean(cases.pickups(weekdays)))
    return {
        "holiday": np.where(aligned, lift, np.nan),
        "last_year": np.where(aligned, np.nan, lift),
        "season": _log_ratio(mean(week), mean(cases.pickups(curves.finished.latest(source, then, 28, origin)))),
    }


def _adjacent_days(cases: Cases) -> Named:
    """How the departures of the day before and the day after are selling, against their own weekdays."""
    curves, sides = cases.curves, []
    for day in (cases.day - 1, cases.day + 1):
        other = curves.listed_on(cases.source, day)
        lead = curves.last_snapshot(other, cases.origin)
        past = curves.finished_by_weekday.latest(
            cases.source * 7 + weekday(day), np.minimum(cases.origin, day - 1), 6, cases.origin
        )
        now, usual = curves.at(other, lead), curves.at(past, lead)
        week, usual_week = now - curves.at(other, lead + 7), usual - curves.at(past, lead + 7)
        sides.append([_log_ratio(now, mean(usual)), _log_ratio(week, mean(usual_week))])
    return dict(zip(("adjacent_in_hand", "adjacent_pace"), mean(np.array(sides)), strict=True))


def _siblings(cases: Cases, values: Named) -> Named:
    """The mean of each value over the market's other departures of the same day."""
    market = np.unique([member.market for member in cases.curves.members], return_inverse=True)[1][cases.series]
    group = np.unique((market << 44) + (cases.day << 20) + cases.day - cases.origin, return_inverse=True)[1]

    def of_others(value: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(group, value)[group] - value)

    return {f"market_{name}": ratio(of_others(first_known(v, 0.0)), of_others(v == v)) for name, v in values.items()}


def _log_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Damped, since a few tickets say little."""
    return np.asarray(np.log((np.maximum(top, 0) + 3) / (np.maximum(bottom, 0) + 3)))


def _filled(columns: Named) -> Named:
    return {name: first_known(column, 0.0).astype(np.float32) for name, column in columns.items()}
