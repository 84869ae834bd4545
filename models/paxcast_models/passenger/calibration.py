"""From a classifier's log-odds to probabilities at the real base rate, and the threshold for the flag."""

from dataclasses import dataclass, replace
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
    def fit(cls, raw: NDArray[np.float64], labels: NDArray[np.bool_]) -> Self:
        knots = np.unique([-_REACH, *np.quantile(raw, [0.5, 0.85]), _REACH])

        def stretches(x: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.clip(x[:, None], knots[:-1], knots[1:]) - np.clip(np.median(raw), knots[:-1], knots[1:])

        slopes, intercept = fit_weights(stretches(raw), labels, np.ones(len(knots) - 1), _PENALTY, least=0.1)
        return cls(knots, stretches(knots) @ slopes + intercept)

    def centred(self, raw: NDArray[np.float64], labels: NDArray[np.bool_]) -> Self:
        """Shifted so that the mean probability of `raw` is the share of `labels`, which holds both classes."""
        from scipy.optimize import brentq  # slow to import, and scoring does without

        log_odds = np.clip(np.interp(raw, self.knots, self.log_odds), -_REACH, _REACH)
        shift = brentq(lambda shift: expit(log_odds + shift).mean() - labels.mean(), -2 * _REACH, 2 * _REACH)
        return replace(self, log_odds=self.log_odds + shift)

    def __call__(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        """Probabilities of six decimals, below 1."""
        return np.asarray(np.minimum(expit(np.interp(raw, self.knots, self.log_odds)).round(6), 0.999999))


def best_threshold(probability: NDArray[np.float64], labels: NDArray[np.bool_]) -> float:
    """The threshold that maximises F1, or the base rate if that is higher.

    For calibrated probabilities the first is half of the best F1, which is far steadier than where the best F1 was
    found. The second keeps a weak model, whose best F1 comes from flagging everybody, to those likelier than average.
    """
    order = np.argsort(-probability, kind="stable")
    ends = np.flatnonzero(np.diff(probability[order], append=-1))  # the last of each run of ties
    best_f1 = np.max(2 * np.cumsum(labels[order])[ends] / (ends + 1 + labels.sum()))
    return round(float(max(best_f1 / 2, labels.mean())), 4)
