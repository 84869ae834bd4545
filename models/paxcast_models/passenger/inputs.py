"""What the classifiers see: features in terms that mean the same on any day, for any window and length of history.

Time is counted in windows, and trips and spend as fractions of the high-value threshold.
"""

from typing import Literal

import numpy as np
from scipy.special import logit

from paxcast_models.passenger.columns import ATTRIBUTES
from paxcast_models.passenger.features import Columns
from paxcast_models.passenger.labels import ValueRule
from paxcast_models.passenger.lifetime import LifetimeModel

Tier = Literal["rfm", "attributes", "history"]
"""How much a feature row holds. Each tier adds to the one before, and has a classifier trained on just that."""

TIERS: tuple[Tier, ...] = ("rfm", "attributes", "history")

_DECAY_RATE = 0.72  # per window, of a trip's weight: about ln 2
_LEAST_CHANCE = 0.0001  # keeps BG/NBD's log-odds finite
_LOG_OFFSET = 0.02  # keeps the logarithm of no spend finite

_RFM = ("value", "recency", "trips", "spend", "fare")
_HISTORY = ("trend", "tenure", "travel_days", "day_spend", "lifetime_pace", "pace", "trip_pace", "spend_pace", "chance")
NAMES: dict[Tier, tuple[str, ...]] = {
    "rfm": _RFM,
    "attributes": (*_RFM, *ATTRIBUTES),
    "history": (*_RFM, *ATTRIBUTES, *_HISTORY),
}

DIRECTIONS = dict.fromkeys((*_RFM, *_HISTORY), 1) | {"recency": -1, "trend": 0, "tenure": 0}
"""Whether more of an input can only raise the chance of rising (1) or only lower it (-1)."""


def make_inputs(features: Columns, standard: ValueRule, window_days: int, lifetime: LifetimeModel | None) -> Columns:
    """For passengers with a trip in the window. Without `lifetime`, the inputs of the history tier are left out."""
    per_trip, per_spend = standard.worth
    trips, spend = features["trips"], per_spend * features["spend"]
    inputs = {name: features[name] for name in ATTRIBUTES} | {
        "value": standard.value(features) / max(standard.line, 0.01),
        "recency": features["days_since_last_trip"] / window_days,
    }
    amounts = {"trips": trips, "spend": spend, "fare": spend / trips}
    if lifetime:
        history = standard.history_days / window_days
        faded = _DECAY_RATE / (1 - 0.5**history)  # makes a weighted sum over this history into a rate per window
        lifetime_spend, weighted_spend = per_spend * features["lifetime_spend"], per_spend * features["weighted_spend"]
        recent = per_trip * features["recent_trips"] + per_spend * np.maximum(features["recent_spend"], 0)
        inputs |= {
            "trend": np.minimum(recent / (per_trip * trips + np.maximum(spend, 0)), 1),
            "tenure": np.minimum((features["days_since_first_trip"] + 1) / standard.history_days, 1),
            "chance": logit(
                _LEAST_CHANCE + (1 - 2 * _LEAST_CHANCE) * lifetime.crossing(features, window_days, per_trip, per_spend)
            ),
        }
        amounts |= {
            "travel_days": features["lifetime_travel_days"],
            "day_spend": lifetime_spend / features["lifetime_travel_days"],
            "lifetime_pace": (per_trip * features["lifetime_trips"] + lifetime_spend) / history,
            "pace": (per_trip * features["weighted_trips"] + weighted_spend) * faded,
            "trip_pace": features["weighted_trips"] * faded,
            "spend_pace": weighted_spend * faded,
        }
    logs = np.log(np.maximum(np.array(list(amounts.values())), 0) + _LOG_OFFSET)
    return inputs | dict(zip(amounts, logs, strict=True))
