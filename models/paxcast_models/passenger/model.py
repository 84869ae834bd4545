"""A trained passenger model, and the one path by which any passenger is scored."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from numpy.typing import NDArray

from paxcast_models.passenger.blend import Blend
from paxcast_models.passenger.calibration import Calibration
from paxcast_models.passenger.columns import ATTRIBUTES, HISTORY
from paxcast_models.passenger.features import Columns, is_known, take
from paxcast_models.passenger.inputs import TIERS, Tier, make_inputs
from paxcast_models.passenger.labels import ValueRules
from paxcast_models.passenger.lifetime import LifetimeModel
from paxcast_models.passenger.reasons import Reasons
from paxcast_models.passenger.settings import Settings
from paxcast_models.passenger.spend import SpendModel

NOBODY = 1.0
"""The threshold of a model that is no better than chance. No probability reaches it."""

_TILE_ROWS = 4096  # at a time, so that every intermediate array stays in the processor's cache
_TILES_WORTH_THREADS = 8
_NUMBERS = ("probability", "lapse_probability", "expected_spend")

Texts = NDArray[np.object_]


@dataclass(frozen=True)
class Outcome:
    """Turns the log-odds of rising, or of lapsing, into a probability and its reasons."""

    calibration: Calibration
    reasons: Reasons


@dataclass(frozen=True)
class Classifier:
    blend: Blend
    """Gives anybody's log-odds of being high value one window later."""
    rising: Outcome
    lapsing: Outcome
    spend: SpendModel


@dataclass(frozen=True)
class Scores:
    """Every array has shape (passengers,). What does not apply to a passenger is NaN or None."""

    segment: Texts
    """`low`, `high` or `dormant`. Which of the low are flagged depends on the caller's threshold."""
    probability: NDArray[np.float64]
    """Of rising, for the low."""
    reasons: Texts
    scored_on: Texts
    """The `Tier` whose classifier gave the figures."""
    previous_segment: Texts
    lapse_probability: NDArray[np.float64]
    """For the high."""
    expected_spend: NDArray[np.float64]
    """In the next window, for the low and the high."""

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        return cls(*(frame[name].to_numpy() for name in cls.__dataclass_fields__))

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(
            pl.Series(name, values, nan_to_null=True)
            if name in _NUMBERS
            else pl.Series(name, values.tolist(), pl.String)
            for name, values in vars(self).items()
        )


@dataclass(frozen=True)
class PassengerModel:
    settings: Settings
    as_of: date
    rules: ValueRules
    """As of `as_of`. They serve only when no stored passenger is there to work out fresh ones from."""
    lifetime: LifetimeModel | None
    classifiers: dict[Tier, Classifier]
    """There is one for `rfm`, and for each richer tier that the training data had."""
    threshold: float
    lapse_threshold: float
    summary: str
    """How well it ranks those who rise, in words."""

    def score(self, features: Columns, rules: ValueRules, explain_from: float | None = None) -> Scores:
        """Score each row of all the `FEATURES` by the richest classifier that it can.

        Everybody active gets reasons, or with `explain_from` only the low whose probability reaches it.
        """
        window_days, count = self.settings.window_days, len(features["trips"])
        segment, previous_segment = rules.segments(features, window_days)
        probability, lapse_probability, expected_spend = np.full((3, count), np.nan)
        reasons, scored_on = np.full((2, count), None)
        is_high, tiers = segment == "high", np.where(segment == "dormant", -1, self._tiers(features))

        def score_tile(tier: Tier, rows: NDArray[np.intp]) -> None:
            classifier, own, high = self.classifiers[tier], take(features, rows), is_high[rows]
            inputs = make_inputs(own, rules.current, window_days, self.lifetime if tier == "history" else None)
            log_odds, scored_on[rows] = classifier.blend.log_odds(inputs), tier
            expected_spend[rows] = (classifier.spend.predict(inputs) / rules.current.worth[1]).round(2)
            for outcome, members, sign, chances, least in (
                (classifier.rising, ~high, 1, probability, explain_from or 0),
                (classifier.lapsing, high, -1, lapse_probability, 0 if explain_from is None else NOBODY),
            ):
                if members.any():
                    chances[rows[members]] = outcome.calibration(sign * log_odds[members])
                    if len(likely := np.flatnonzero(chances[rows] >= least)):
                        reasons[rows[likely]] = outcome.reasons(take(inputs, likely), take(own, likely))

        members = {tier: np.flatnonzero(tiers == TIERS.index(tier)) for tier in self.classifiers}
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
        return Scores(segment, probability, reasons, scored_on, previous_segment, lapse_probability, expected_spend)

    def unknown_attributes(self, features: Columns, scores: Scores) -> dict[str, int]:
        """For each attribute, how many rows lack it although their classifier would have used it."""
        would_use = (scores.scored_on == "attributes") | (scores.scored_on == "history")
        counts = (~is_known(features, ATTRIBUTES) & would_use).sum(axis=1).tolist()
        return {name: count for name, count in zip(ATTRIBUTES, counts, strict=True) if count and name in self._used}

    @cached_property
    def _used(self) -> set[str]:
        members = (member for classifier in self.classifiers.values() for member in classifier.blend.members.values())
        return {name for member in members for name in member.names}

    def _tiers(self, features: Columns) -> NDArray[np.intp]:
        """Each row's place in `TIERS`."""
        has_history = is_known(features, HISTORY).all(axis=0) & ("history" in self.classifiers)
        has_attribute = is_known(features, ATTRIBUTES).any(axis=0) & ("attributes" in self.classifiers)
        return np.where(has_history, TIERS.index("history"), has_attribute)
