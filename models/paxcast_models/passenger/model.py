"""A trained passenger model, and the one path by which any passenger is scored."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from paxcast_models.passenger.blend import Blend
from paxcast_models.passenger.calibration import Calibration
from paxcast_models.passenger.columns import ATTRIBUTES, HISTORY
from paxcast_models.passenger.features import Columns, take
from paxcast_models.passenger.inputs import TIERS, Tier, make_inputs
from paxcast_models.passenger.labels import ValueRule
from paxcast_models.passenger.lifetime import LifetimeModel
from paxcast_models.passenger.reasons import MOST_REASONS, Reasons
from paxcast_models.passenger.settings import Settings

LOW, HIGH, DORMANT = range(3)

_TILE_ROWS = 4096  # at a time, so that every intermediate array stays in the processor's cache
_TILES_WORTH_THREADS = 8


@dataclass(frozen=True)
class Classifier:
    blend: Blend
    calibration: Calibration
    reasons: Reasons


@dataclass(frozen=True)
class Scores:
    """One entry per passenger. The high and the dormant have NaN, -1 and no reasons."""

    segment: NDArray[np.int8]
    """`LOW`, `HIGH` or `DORMANT`. Which of the low are flagged depends on the caller's threshold."""
    probability: NDArray[np.float64]
    tier: NDArray[np.int8]
    """Which of `TIERS` gave the probability."""
    reasons: NDArray[np.int16]
    """Shape (passengers, 3): places in the model's `reason_texts`, strongest first, and then -1."""

    @classmethod
    def blank(cls, segment: NDArray[np.int8]) -> "Scores":
        rows = len(segment)
        tier, reasons = np.full(rows, -1, np.int8), np.full((rows, MOST_REASONS), -1, np.int16)
        return cls(segment, np.full(rows, np.nan), tier, reasons)

    def ranking(self) -> NDArray[np.intp]:
        """The rows that have a probability, likeliest first. Ties stay in their order."""
        rows = np.flatnonzero(self.segment == LOW)
        return rows[np.argsort(-self.probability[rows], kind="stable")]

    def take(self, rows: NDArray[np.intp]) -> "Scores":
        return Scores(self.segment[rows], self.probability[rows], self.tier[rows], self.reasons[rows])


@dataclass(frozen=True)
class PassengerModel:
    settings: Settings
    as_of: date
    standard: ValueRule
    """As of `as_of`. It serves only when no stored passenger is there to work out a fresh one from."""
    lifetime: LifetimeModel
    classifiers: dict[Tier, Classifier]
    """There is none for `attributes` if the training trips had none that varied."""
    threshold: float

    @cached_property
    def reason_texts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(text for each in self.classifiers.values() for text in each.reasons.texts if text))

    @cached_property
    def _reason_places(self) -> dict[Tier, NDArray[np.int16]]:
        place = {text: place for place, text in enumerate(self.reason_texts)}
        return {
            tier: np.array([*(place.get(text, -1) for text in classifier.reasons.texts), -1], np.int16)
            for tier, classifier in self.classifiers.items()
        }

    def worded(self, places: list[int]) -> list[str]:
        """A row of `Scores.reasons` in words."""
        return [self.reason_texts[place] for place in places if place >= 0]

    def score(self, features: Columns, standard: ValueRule, explain_from: float = 0.0) -> Scores:
        """Score each row by the richest classifier that it can. Probabilities from `explain_from` get reasons."""
        window_days = self.settings.window_days
        active = (features["trips"] > 0) & (features["days_since_last_trip"] < window_days)
        scores = Scores.blank(np.where(active, standard.is_high(features), np.int8(DORMANT)))
        np.copyto(scores.tier, self._tiers(features), where=scores.segment == LOW)

        def score_tile(tier: Tier, rows: NDArray[np.intp]) -> None:
            classifier, lifetime = self.classifiers[tier], self.lifetime if tier == "history" else None
            inputs = make_inputs(take(features, rows), standard, window_days, lifetime)
            scores.probability[rows] = chances = classifier.calibration(classifier.blend.log_odds(inputs))
            if len(likely := np.flatnonzero(chances >= explain_from)):
                scores.reasons[rows[likely]] = self._reason_places[tier][classifier.reasons(take(inputs, likely))]

        members = {tier: np.flatnonzero(scores.tier == TIERS.index(tier)) for tier in self.classifiers}
        tiles = [
            (tier, rows[at : at + _TILE_ROWS])
            for tier, rows in members.items()
            for at in range(0, len(rows), _TILE_ROWS)
        ]
        if len(tiles) < _TILES_WORTH_THREADS:
            for tile in tiles:
                score_tile(*tile)
        else:
            Parallel(n_jobs=-1, prefer="threads", batch_size=1)(delayed(score_tile)(*tile) for tile in tiles)
        return scores

    def unknown_attributes(self, features: Columns, scores: Scores) -> dict[str, int]:
        """For each attribute, how many rows lack it although their classifier would have used it."""
        counts = (_unknown(features, ATTRIBUTES) & (scores.tier > TIERS.index("rfm"))).sum(axis=1).tolist()
        return {name: count for name, count in zip(ATTRIBUTES, counts, strict=True) if count and name in self._used}

    @cached_property
    def _used(self) -> set[str]:
        return {name for member in self.classifiers["history"].blend.members.values() for name in member.names}

    def _tiers(self, features: Columns) -> NDArray[np.int8]:
        has_history = ~_unknown(features, HISTORY).any(axis=0)
        has_attribute = ~_unknown(features, ATTRIBUTES).all(axis=0) & ("attributes" in self.classifiers)
        return np.where(has_history, np.int8(TIERS.index("history")), has_attribute)


def _unknown(features: Columns, names: tuple[str, ...]) -> NDArray[np.bool_]:
    return np.array([np.isnan(features[name]) for name in names])
