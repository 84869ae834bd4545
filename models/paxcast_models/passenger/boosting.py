"""Gradient boosting, unconstrained: where people travel once a year, a recent trip speaks against another."""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from paxcast_models.passenger.features import Columns, stack
from paxcast_models.trees import Trees

_TREES_PER_INPUT = 6
_POSITIVES_PER_LEAF = 500


class Boosting(msgspec.Struct, frozen=True, tag="boosting"):
    names: tuple[str, ...]
    trees: Trees

    @classmethod
    def fit(cls, inputs: Columns, labels: NDArray[np.bool_], names: tuple[str, ...], seed: int) -> Self:
        from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import, and scoring does without

        model = HistGradientBoostingClassifier(
            max_iter=int(np.clip(_TREES_PER_INPUT * len(names), 60, 150)),
            learning_rate=0.05,
            max_leaf_nodes=int(np.clip(labels.sum() // _POSITIVES_PER_LEAF, 8, 16)),
            min_samples_leaf=40,
            l2_regularization=10,
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=seed,
        )
        return cls(names, Trees.of(model.fit(stack(inputs, names), labels)))

    def log_odds(self, inputs: Columns) -> NDArray[np.float64]:
        return self.trees.predict(stack(inputs, self.names))
