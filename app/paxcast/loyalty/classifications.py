"""Scores with their flags, as rows for JSON or as a frame."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from paxcast.loyalty.schemas import Flagging
from paxcast.loyalty.scorer import Scorer
from paxcast_models.passenger.model import Scores, Texts
from paxcast_models.passenger.reasons import SEPARATOR

BRIEF = ("passenger_id", "segment", "probability", "potential_high_value")
DETAILS = (*BRIEF, "previous_segment", "lapse_probability", "expected_spend", "reasons")
"""The columns of a file of classifications, without and with details."""

_UNKNOWN = "No trips are stored for this id."


class Row(msgspec.Struct, gc=False):
    """`schemas.Score`, in the form that is quickest to write. NaN is written as null."""

    passenger_id: str
    segment: str | None
    probability: float
    potential_high_value: bool
    reasons: list[str]
    scored_on: str | None
    reason: str | None
    previous_segment: str | None
    lapse_probability: float
    expected_spend: float


@dataclass(frozen=True)
class Classifications:
    scorer: Scorer
    flagging: Flagging
    passenger_ids: list[str] | pl.Series
    scores: Scores
    """An unknown passenger has no segment."""
    notes: tuple[str, ...] = ()

    @cached_property
    def flagged(self) -> NDArray[np.bool_]:
        probability = self.scores.probability
        flagged = probability >= self.scorer.least_probability(self.flagging)
        if self.flagging.top:
            flagged[np.argsort(-probability, kind="stable")[self.flagging.top :]] = False
        return flagged

    def heading(self) -> dict[str, object]:
        """The fields of `schemas.Scored`."""
        threshold = self.scorer.least_probability(self.flagging)
        if self.flagging.top and self.flagged.sum() == self.flagging.top:
            threshold = float(self.scores.probability[self.flagged].min())
        return self.scorer.heading(threshold, *self.notes)

    def rows(self) -> list[Row]:
        columns = {name: values.tolist() for name, values in self._columns().items()}
        columns["reasons"] = [text.split(SEPARATOR) if text else [] for text in columns["reasons"]]
        ids = self.passenger_ids if isinstance(self.passenger_ids, list) else self.passenger_ids.to_list()
        return list(map(Row, ids, *columns.values()))

    def frame(self) -> pl.DataFrame:
        """The fields of `Row`, with the reasons as one text."""
        columns = (
            pl.Series(name, values.tolist(), pl.String)
            if values.dtype == object
            else pl.Series(name, values, nan_to_null=True)
            for name, values in self._columns().items()
        )
        return pl.DataFrame([pl.Series("passenger_id", self.passenger_ids, pl.String), *columns])

    def _columns(self) -> dict[str, Texts | NDArray[np.float64] | NDArray[np.bool_]]:
        scores, nothing = self.scores, np.array(None)
        return {
            "segment": np.where(self.flagged, np.array("potential_high", object), scores.segment),
            "probability": scores.probability,
            "potential_high_value": self.flagged,
            "reasons": np.where(self.flagged, scores.reasons, nothing),
            "scored_on": scores.scored_on,
            "reason": np.where(scores.segment.astype(bool), nothing, np.array(_UNKNOWN, object)),
            "previous_segment": scores.previous_segment,
            "lapse_probability": scores.lapse_probability,
            "expected_spend": scores.expected_spend,
        }
