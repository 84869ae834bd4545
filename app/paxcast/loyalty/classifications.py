"""Scores with their flags, as rows for JSON or as a frame."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast.loyalty.population import Population
from paxcast.loyalty.schemas import Flagging
from paxcast_models.passenger.inputs import TIERS
from paxcast_models.passenger.model import Scores

SEGMENTS = ("low", "high", "dormant", "potential_high")  # the model's three, and the low who are flagged
UNKNOWN = -1
REASON_SEPARATOR = "; "
_UNKNOWN_REASON = "No trips are stored for this id."
_LACKS: dict[str | None, str] = {None: _UNKNOWN_REASON}  # by segment
_SEGMENT_NAMES, _TIER_NAMES = np.array([*SEGMENTS, None]), np.array([*TIERS, None])


class Row(msgspec.Struct, gc=False):
    """`schemas.Score`, in the form that is quickest to write."""

    passenger_id: str
    segment: str | None
    probability: float  # NaN is written as null
    potential_high_value: bool
    reasons: list[str]
    scored_on: str | None
    reason: str | None


@dataclass(frozen=True)
class Classifications:
    population: Population
    flagging: Flagging
    as_of: date
    passenger_ids: list[str] | pl.Series
    scores: Scores
    notes: tuple[str, ...] = ()

    @cached_property
    def flagged(self) -> NDArray[np.bool_]:
        flagged = self.scores.probability >= least_probability(self.population, self.flagging)
        if self.flagging.top:
            flagged[self.scores.ranking()[self.flagging.top :]] = False
        return flagged

    @cached_property
    def segments(self) -> NDArray[np.int8]:
        """Places in `SEGMENTS`, or `UNKNOWN`."""
        return np.where(self.flagged, np.int8(SEGMENTS.index("potential_high")), self.scores.segment)

    def heading(self) -> dict[str, object]:
        """The fields of `schemas.Scored`."""
        threshold = least_probability(self.population, self.flagging)
        if self.flagging.top and self.flagged.sum() == self.flagging.top:
            threshold = float(self.scores.probability[self.flagged].min())
        return heading(self.population, self.as_of, threshold, self.notes)

    def rows(self) -> list[Row]:
        ids = self.passenger_ids if isinstance(self.passenger_ids, list) else self.passenger_ids.to_list()
        segments, tiers = _SEGMENT_NAMES[self.segments].tolist(), _TIER_NAMES[self.scores.tier].tolist()
        probabilities, flags = self.scores.probability.tolist(), self.flagged.tolist()
        wordings, which = _wordings(self.population, self._reasons)
        reasons, lacks = map(wordings.__getitem__, which.tolist()), map(_LACKS.get, segments)
        return list(map(Row, ids, segments, probabilities, flags, reasons, tiers, lacks))

    @property
    def _reasons(self) -> NDArray[np.int16]:
        return np.where(self.flagged[:, None], self.scores.reasons, np.int16(-1))

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "passenger_id": pl.Series(self.passenger_ids, dtype=pl.String),
                "segment": pl.Series([*SEGMENTS, None]).gather(self.segments),
                "probability": pl.Series(self.scores.probability, nan_to_null=True),
                "potential_high_value": self.flagged,
                "reasons": reason_column(self.population, self._reasons),
                "scored_on": pl.Series([*TIERS, None]).gather(self.scores.tier),
                "reason": pl.Series([None, _UNKNOWN_REASON]).gather((self.segments == UNKNOWN).view(np.uint8)),
            }
        )


def least_probability(population: Population, flagging: Flagging) -> float:
    """The caller's threshold. Otherwise the model's, unless they ask for a number of passengers instead."""
    if flagging.threshold is not None:
        return flagging.threshold
    return 0.0 if flagging.top else population.model.threshold


def heading(population: Population, as_of: date, threshold: float, notes: tuple[str, ...] = ()) -> dict[str, object]:
    version = population.version
    if as_of < version.last_day:
        notes += (
            f"Version {version.id} learned from trips up to {version.last_day}, so these scores have hindsight. "
            f"For a fair test, train as of {as_of}.",
        )
    return {"as_of": as_of, "model_version": version.id, "threshold": threshold, "notes": list(notes)}


def reason_column(population: Population, places: NDArray[np.int16]) -> pl.Series:
    """Rows of `Scores.reasons` in words, joined by `REASON_SEPARATOR`."""
    wordings, which = _wordings(population, places)
    return pl.Series([REASON_SEPARATOR.join(words) or None for words in wordings], dtype=pl.String).gather(which)


def _wordings(population: Population, places: NDArray[np.int16]) -> tuple[list[list[str]], NDArray[np.intp]]:
    """Few rows of `Scores.reasons` differ: the words of those that do, and which of them each row has."""
    given = np.flatnonzero(places[:, 0] >= 0)
    which = np.zeros(len(places), np.intp)
    if not len(given):
        return [[]], which
    codes = places[given].astype(np.int64) @ (1 << 16) ** np.arange(places.shape[1])
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    which[given] = inverse + 1
    return [[], *map(population.model.worded, places[given[first]].tolist())], which
