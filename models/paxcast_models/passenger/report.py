"""How good a passenger model is, and what it was trained on."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.columns import ATTRIBUTES, RFM
from paxcast_models.passenger.examples import Cutoff
from paxcast_models.passenger.network import Convergence

Array = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Accuracy:
    threshold: float
    precision: float
    recall: float
    f1: float

    @classmethod
    def at(cls, threshold: float, probability: Array, rises: Flags, *, balanced: bool) -> Self:
        """`balanced` weights the classes equally, which is what the paper's half-and-half test set estimates."""
        flagged = probability >= threshold
        recall, false_alarms = float(flagged[rises].mean()), float(flagged[~rises].mean())
        odds_against = 1.0 if balanced else float((~rises).sum() / rises.sum())
        precision = recall / max(recall + false_alarms * odds_against, 1e-12)
        return cls(threshold, precision, recall, 2 * precision * recall / max(precision + recall, 1e-12))


@dataclass(frozen=True)
class Decile:
    """A tenth of the passengers; the first has the highest probabilities."""

    passengers: int
    predicted: float
    observed: float
    lift: float


@dataclass(frozen=True)
class Quality:
    roc_auc: float
    roc_auc_error: float
    """Its standard error, after Hanley and McNeil."""
    pr_auc: float
    at_base_rate: Accuracy
    balanced: Accuracy
    """As in the paper: flagging whoever is likelier than average to rise."""
    deciles: list[Decile]

    @classmethod
    def measure(cls, probability: Array, rises: Flags, threshold: float) -> Self:
        from sklearn.metrics import average_precision_score, roc_auc_score  # slow to import, and scoring does without

        auc, rose, stayed = float(roc_auc_score(rises, probability)), int(rises.sum()), int((~rises).sum())
        spread = (rose - 1) * (auc / (2 - auc) - auc**2) + (stayed - 1) * (2 * auc**2 / (1 + auc) - auc**2)
        order = np.lexsort((np.random.default_rng(0).random(len(rises)), -probability))  # ties fall at random
        base_rate = float(rises.mean())
        return cls(
            auc,
            float(np.sqrt(max(auc * (1 - auc) + spread, 0) / (rose * stayed))),
            float(average_precision_score(rises, probability)),
            Accuracy.at(threshold, probability, rises, balanced=False),
            Accuracy.at(base_rate, probability, rises, balanced=True),
            [
                Decile(
                    len(rows),
                    float(probability[rows].mean()),
                    observed := float(rises[rows].mean()),
                    observed / base_rate,
                )
                for rows in np.array_split(order, min(10, len(order)))
            ],
        )


@dataclass(frozen=True)
class MemberAccuracy:
    """One member of the model, or the floor, on the validation rows."""

    name: str
    weight: float
    roc_auc: float
    pr_auc: float
    top_decile_lift: float


@dataclass(frozen=True)
class ClassProfile:
    """One of the paper's four classes, with its means on the cut-off day."""

    name: str
    passengers: int
    days_since_last_trip: float | None
    trips: float | None
    spend: float | None


@dataclass(frozen=True)
class TierReport:
    inputs: list[str]
    members: list[MemberAccuracy]
    roc_auc: float
    reason_fidelity: float


@dataclass(frozen=True)
class Report:
    validation: str
    """`forward` in time, or on `held-out passengers` when there are under three windows of history."""
    cutoffs: list[tuple[date, int]]
    """Each day that examples were taken from, and its window. Validation and the classes use the first."""
    training_rows: int
    validation_rows: int
    base_rate: float
    quality: Quality
    members: list[MemberAccuracy]
    floor: MemberAccuracy
    """Ranking by today's value."""
    tiers: dict[str, TierReport]
    classes: list[ClassProfile]
    correlations: dict[str, float | None]
    """Pearson's, of each of the paper's attributes with value; none where it is unknown or never varies."""
    convergence: Convergence | None


def class_profiles(cutoff: Cutoff) -> list[ClassProfile]:
    now, later = cutoff.high, cutoff.high_later
    classes = {"high": now & later, "potential": ~now & later, "low": ~now & ~later, "lapsed": now & ~later}
    return [
        ClassProfile(
            name, int(rows.sum()), *(float(cutoff.features[c][rows].mean()) if rows.any() else None for c in RFM)
        )
        for name, rows in classes.items()
    ]


def correlations(cutoff: Cutoff) -> dict[str, float | None]:
    def with_value(attribute: Array) -> float | None:
        pair = np.array([attribute, cutoff.value])[:, ~np.isnan(attribute)]
        return float(np.corrcoef(pair)[0, 1]) if pair.size and np.ptp(pair, axis=1).all() else None

    return {name: with_value(cutoff.features[name]) for name in (*ATTRIBUTES, "trips")}
