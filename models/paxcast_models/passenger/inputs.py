"""What the classifiers see: features in terms that mean the same on any day, for any window and length of history.

Time is counted in windows, and trips and spend as fractions of the high-value threshold.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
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
_TWO_WINDOWS = 1.9  # of history, without which the previous window is not on record

_RFM = ("value", "recency", "trips", "spend", "fare")
_HISTORY = ("trend", "tenure", "travel_days", "day_spend", "lifetime_pace", "pace", "trip_pace", "spend_pace", "chance")
_RHYTHM = (
    "gap",
    "last_gap",
    "irregularity",
    "overdue",
    "last_fare",
    "highest_fare",
    "previous_trips",
    "previous_spend",
)
NAMES: dict[Tier, tuple[str, ...]] = {
    "rfm": _RFM,
    "attributes": (*_RFM, *ATTRIBUTES),
    "history": (*_RFM, *ATTRIBUTES, *_HISTORY, *_RHYTHM),
}


def make_inputs(features: Columns, rule: ValueRule, window_days: int, lifetime: LifetimeModel | None) -> Columns:
    """The `NAMES` of passengers with a trip in the window. Without `lifetime`, the history tier's are left out.

    Amounts are given as logarithms. Beside them come `last_spend` and `lifetime_forecast`, the spend of this window and
    BG/NBD's for the next, which are not.
    """
    per_trip, per_spend = rule.worth
    trips, spend = features["trips"], per_spend * features["spend"]
    inputs = {name: features[name] for name in ATTRIBUTES} | {
        "value": rule.value(features) / max(rule.line, 0.01),
        "recency": features["days_since_last_trip"] / window_days,
        "last_spend": np.maximum(spend, 0),
    }
    amounts = {"trips": trips, "spend": spend, "fare": spend / trips}
    if lifetime:
        history, features = rule.history_days / window_days, with_rhythm(features, window_days)
        faded = _DECAY_RATE / (1 - 0.5**history)  # makes a weighted sum over this history into a rate per window
        lifetime_spend, weighted_spend = per_spend * features["lifetime_spend"], per_spend * features["weighted_spend"]
        recent = per_trip * features["recent_trips"] + per_spend * np.maximum(features["recent_spend"], 0)
        crossing = lifetime.crossing(features, window_days, per_trip, per_spend)
        gap, on_record = mean_gap(features), 1.0 if history >= _TWO_WINDOWS else np.nan
        inputs |= {
            "trend": np.minimum(recent / (per_trip * trips + inputs["last_spend"]), 1),
            "tenure": np.minimum((features["days_since_first_trip"] + 1) / rule.history_days, 1),
            "chance": logit(_LEAST_CHANCE + (1 - 2 * _LEAST_CHANCE) * crossing),
            "irregularity": features["gap_deviation_days"] / gap,
            "lifetime_forecast": per_spend * lifetime.expected_spend(features, window_days),
        }
        amounts |= {
            "travel_days": features["lifetime_travel_days"],
            "day_spend": lifetime_spend / features["lifetime_travel_days"],
            "lifetime_pace": (per_trip * features["lifetime_trips"] + lifetime_spend) / history,
            "pace": (per_trip * features["weighted_trips"] + weighted_spend) * faded,
            "trip_pace": features["weighted_trips"] * faded,
            "spend_pace": weighted_spend * faded,
            "gap": gap / window_days,
            "last_gap": features["last_gap_days"] / window_days,
            "overdue": features["days_since_last_trip"] / gap,
            "last_fare": per_spend * features["last_fare"],
            "highest_fare": per_spend * features["highest_fare"],
            "previous_trips": on_record * features["previous_trips"],
            "previous_spend": on_record * per_spend * features["previous_spend"],
        }
    logs = np.log(np.maximum(np.array(list(amounts.values())), 0) + _LOG_OFFSET)
    return inputs | dict(zip(amounts, logs, strict=True))


def mean_gap(features: Columns) -> NDArray[np.float64]:
    """The mean days between days of travel, shape (passengers,). NaN for those with only one such day."""
    gaps = features["lifetime_travel_days"] - 1
    span = features["days_since_first_trip"] - features["days_since_last_trip"]
    return np.maximum(span / np.where(gaps > 0, gaps, np.nan), 1)


def with_rhythm(features: Columns, window_days: int) -> Columns:
    """Fill in what rows of the history tier leave out of `RHYTHM`, as if they had travelled and paid evenly."""
    gap, fare = mean_gap(features), features["lifetime_spend"] / features["lifetime_trips"]
    earlier_windows = np.maximum(features["days_since_first_trip"] / window_days - 1, 1)
    estimates = {
        "last_gap_days": gap,
        "gap_deviation_days": np.where(features["lifetime_travel_days"] > 2, gap, np.nan),  # as in a Poisson process
        "last_fare": features["spend"] / features["trips"],
        "highest_fare": np.maximum(fare, features["spend"] / features["trips"]),
        "previous_trips": (features["lifetime_trips"] - features["trips"]) / earlier_windows,
        "previous_spend": (features["lifetime_spend"] - features["spend"]) / earlier_windows,
    }
    given = np.array([features[name] for name in estimates])
    return features | dict(zip(estimates, np.where(np.isnan(given), list(estimates.values()), given), strict=True))
