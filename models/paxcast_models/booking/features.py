"""What `auto` knows about each case: a first guess at its final, the likely error, and the features that correct it.

A feature is in units of that likely error, so that one model can learn from series of every size. On the way there it
is either a *gap*, in tickets, or a *growth*, the log of a ratio to what is usual.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paxcast_models.booking import fares, pace, siblings
from paxcast_models.booking.base_forecasts import QUARTER, base_forecasts, blend, likely_error
from paxcast_models.booking.capacity import Seats
from paxcast_models.booking.cases import Cases, Estimate
from paxcast_models.booking.masked import Columns, first_known, grown, log_ratio, mean, quantile
from paxcast_models.booking.seasons import weekday
from paxcast_models.booking.similar import similar_pickup

PRIOR_EFFECTS = {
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
"""How far each feature moves the guess before anything is learned, one day out and from _FAR_LEAD on.

These are the effects that rail, air, hotel and simulated curves agree on.
"""

FARE_EFFECTS = {
    "growth_fare_on_weekday": (-0.1, -0.1),
    "growth_fare_in_month": (-0.1, -0.1),
    "growth_fare_change_7": (-0.2, -0.2),
}
"""The same for fares, from rail curves. They hold for tickets only: a dear fare sells fewer, but earns more on each."""

_MARKET_WIDE = (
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
_AS_CONTEXT = ("in_hand", "pace_1", "pace_7", "stalled")
_FAR_LEAD = 28
_STRONGEST = 4.0  # a larger feature has no more prior effect than this
_NEAR = 2  # likely errors below a limit, within which it starts to hold sales back
_HOLIDAY_FADE = 4  # days over which a holiday's effect falls to 1/e
_NO_HOLIDAY = 99.0  # in place of the days from one


@dataclass(frozen=True)
class Features:
    """Every array is (cases,), in the tickets of the series whose history is used, or for revenue in usual fares."""

    cases: Cases
    seats: Seats
    similar: Estimate
    guess: np.ndarray  # of final sales; NaN if there is no history at all
    scale: np.ndarray  # of its error
    ceiling: np.ndarray
    from_finals: np.ndarray  # no past curve goes back to this lead, so the guess rests on past finals
    linear: Columns  # 0 where unknown; the larger, the further the final is from the guess
    context: Columns  # only meaningful to trees

    @classmethod
    def of(cls, cases: Cases, at_yield: np.ndarray | None = None) -> "Features":
        """Cases of one market, day and origin inform each other, so pass all of them or none.

        For revenue, `at_yield` is one more base forecast of the final.
        """
        similar, seats = similar_pickup(cases), Seats.of(cases)
        ceiling = seats.ceiling(cases) / cases.size
        bases = base_forecasts(cases, similar)
        pickup, from_finals = blend(cases, bases)
        bases["share_of_route"] = siblings.share_of_route(cases, pickup)
        bases["at_yield"] = (np.nan if at_yield is None else at_yield) - cases.in_hand
        gaps, growths = pace.against_usual(cases)
        growths = _all_growths(cases, growths, bases, pickup)
        scale = likely_error(cases, similar, bases, pickup, swing=gaps["best_day"] - gaps["worst_day"])
        top, record = _highest_finals(cases, ceiling)
        room = top - cases.in_hand - pickup

        gaps |= {name: base - pickup for name, base in bases.items()} | {"pickup": pickup}
        gaps |= _squeeze(room, record - cases.in_hand - pickup, scale)
        gaps |= _seasonal_gaps(cases, growths, bases["weekday_median"], pickup)
        gaps |= {f"growth_{name}": growth * np.maximum(pickup, 0) for name, growth in growths.items()}
        linear = _filled({name: gap / scale for name, gap in gaps.items()})
        context = {
            "lead": np.log(cases.lead),
            "weekday": weekday(cases.day),
            "scale": np.log(scale),
            "room": room / scale,
            "fill": cases.in_hand / (top + 1),
            "from_holiday": _from_holiday(cases),
        } | {name: growths[name] for name in _AS_CONTEXT}
        guess = cases.in_hand + pickup + np.where(from_finals, 0, _prior_effect(linear, cases)) * scale
        return cls(cases, seats, similar, guess, scale, ceiling, from_finals, linear, _filled(context))

    @cached_property
    def earnings(self) -> fares.Earnings | None:
        """None if the curves have no revenue."""
        money = self.cases.curves.in_money
        return None if money is None else fares.Earnings.of(self.cases, money)

    @cached_property
    def of_revenue(self) -> "Features":
        """The same on the curves of revenue, for the cases whose `earnings` have a history."""
        earnings = self.earnings
        assert earnings
        at_yield = earnings.cases.in_units(earnings.of_tickets(np.minimum(self.guess, self.ceiling)))
        return Features.of(earnings.cases.where(earnings.has_history), at_yield[earnings.has_history])


def _all_growths(cases: Cases, paces: Columns, bases: Columns, pickup: np.ndarray) -> Columns:
    """Those of the departure itself, and their means over its market's other departures of the day."""
    own = paces | pace.last_year(cases) | fares.growths(cases)
    own["pickup"] = log_ratio(pickup, bases["month_mean"])
    own["weekday"] = log_ratio(bases["weekday_mean"], bases["quarter_mean"])
    return own | siblings.in_market(cases, {name: own[name] for name in _MARKET_WIDE})


def _highest_finals(cases: Cases, ceiling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95th percentile of the last quarter's finals, and the half-year's record. Both show unstated capacity."""
    finals = cases.finals(cases.recent(2 * QUARTER))
    return np.minimum(quantile(finals[:QUARTER], 0.95), ceiling), np.fmin(np.fmax.reduce(finals), ceiling)


def _squeeze(below_top: np.ndarray, below_record: np.ndarray, scale: np.ndarray) -> Columns:
    """Gaps that fall below 0 as the guess nears or passes the highest finals."""
    return {
        "over_top": np.minimum(below_top, 0),
        "near_top": np.minimum(below_top - _NEAR * scale, 0),
        "near_record": np.minimum(below_record - _NEAR * scale, 0),
    }


def _seasonal_gaps(cases: Cases, growths: Columns, usual: np.ndarray, pickup: np.ndarray) -> Columns:
    """How much more would be sold if the weekday's `usual` pickup rose as it did on last year's counterpart."""
    gaps = {}
    for name, weight in (("holiday", np.exp(-np.abs(_from_holiday(cases)) / _HOLIDAY_FADE)), ("last_year", 1)):
        lift = mean(np.array([growths[name], growths[f"market_{name}"]]))
        gaps[f"as_{name}"] = weight * (grown(usual, lift) - np.maximum(pickup, 0))
    return gaps


def _from_holiday(cases: Cases) -> np.ndarray:
    days = cases.curves.seasons.from_holiday[cases.departure]
    return np.where(cases.has_last_year & ~np.isnan(days), days, _NO_HOLIDAY)


def _prior_effect(linear: Columns, cases: Cases) -> np.ndarray:
    effects = PRIOR_EFFECTS | (FARE_EFFECTS if cases.unit is None else {})
    strengths = np.array([linear[name] for name in effects]).clip(-_STRONGEST, _STRONGEST)
    near, far = ((np.array(each)[:, None] * strengths).sum(axis=0) for each in zip(*effects.values(), strict=True))
    return np.asarray(near + (far - near) * np.minimum(np.log(cases.lead) / np.log(_FAR_LEAD), 1))


def _filled(columns: Columns) -> Columns:
    return {name: first_known(column, 0.0).astype(np.float32) for name, column in columns.items()}
