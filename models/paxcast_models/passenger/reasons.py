"""Why a passenger is likely to rise or to lapse, in plain words with their own figures.

The classifier's log-odds are approximated by a sum of effects, one for the level of each trait that people can picture.
A passenger's reasons are traits that add much, and among those the ones in which they differ most from the others who
score high. So a trait that every prospect shares is seldom given.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.coding import LEVELS, Coding
from paxcast_models.passenger.features import Columns, stack
from paxcast_models.passenger.inputs import mean_gap

MOST_REASONS = 3
SEPARATOR = "; "
_LEAST_EFFECT = 0.03  # on the log-odds
_LEAST_SHARE = 0.15  # of the passenger's strongest effect
_STANDS_OUT = 0.4  # deviations from the other high scorers, which a second or third reason needs
_RIDGE = 0.01
_LISTED = 0.9  # the quantile of log-odds above which passengers count as scoring high
_USUAL = 0.1  # A level whose rank is this near the median is neither low nor high.

Wording = Mapping[str, tuple[str, str]]
"""For each trait, what to say when it is low and when it is high. An empty text is never given as a reason."""

_ATTRIBUTES = {
    "age": ("Is younger than most: {}", "Is older than most: {}"),
    "holiday_share": ("Seldom travels on holidays: {}", "Often travels on holidays: {}"),
    "workday_share": ("Seldom travels on workdays: {}", "Mostly travels on workdays: {}"),
    "weekend_share": ("Seldom travels at weekends: {}", "Often travels at weekends: {}"),
    "idle_share": ("Seldom departs early or late in the day: {}", "Often departs early or late in the day: {}"),
    "normal_share": ("Seldom departs off-peak: {}", "Often departs off-peak: {}"),
    "busy_share": ("Seldom departs at peak hours: {}", "Often departs at peak hours: {}"),
    "first_share": ("", "Travels in first class: {}"),
    "business_share": ("", "Travels in business class: {}"),
    "mean_discount": ("Buys deeper discounts than most: pays {}", "Pays nearer the full fare than most: {}"),
}
RISING: Wording = _ATTRIBUTES | {
    "spend": ("", "Spent more than most in the window: {}"),
    "trips": ("", "Took more trips than most in the window: {}"),
    "recency": ("Travelled recently: {} ago", "May be due to travel again: the last trip was {} ago"),
    "trend": ("", "Travel picked up in the second half of the window: spent {} in it"),
    "tenure": ("Is newer than most: first travelled {} ago", "Has been a passenger longer than most: {}"),
    "travel_days": ("", "Has travelled on more days than most: {}"),
    "day_spend": ("", "Pays more per day of travel than most: {}"),
    "gap": ("Travels often: every {} on average", ""),
    "last_fare": ("", "The last fare was higher than most: {}"),
    "previous_spend": ("", "Spent more than most in the window before: {}"),
}
LAPSING: Wording = _ATTRIBUTES | {
    "spend": ("Spends little for a high-value passenger: {} in the window", ""),
    "trips": ("Took few trips for a high-value passenger: {} in the window", ""),
    "recency": ("", "Has not travelled for {}"),
    "trend": ("Travel fell off in the second half of the window: spent {} in it", ""),
    "tenure": ("Is newer than most: first travelled {} ago", ""),
    "travel_days": ("Has travelled on few days: {}", ""),
    "overdue": ("", "Is overdue: away for {} times their usual gap"),
    "last_fare": ("The last fare was low: {}", ""),
    "previous_spend": ("Spent little in the window before: {}", ""),
}
_NOTHING_STANDS_OUT = "No single trait stands out: spent {} in the window"


def _days(figure: float) -> str:
    return "1 day" if round(figure) == 1 else f"{figure:,.0f} days"


_WHOLE = "{:,.0f}".format
_FORMATS: dict[str, Callable[[float], str]] = {
    **{name: "{:.0%} of trips".format for name in _ATTRIBUTES if name.endswith("share")},
    **dict.fromkeys(("recency", "tenure", "gap"), _days),
    "mean_discount": "{:.0%} of the fare".format,
    "overdue": "{:.1f}".format,
}


def _figures(features: Columns) -> Columns:
    """Each trait in the units that people use. Most are features of the same name."""
    gap = mean_gap(features)
    return features | {
        "recency": features["days_since_last_trip"],
        "trend": features["recent_spend"],
        "tenure": features["days_since_first_trip"],
        "travel_days": features["lifetime_travel_days"],
        "day_spend": features["lifetime_spend"] / features["lifetime_travel_days"],
        "gap": gap,
        "overdue": features["days_since_last_trip"] / gap,
    }


@dataclass(frozen=True)
class Reasons:
    names: tuple[str, ...]
    coding: Coding
    effects: NDArray[np.float64]
    """Shape (traits, 5): what each level adds to the log-odds, or 0 if it is no reason."""
    scales: NDArray[np.float64]
    """Shape (traits, 5): one over the trait's deviation among high scorers, negative for its low levels."""
    centres: NDArray[np.float64]
    """Shape (traits,): its mean among them."""
    texts: tuple[str, ...]
    """For each trait and level in turn."""
    fidelity: float
    """The share of the variance of the classifier's log-odds that the effects account for."""

    @classmethod
    def fit(cls, inputs: Columns, names: tuple[str, ...], log_odds: NDArray[np.float64], wording: Wording) -> Self:
        names = tuple(name for name in wording if name in names or name == "spend")
        coding = Coding.fit(x := stack(inputs, names), cumulative=False)
        bits, target = coding.bits(x) - coding.shares.ravel(), log_odds - log_odds.mean()
        ridge = _RIDGE * len(bits) * np.diag(coding.shares.ravel() + 1e-6)
        fitted = np.linalg.solve(bits.T @ bits + ridge, target @ bits)
        fidelity = 1 - np.var(target - bits @ fitted) / max(np.var(target), 1e-12)

        effects = fitted.reshape(-1, LEVELS)
        effects -= (effects * coding.shares).sum(axis=1, keepdims=True)
        ranks = coding.shares.cumsum(axis=1) - coding.shares / 2
        texts = tuple(
            wording[name][int(rank > 0.5)] if abs(rank - 0.5) > _USUAL else ""
            for name, own in zip(names, ranks, strict=True)
            for rank in own
        )
        is_reason = (np.array(texts).reshape(effects.shape) != "") & (effects >= _LEAST_EFFECT)
        listed = np.ma.masked_invalid(x[log_odds >= np.quantile(log_odds, _LISTED)])
        scales = np.sign(ranks - 0.5) / np.maximum(listed.std(axis=0).filled(1), 1e-3)[:, None]
        return cls(names, coding, effects * is_reason, scales, listed.mean(axis=0).filled(0), texts, float(fidelity))

    def __call__(self, inputs: Columns, features: Columns) -> list[str]:
        """Each row's reasons, the most telling first, joined by `SEPARATOR`. There is always at least one."""
        x, figures = stack(inputs, self.names), stack(_figures(features), self.names)
        cells = self.coding.levels(x) + LEVELS * np.arange(len(self.names))
        effects = np.where(np.isnan(x + figures), 0, self.effects.ravel()[cells])
        adds_much = effects > _LEAST_SHARE * effects.max(axis=1, keepdims=True)
        distance = np.where(adds_much, (x - self.centres) * self.scales.ravel()[cells], -np.inf)
        rows, traits = np.arange(len(x))[:, None], np.argsort(-distance, axis=1, kind="stable")[:, :MOST_REASONS]
        counts = np.maximum((distance[rows, traits] > _STANDS_OUT).sum(axis=1), adds_much.any(axis=1))
        formats = [_FORMATS.get(name, _WHOLE) for name in self.names]
        each = cells[rows, traits].tolist(), figures[rows, traits].tolist(), counts.tolist(), features["spend"].tolist()
        return [
            SEPARATOR.join([self.texts[own[n]].format(formats[own[n] // LEVELS](shown[n])) for n in range(count)])
            or _NOTHING_STANDS_OUT.format(_WHOLE(spend))
            for own, shown, count, spend in zip(*each, strict=True)
        ]
