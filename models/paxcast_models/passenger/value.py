"""A passenger's value: recency, frequency and money on a common scale, weighted as in the paper (section 1.1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.features import Columns

BETA = (0.0862, 0.2701, 0.6437)
"""The weights of R, F and M, which the paper took from ten experts."""


def rfm(features: Columns) -> NDArray[np.float64]:
    """Shape (passengers, 3): minus the days since the last trip, trips and spend."""
    return np.array([-features["days_since_last_trip"], features["trips"], features["spend"]]).T


def value(scaled: NDArray[np.float64]) -> NDArray[np.float64]:
    """V of each row of scaled R, F and M. Not a matrix product, whose last bit depends on the size of the batch."""
    return BETA[0] * scaled[:, 0] + BETA[1] * scaled[:, 1] + BETA[2] * scaled[:, 2]


@dataclass(frozen=True)
class Scale:
    """Min-max scaling of R, F and M; each field has shape (3,)."""

    low: NDArray[np.float64]
    span: NDArray[np.float64]

    @classmethod
    def fit(cls, raw: NDArray[np.float64], cap: float = 100) -> Self:
        """Span each column from its least value to its greatest, or for F and M to their `cap` percentile."""
        low = raw.min(axis=0)
        high = np.array([raw[:, 0].max(), *np.percentile(raw[:, 1:], cap, axis=0)])
        return cls(low, np.where(high > low, high - low, 1.0))

    def __call__(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.minimum(np.maximum((raw - self.low) / self.span, 0.0), 1.0)
