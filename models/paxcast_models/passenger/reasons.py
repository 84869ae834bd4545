"""Why a passenger scores high, in plain words.

The classifier's own log-odds are approximated by a sum of effects, one for the level of each trait that people can
picture. A passenger's reasons are the traits that add most. Each compares them with the other low-value passengers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.coding import LEVELS, Coding
from paxcast_models.passenger.features import Columns, stack

MOST_REASONS = 3
_LEAST_EFFECT = 0.03  # on the log-odds
_RIDGE = 0.01

_WORDING = {  # when it is low, and when it is high
    "spend": ("", "Spent more than most in the window"),
    "trips": ("", "Took more trips than most in the window"),
    "recency": ("Travelled recently", ""),
    "trend": ("", "Travel picked up in the second half of the window"),
    "tenure": ("Is newer than most", "Has been a passenger longer than most"),
    "travel_days": ("", "Has travelled on more days than most"),
    "day_spend": ("", "Pays more per day of travel than most"),
    "age": ("Is younger than most", "Is older than most"),
    "holiday_share": ("Seldom travels on holidays", "Often travels on holidays"),
    "workday_share": ("Seldom travels on workdays", "Mostly travels on workdays"),
    "weekend_share": ("Seldom travels at weekends", "Often travels at weekends"),
    "idle_share": ("Seldom departs early or late in the day", "Often departs early or late in the day"),
    "normal_share": ("Seldom departs off-peak", "Often departs off-peak"),
    "busy_share": ("Seldom departs at peak hours", "Often departs at peak hours"),
    "first_share": ("", "Travels in first class"),
    "business_share": ("", "Travels in business class"),
    "mean_discount": ("Buys deeper discounts than most", "Pays nearer the full fare than most"),
}
_NOTHING_STANDS_OUT = "No single trait stands out: several small ones add up"


@dataclass(frozen=True)
class Reasons:
    names: tuple[str, ...]
    coding: Coding
    effects: NDArray[np.float64]
    """Shape (traits, 5): what each level adds to the log-odds, or 0 if it is no reason."""
    texts: tuple[str, ...]
    """For each trait and level in turn, and last for a passenger who has no reason."""
    fidelity: float
    """The share of the variance of the classifier's log-odds that the effects account for."""

    @classmethod
    def fit(cls, inputs: Columns, names: tuple[str, ...], log_odds: NDArray[np.float64]) -> Self:
        names = tuple(name for name in names if name in _WORDING)
        coding = Coding.fit(stack(inputs, names), cumulative=False)
        bits, target = coding.bits(stack(inputs, names)) - coding.shares.ravel(), log_odds - log_odds.mean()
        fitted = np.linalg.solve(
            bits.T @ bits + _RIDGE * len(bits) * np.diag(coding.shares.ravel() + 1e-6), target @ bits
        )
        fidelity = 1 - np.var(target - bits @ fitted) / max(np.var(target), 1e-12)

        effects = fitted.reshape(-1, LEVELS)
        effects -= (effects * coding.shares).sum(axis=1, keepdims=True)
        ranks = coding.shares.cumsum(axis=1) - coding.shares / 2
        texts = [
            _WORDING[name][int(rank > 0.5)] if abs(rank - 0.5) > 0.1 else ""
            for name, own in zip(names, ranks, strict=True)
            for rank in own
        ]
        worded = np.array(texts).reshape(effects.shape) != ""
        effects = np.where(worded & (effects >= _LEAST_EFFECT), effects, 0.0)
        return cls(names, coding, effects, (*texts, _NOTHING_STANDS_OUT), float(fidelity))

    def __call__(self, inputs: Columns) -> NDArray[np.intp]:
        """Shape (rows, 3): places in `texts`, strongest first, and then -1. The first is never -1."""
        x = stack(inputs, self.names).T
        cells = self.coding.levels(x.T).T + LEVELS * np.arange(len(x))[:, None]
        effects, rows = np.where(np.isnan(x), 0.0, self.effects.ravel()[cells]), np.arange(x.shape[1])
        places = []
        for otherwise in (len(self.texts) - 1, *[-1] * (MOST_REASONS - 1)):
            strongest = effects.argmax(axis=0), rows
            places.append(np.where(effects[strongest] > 0, cells[strongest], otherwise))
            effects[strongest] = 0
        return np.array(places).T
