"""How good a passenger model is, and what it was trained on."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from paxcast_models.passenger.columns import PAPER_ATTRIBUTES, RFM
from paxcast_models.passenger.examples import Cutoff
from paxcast_models.passenger.network import Convergence
from paxcast_models.passenger.quality import Array, Baseline, Flags, Quality


@dataclass(frozen=True)
class MemberAccuracy:
    """One member of the model, or the floor, on the low-value validation rows."""

    name: str
    weight: float
    roc_auc: float
    pr_auc: float
    top_decile_lift: float

    @classmethod
    def measure(cls, name: str, weight: float, score: Array, rises: Flags) -> Self:
        quality = Quality.measure(score, rises, 0)
        return cls(name, weight, quality.roc_auc, quality.pr_auc, quality.deciles[0].lift)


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
    summary: str
    validation: str
    """`forward` in time, or on `held-out passengers` when there are under three windows of history."""
    cutoffs: list[tuple[date, int]]
    """Each day that examples were taken from, and its window. Validation and the classes use the first."""
    training_rows: int
    validation_rows: int
    base_rate: float
    quality: Quality
    """Of rising, among the low."""
    lapsing: Quality | None
    """Among the high, unless too few of them lapsed or stayed to tell."""
    spend_error_ratio: float | None
    """The absolute error of expected spend, over that of repeating the last window's."""
    members: list[MemberAccuracy]
    baselines: list[Baseline]
    floor: MemberAccuracy
    """Ranking by today's value."""
    tiers: dict[str, TierReport]
    classes: list[ClassProfile]
    correlations: dict[str, float | None]
    """Pearson's, of each of the paper's attributes with value; none where it is unknown or never varies."""
    convergence: Convergence | None


def summary(rising: Quality, spend: Baseline) -> str:
    """Whether the model is worth using, in words."""
    if not rising.beats_chance():
        return (
            f"The model flags nobody, because it is no better than chance at finding who rises: its ROC-AUC is "
            f"{rising.roc_auc:.3f} with a standard error of {rising.roc_auc_error:.3f}, where chance scores 0.5."
        )
    verdict = "better than" if spend.lead > 0 else "worse than"
    verdict = verdict if abs(spend.lead) > spend.margin else "within chance of"
    return (
        f"At finding who rises, the model is {verdict} sorting by spend: its ROC-AUC is {rising.roc_auc:.3f} against "
        f"{spend.roc_auc:.3f}, a difference of {spend.lead:+.3f} ± {spend.margin:.3f}."
    )


def class_profiles(cutoff: Cutoff) -> list[ClassProfile]:
    now, later = cutoff.rows.high, cutoff.rows.high_later
    classes = {"high": now & later, "potential": ~now & later, "low": ~now & ~later, "lapsed": now & ~later}
    return [
        ClassProfile(
            name, int(rows.sum()), *(float(cutoff.features[c][rows].mean()) if rows.any() else None for c in RFM)
        )
        for name, rows in classes.items()
    ]


def correlations(cutoff: Cutoff) -> dict[str, float | None]:
    def with_value(attribute: Array) -> float | None:
        pair = np.array([attribute, cutoff.rows.inputs["value"]])[:, ~np.isnan(attribute)]
        return float(np.corrcoef(pair)[0, 1]) if pair.size and np.ptp(pair, axis=1).all() else None

    return {name: with_value(cutoff.features[name]) for name in PAPER_ATTRIBUTES}
