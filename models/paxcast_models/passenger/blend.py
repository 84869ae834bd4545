"""Several classifiers as one: a weighted mean of their log-odds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.boosting import Boosting
from paxcast_models.passenger.features import Columns
from paxcast_models.passenger.logistic import Logistic, fit_weights
from paxcast_models.passenger.network import Network

Member = Logistic | Boosting | Network

PRIOR_WEIGHTS = {"bg-nbd": 0.1, "logistic": 0.25, "boosting": 0.4, "rbm-gasa-bpnn": 0.25}
"""The members of `auto`, and their weights until the data says otherwise. The others also see BG/NBD's chance."""

_PENALTY = {True: 15.0, False: 50.0}
"""By whether validation ran forward. If it did not, it flatters the members that learn one period's quirks."""


@dataclass(frozen=True)
class Blend:
    members: dict[str, Member]
    weights: dict[str, float]

    def log_odds(self, inputs: Columns) -> NDArray[np.float64]:
        parts = [weight * self.members[name].log_odds(inputs) for name, weight in self.weights.items() if weight]
        return sum(parts[1:], parts[0])


def choose_weights(log_odds: Columns, labels: NDArray[np.bool_], forward: bool) -> dict[str, float]:
    """Weights that add up to 1, from each member's log-odds on validation rows."""
    prior = np.array([PRIOR_WEIGHTS.get(name, 1.0) for name in log_odds])
    prior /= prior.sum()
    weights, _ = fit_weights(np.column_stack(list(log_odds.values())), labels, prior, _PENALTY[forward], least=0.0)
    weights = weights / weights.sum() if weights.any() else prior
    return dict(zip(log_odds, weights.tolist(), strict=True))
