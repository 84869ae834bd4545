"""From a classifier's log-odds to probabilities at the real base rate, and the threshold for the flag."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from paxcast_models.passenger.logistic import fit_weights

_PENALTY = 5.0  # towards leaving the log-odds as they are
_REACH = 50.0


@dataclass(frozen=True)
class Calibration:
    """A rising line with two bends, so that it never changes the order of passengers."""

    knots: NDArray[np.float64]
    log_odds: NDArray[np.float64]

    @classmethod
    def fit(cls, raw: NDArray[np.float64], rises: NDArray[np.bool_]) -> Self:
        knots = np.unique([-_REACH, *np.quantile(raw, [0.5, 0.85]), _REACH])

        def stretches(x: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.clip(x[:, None], knots[:-1], knots[1:]) - np.clip(np.median(raw), knots[:-1], knots[1:])

        slopes, intercept = fit_weights(stretches(raw), rises, np.ones(len(knots) - 1), _PENALTY, least=0.1)
        return cls(knots, stretches(knots) @ slopes + intercept)

    def __call__(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(expit(np.interp(raw, self.knots, self.log_odds)).round(6))


def best_threshold(probability: NDArray[np.float64], rises: NDArray[np.bool_]) -> float:
    """The threshold that maximises F1.

    For calibrated probabilities that is half of the best F1, which is far steadier than where the best F1 was found.
    """
    order = np.argsort(-probability, kind="stable")
    ends = np.flatnonzero(np.diff(probability[order], append=-1))  # the last of each run of ties
    best_f1 = np.max(2 * np.cumsum(rises[order])[ends] / (ends + 1 + rises.sum()))
    return round(float(best_f1) / 2, 4)
