"""Gradient boosting: small trees, which may not say that spending more or travelling more makes a rise less likely."""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from paxcast_models.passenger.features import Columns, stack
from paxcast_models.passenger.inputs import DIRECTIONS
from paxcast_models.trees import Trees


class Boosting(msgspec.Struct, frozen=True, tag="boosting"):
    names: tuple[str, ...]
    trees: Trees

    @classmethod
    def fit(cls, inputs: Columns, rises: NDArray[np.bool_], names: tuple[str, ...], seed: int) -> Self:
        from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import, and scoring does without

        model = HistGradientBoostingClassifier(
            max_iter=48,
            learning_rate=0.1,
            max_leaf_nodes=int(np.clip(rises.sum() // 200, 6, 16)),
            min_samples_leaf=40,
            l2_regularization=10,
            max_features=0.5,
            max_bins=63,
            monotonic_cst=[DIRECTIONS.get(name, 0) for name in names],
            early_stopping=False,
            random_state=seed,
        )
        with threadpool_limits(1):  # trees this small gain nothing from threads, and stall if a core is busy
            return cls(names, Trees.of(model.fit(stack(inputs, names), rises)))

    def log_odds(self, inputs: Columns) -> NDArray[np.float64]:
        return self.trees.predict(stack(inputs, self.names))
