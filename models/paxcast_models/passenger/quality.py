"""How well probabilities rank and fit what happened. Scores and labels have shape (passengers,)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Flags = NDArray[np.bool_]

_ONE_SIDED_99 = 2.33  # standard errors
_TWO_SIDED_95 = 1.96


@dataclass(frozen=True)
class Accuracy:
    threshold: float
    precision: float
    recall: float
    f1: float

    @classmethod
    def at(cls, threshold: float, probability: Array, labels: Flags, *, balanced: bool) -> Self:
        """`balanced` weights the classes equally, which is what the paper's half-and-half test set estimates."""
        flagged = probability >= threshold
        recall, false_alarms = float(flagged[labels].mean()), float(flagged[~labels].mean())
        odds_against = 1.0 if balanced else float((~labels).sum() / labels.sum())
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
    """Its standard error, after DeLong."""
    pr_auc: float
    at_base_rate: Accuracy
    balanced: Accuracy
    """As in the paper: flagging whoever is likelier than average."""
    deciles: list[Decile]

    @classmethod
    def measure(cls, probability: Array, labels: Flags, threshold: float) -> Self:
        from sklearn.metrics import average_precision_score  # slow to import, and scoring does without

        auc, error = _mean_and_error(*_placements(probability, labels))
        order = np.lexsort((np.random.default_rng(0).random(len(labels)), -probability))  # ties fall at random
        base_rate = float(labels.mean())
        return cls(
            auc,
            error,
            float(average_precision_score(labels, probability)),
            Accuracy.at(threshold, probability, labels, balanced=False),
            Accuracy.at(base_rate, probability, labels, balanced=True),
            [
                Decile(
                    len(rows),
                    float(probability[rows].mean()),
                    observed := float(labels[rows].mean()),
                    observed / base_rate,
                )
                for rows in np.array_split(order, min(10, len(order)))
            ],
        )

    def beats_chance(self) -> bool:
        return self.roc_auc - _ONE_SIDED_99 * self.roc_auc_error > 0.5


@dataclass(frozen=True)
class Baseline:
    """Sorting the same passengers by one figure, such as their spend."""

    name: str
    roc_auc: float
    lead: float
    """The model's ROC-AUC less this one."""
    margin: float
    """Half the width of the lead's 95% interval. A smaller lead is within chance."""

    @classmethod
    def measure(cls, name: str, figure: Array, model_score: Array, labels: Flags) -> Self:
        ours, theirs = _placements(model_score, labels), _placements(figure, labels)
        lead, error = _mean_and_error(ours[0] - theirs[0], ours[1] - theirs[1])
        return cls(name, float(theirs[0].mean()), lead, _TWO_SIDED_95 * error)


def roc_auc(score: Array, labels: Flags) -> float:
    return float(_placements(score, labels)[0].mean())


def _placements(score: Array, labels: Flags) -> tuple[Array, Array]:
    """For each positive and for each negative, the share of the other class that it is rightly ranked against.

    The mean of either is the ROC-AUC (DeLong, DeLong and Clarke-Pearson, 1988). A tie counts half.
    """

    def share_below(own: Array, others: Array) -> Array:
        others = np.sort(others)
        return (others.searchsorted(own, "left") + others.searchsorted(own, "right")) / (2 * len(others))

    return share_below(score[labels], score[~labels]), 1 - share_below(score[~labels], score[labels])


def _mean_and_error(positives: Array, negatives: Array) -> tuple[float, float]:
    variance = sum(part.var(ddof=1) / len(part) for part in (positives, negatives))
    return float(positives.mean()), float(np.sqrt(variance))
