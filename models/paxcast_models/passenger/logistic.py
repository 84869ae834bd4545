"""Logistic regression. On one input, it turns today's value or BG/NBD's chance into a probability."""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from paxcast_models.passenger.columns import ATTRIBUTES
from paxcast_models.passenger.features import Columns, stack

_REACH = 5.0  # deviations from the mean, beyond which an input says no more
_PENALTY = 100.0  # The inputs overlap a great deal; this much spreads the weight among them.
_PENALTIES = dict.fromkeys(ATTRIBUTES, 300.0) | {"chance": 10.0}  # most attributes say little, and BG/NBD says much


class Logistic(msgspec.Struct, frozen=True, tag="logistic"):
    names: tuple[str, ...]
    means: NDArray[np.float64]
    deviations: NDArray[np.float64]
    weights: NDArray[np.float64]
    intercept: float

    @classmethod
    def fit(cls, inputs: Columns, labels: NDArray[np.bool_], names: tuple[str, ...]) -> Self:
        x = stack(inputs, names)
        means, deviations = np.nanmean(x, axis=0), np.maximum(np.nanstd(x, axis=0), 1e-6)
        penalty = np.array([_PENALTIES.get(name, _PENALTY) for name in names]) if len(names) > 1 else 1.0
        weights, intercept = fit_weights(_standardised(x, means, deviations), labels, np.zeros(len(names)), penalty)
        return cls(names, means, deviations, weights, intercept)

    def log_odds(self, inputs: Columns) -> NDArray[np.float64]:
        return _standardised(stack(inputs, self.names), self.means, self.deviations) @ self.weights + self.intercept


def fit_weights(
    x: NDArray[np.float64],
    labels: NDArray[np.bool_],
    prior: NDArray[np.float64],
    penalty: float | NDArray[np.float64],
    least: float | None = None,
) -> tuple[NDArray[np.float64], float]:
    """The weights, none below `least`, and intercept that minimise log loss + penalty / 2 * |weights - prior|^2."""
    from scipy.optimize import minimize  # slow to import, and scoring does without

    def loss(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, log_odds = parameters[:-1], x @ parameters[:-1] + parameters[-1]
        residual, pull = expit(log_odds) - labels, weights - prior
        total = np.logaddexp(0, log_odds).sum() - log_odds[labels].sum() + penalty / 2 * pull @ pull
        return total / len(x), np.append(residual @ x + penalty * pull, residual.sum()) / len(x)

    bounds = [(least, None)] * len(prior) + [(None, None)]
    best = minimize(loss, np.append(prior, 0.0), jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 1e-7}).x
    return best[:-1], float(best[-1])


def _standardised(
    x: NDArray[np.float64], means: NDArray[np.float64], deviations: NDArray[np.float64]
) -> NDArray[np.float64]:
    """An unknown input becomes 0, and so counts neither for nor against."""
    z = np.minimum(np.maximum((x - means) / deviations, -_REACH), _REACH)
    z[np.isnan(z)] = 0
    return z
