"""Simple forecasts of the remaining pickup, whose blend is where `auto` starts. NaN where the curves cannot tell."""

import numpy as np

from paxcast_models.booking import pickup
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.masked import Columns, count, first_known, grown, log_ratio, mean, quantile, spread
from paxcast_models.booking.seasons import YEAR

QUARTER = 84  # departures
BLEND = {"similar": 0.7, "regression": 0.1, "weekday_chain": 0.1, "three_week_chain": 0.1}

_RECENCY_DAYS = 15  # in `similar_lately`, a departure this old has a quarter of its weight
_SEASON_REPEATS = 0.7  # the share of last year's lift that is expected again
_WEEKDAY_PRIOR = 2  # tickets added to both sides of a weekday's factor

# The likely error is a weighted sum. Its weights were chosen on simulated, rail, air and hotel curves.
_PER_PAST_SPREAD = 0.65  # the spread of past pickups
_PER_COUNTING_NOISE = 0.3  # the root of the pickup, as for a Poisson count
_PER_PICKUP = 0.06  # the pickup itself,
_PER_PICKUP_IF_NEW = 0.3  # and this much more of it, divided by the number of past departures
_PER_DISAGREEMENT = 0.3  # the spread of the base forecasts
_PER_SWING = 0.12  # the departure's best recent day less its worst
_PER_FINAL_SPREAD = 0.8  # where no past curve reaches the lead: the spread of the weekday's finals, in place of most


def base_forecasts(cases: Cases, similar: Estimate) -> Columns:
    """Each base forecast (cases,), in tickets still to sell. A *chain* is advanced pickup over so many curves."""
    weekly = cases.same_weekday(12)
    pickups, weekly_pickups = cases.pickups(cases.recent(QUARTER)), cases.pickups(weekly)
    age = np.abs(cases.origin - cases.curves.day[similar.used]).astype(np.float32)
    neighbours = cases.pickups(similar.used)
    found = {
        "similar": similar.final - cases.in_hand,
        "similar_mean": mean(neighbours, similar.weights),
        "similar_lately": mean(neighbours, similar.weights / (1 + age / _RECENCY_DAYS) ** 2),
        "regression": pickup.regression(cases).final - cases.in_hand,
        "weekday_median": quantile(weekly_pickups[:5], 0.5),
        "weekday_mean": mean(weekly_pickups),
        "weekday_final": mean(cases.finals(weekly[:4])) - cases.in_hand,
        "fortnight_median": quantile(pickups[:14], 0.5),
        "month_mean": mean(pickups[:28]),
        "quarter_mean": mean(pickups),
    }
    found["weekday_chain"], found["short_weekday_chain"] = pickup.chained(cases, (8, 3), weekly=True)
    chains = pickup.chained(cases, (21, 7, 2), weekly=False)
    found["three_week_chain"], found["one_week_chain"], found["two_day_chain"] = chains
    on_weekday, on_any_day = (np.abs(found[name]) + _WEEKDAY_PRIOR for name in ("weekday_mean", "quarter_mean"))
    return found | {"weekday_three_week_chain": found["three_week_chain"] * (on_weekday / on_any_day)}


def blend(cases: Cases, bases: Columns) -> tuple[np.ndarray, np.ndarray]:
    """The blended pickup (cases,), and where it rests on past finals since no past curve reaches the lead."""
    blended = np.sum([weight * bases[name] for name, weight in BLEND.items()], axis=0)
    from_finals = np.isnan(blended)
    if from_finals.any():
        beyond = cases.where(from_finals)
        blended[from_finals] = np.maximum(bases["weekday_chain"][from_finals], _usual_final(beyond) - beyond.in_hand)
    return blended, from_finals


def _usual_final(cases: Cases) -> np.ndarray:
    """Halfway between the weekday's latest finals, and its finals over the year as raised by last year's season."""
    weekly, then = cases.finals(cases.same_weekday(52)), cases.finals(cases.counterpart_week)
    lifts = [log_ratio(then[3], mean(weekly)), log_ratio(mean(then), mean(cases.finals(cases.recent(YEAR))))]
    in_season = grown(mean(weekly), _SEASON_REPEATS * first_known(mean(np.array(lifts)), 0.0))
    return np.asarray((mean(weekly[:8]) + np.maximum(in_season, 0)) / 2)


def likely_error(cases: Cases, similar: Estimate, bases: Columns, blended: np.ndarray, swing: np.ndarray) -> np.ndarray:
    """The scale (cases,) of the `blended` pickup's error, in tickets. `swing` is how erratic its own sales were."""
    neighbours, finals, size = cases.pickups(similar.used), cases.finals(cases.recent(QUARTER)), np.abs(blended)
    among_similar = mean(np.abs(neighbours - mean(neighbours, similar.weights)), similar.weights)
    past_spread = (among_similar + spread(cases.pickups(cases.recent(28)))) / 2
    noise = _PER_COUNTING_NOISE * np.sqrt(size + 1) + _PER_PICKUP_IF_NEW / np.maximum(count(finals), 1) * size

    compared = np.array([bases[name] for name in (*BLEND, "one_week_chain", "two_day_chain", "weekday_median")])
    erratic = _PER_DISAGREEMENT * first_known(spread(compared), 0.0) + _PER_SWING * first_known(swing, 0.0)
    from_finals = np.hypot(noise, _PER_FINAL_SPREAD * spread(cases.finals(cases.same_weekday(26))))
    return first_known(noise + _PER_PAST_SPREAD * past_spread + _PER_PICKUP * size + erratic, from_finals)
