"""What `auto` knows about each case: a first guess at its final, the likely error, and signs that the guess is off.

Signs are in units of that likely error, so that one model can learn from series of every size.
"""

from dataclasses import dataclass

import numpy as np

from paxcast_models.booking import capacity, siblings, signs
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.masked import count, first_known, grown, log_ratio, mean, quantile, spread
from paxcast_models.booking.seasons import weekday
from paxcast_models.booking.signs import Named
from paxcast_models.booking.similar import similar_pickup

BLEND = {"similar": 0.7, "regression": 0.1, "weekday_chain": 0.1, "three_week_chain": 0.1}
"""The views that signs are measured from."""

USUAL_EFFECTS = {
    "similar_lately": (0.15, 0.15),
    "two_day_chain": (0.04, 0.04),
    "one_week_chain": (0.09, 0.09),
    "short_weekday_chain": (0.05, 0.05),
    "month_mean": (-0.08, -0.08),
    "quarter_mean": (-0.1, -0.1),
    "share_of_route": (0.09, 0.09),
    "as_holiday": (0.3, 0.3),
    "as_last_year": (0.05, 0.05),
    "near_record": (0.12, 0.12),
    "worst_day": (-0.07, -0.07),
    "ahead_of_weekday": (0.0, -0.08),
    "pace_7": (-0.02, -0.02),
    "pace_28": (0.0, -0.03),
    "growth_in_hand": (0.05, 0.05),
    "growth_pace_14": (0.2, 0.0),
    "growth_quickening": (0.04, 0.04),
    "growth_stalled_twice": (-0.5, -0.2),
    "growth_market_pickup": (0.12, 0.12),
    "growth_market_month_in_hand": (0.07, 0.07),
    "growth_market_weekday": (0.2, 0.0),
}
"""How far each sign moves the guess before anything is learned, one day out and from four weeks out.

These are the effects that rail, air, hotel and simulated curves agree on.
"""

_SHARED = (
    "in_hand",
    "month_in_hand",
    "pace_1",
    "pace_3",
    "pace_7",
    "stalled",
    "pickup",
    "weekday",
    "holiday",
    "season",
    "last_year",
)
_STRONGEST = 4.0  # a stronger sign has no more than this usual effect


@dataclass(frozen=True)
class Evidence:
    """One entry per case, in the tickets of the series whose history is used."""

    similar: Estimate
    guess: np.ndarray  # of final sales; NaN if there is no history at all
    scale: np.ndarray  # of its error
    ceiling: np.ndarray
    blind: np.ndarray  # no past curve goes back to this lead, so the guess rests on past finals
    signs: Named  # 0 where unknown; the more, the higher or lower the final
    context: Named  # only meaningful to trees

    @classmethod
    def of(cls, cases: Cases) -> "Evidence":
        """Cases of one market, day and origin inform each other, so pass all of them or none."""
        curves, in_hand, similar = cases.curves, cases.in_hand, similar_pickup(cases)
        views = signs.views(cases, similar)
        rest = np.sum([weight * views[name] for name, weight in BLEND.items()], axis=0)
        blind = np.isnan(rest)
        rest = first_known(rest, np.maximum(views["weekday_chain"], views["weekday_final"]))
        views["share_of_route"] = siblings.share_of_route(cases, rest)

        finals, ceiling = curves.finals.take(cases.recent(168)), capacity.ceiling(cases)
        tickets, growths = signs.pace(cases)
        scale = _scale(cases, similar, finals[:84], rest) + _unrest(views, tickets)
        top = np.minimum(quantile(finals[:84], 0.95), ceiling)
        room = top - in_hand - rest
        tickets |= {name: view - rest for name, view in views.items()} | {
            "pickup": rest,
            "over_top": np.minimum(room, 0),
            "near_top": np.minimum(room - 2 * scale, 0),
            "near_record": np.minimum(np.fmin(np.fmax.reduce(finals), ceiling) - in_hand - rest - 2 * scale, 0),
        }
        growths |= signs.last_year(cases) | signs.adjacent_days(cases)
        growths["pickup"] = log_ratio(rest, views["month_mean"])
        growths["weekday"] = log_ratio(views["weekday_mean"], views["quarter_mean"])
        growths |= siblings.in_market(cases, {name: growths[name] for name in _SHARED})
        from_holiday = first_known(curves.seasons.from_holiday[cases.departure], 99.0)
        for name, bearing in (("holiday", np.exp(-np.abs(from_holiday) / 4)), ("last_year", 1)):
            lift = mean(np.array([growths[name], growths[f"market_{name}"]]))
            tickets[f"as_{name}"] = bearing * (grown(views["weekday_median"], lift) - np.maximum(rest, 0))
        tickets |= {f"growth_{name}": value * np.maximum(rest, 0) for name, value in growths.items()}

        found = _filled({name: value / scale for name, value in tickets.items()})
        context = {
            "lead": np.log(cases.lead),
            "weekday": weekday(cases.day),
            "scale": np.log(scale),
            "room": room / scale,
            "fill": in_hand / (top + 1),
            "from_holiday": from_holiday,
        } | {name: growths[name] for name in ("in_hand", "pace_1", "pace_7", "stalled")}
        guess = in_hand + rest + np.where(blind, 0, _usual_effect(found, cases.lead)) * scale
        return cls(similar, guess, scale, ceiling, blind, found, _filled(context))


def _usual_effect(found: Named, lead: np.ndarray) -> np.ndarray:
    strengths = np.array([found[name] for name in USUAL_EFFECTS]).clip(-_STRONGEST, _STRONGEST)
    near, far = (
        (np.array(effects)[:, None] * strengths).sum(axis=0) for effects in zip(*USUAL_EFFECTS.values(), strict=True)
    )
    return np.asarray(near + (far - near) * np.minimum(np.log(lead) / np.log(28), 1))


def _scale(cases: Cases, similar: Estimate, finals: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """From the spread of the similar and the latest departures' pickups, or else of finals."""
    neighbours = cases.pickups(similar.used)
    among_similar = mean(np.abs(neighbours - mean(neighbours, similar.weights)), similar.weights)
    seen = (among_similar + spread(cases.pickups(cases.recent(28)))) / 2
    seen = first_known(seen, spread(finals) + 0.1 * np.abs(rest))
    # With few departures to go by, their spread says little, and the pickup itself is in doubt.
    doubt = 0.06 + 0.3 / np.maximum(count(finals), 1)
    return np.asarray(0.65 * seen + 0.3 * np.sqrt(np.abs(rest) + 1) + doubt * np.abs(rest))


def _unrest(views: Named, tickets: Named) -> np.ndarray:
    """What is added to the scale if the views disagree, or if the departure's own sales have been erratic."""
    opinions = np.array([views[name] for name in (*BLEND, "one_week_chain", "two_day_chain", "weekday_median")])
    swing = tickets["best_day"] - tickets["worst_day"]
    return np.asarray(0.3 * first_known(spread(opinions), 0.0) + 0.12 * first_known(swing, 0.0))


def _filled(columns: Named) -> Named:
    return {name: first_known(column, 0.0).astype(np.float32) for name, column in columns.items()}
