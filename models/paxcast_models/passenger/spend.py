"""Next window's expected spend: Poisson trees that rescale this window's, averaged with BG/NBD's forecast."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.features import Columns, stack
from paxcast_models.trees import Trees

_FLOOR = 0.1  # added to this window's spend, so that somebody who paid nothing may yet pay
_HEAVIEST = 3.0  # A passenger weighs as much as they spend, up to this many high-value thresholds.
_LARGEST_GROWTH = 30.0  # keeps one freak fare from teaching the trees


@dataclass(frozen=True)
class SpendModel:
    """All amounts are fractions of the high-value threshold, as in `make_inputs`."""

    names: tuple[str, ...]
    trees: Trees

    @classmethod
    def fit(cls, inputs: Columns, next_spend: NDArray[np.float64], names: tuple[str, ...], seed: int) -> Self:
        from sklearn.ensemble import HistGradientBoostingRegressor  # slow to import, and scoring does without

        model = HistGradientBoostingRegressor(
            loss="poisson",
            max_iter=60,
            learning_rate=0.08,
            max_leaf_nodes=8,
            min_samples_leaf=40,
            l2_regularization=10,
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=seed,
        )
        base = inputs["last_spend"] + _FLOOR
        growth = np.clip(next_spend / base, 1e-9, _LARGEST_GROWTH)  # above 0, since a log may hold no fares at all
        weights = np.minimum(base, _HEAVIEST)
        return cls(names, Trees.of(model.fit(stack(inputs, names), growth, sample_weight=weights / weights.mean())))

    def predict(self, inputs: Columns) -> NDArray[np.float64]:
        """Shape (passengers,). Rows without a history have only the trees' forecast."""
        learned: NDArray[np.float64] = np.exp(self.trees.predict(stack(inputs, self.names)))
        learned *= inputs["last_spend"] + _FLOOR
        lifetime = inputs["lifetime_forecast"] if "chance" in self.names else learned
        return (learned + np.where(np.isnan(lifetime), learned, lifetime)) / 2
