"""Boosted trees as plain arrays: fitted by scikit-learn, stored and served without it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

MAX_LEAVES = 32  # a tree's leaves are the bits of one integer
_TILE = 1024  # rows at a time, so that their bit masks stay in the CPU's cache


@dataclass(frozen=True)
class Trees:
    """A sum of trees. The first five fields have one entry per split; a tree's leaves are numbered from the left.

    A row that goes right at a split cannot reach the leaves to its left, and ends in the first leaf that no split
    rules out (the QuickScorer idea). That takes one look-up per feature for all trees at once.
    """

    tree: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # greater values go right
    missing_right: np.ndarray
    left_leaves: np.ndarray  # bit mask
    values: np.ndarray  # (trees, MAX_LEAVES)
    baseline: float

    @classmethod
    def of(cls, model: Any) -> "Trees":
        """Convert a fitted HistGradientBoostingRegressor or two-class HistGradientBoostingClassifier.

        Its features must be numeric, and its trees have at most MAX_LEAVES leaves. scikit-learn has no public view
        of these trees, so this reads private attributes, and pyproject.toml allows only the versions that are tested.
        """
        splits: list[tuple[int, int, float, bool, int]] = []
        values = np.zeros((len(model._predictors), MAX_LEAVES))

        def walk(tree: int, nodes: np.ndarray, at: int, first: int) -> int:
            """Record the branch under node `at`, whose leaves start at `first`, and give the next free leaf."""
            node = nodes[at]
            if node["is_leaf"]:
                values[tree, first] = node["value"]
                return first + 1
            middle = walk(tree, nodes, node["left"], first)
            left = (1 << middle) - (1 << first)
            splits.append((tree, node["feature_idx"], node["num_threshold"], not node["missing_go_to_left"], left))
            return walk(tree, nodes, node["right"], middle)

        for tree, (predictor,) in enumerate(model._predictors):
            walk(tree, predictor.nodes, 0, 0)
        table = np.array(splits, dtype="i4,i4,f8,?,u4")
        trees, features, thresholds, missing, masks = (table[f"f{n}"].copy() for n in range(5))
        return cls(trees, features, thresholds, missing, masks, values, float(model._baseline_prediction.item()))

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The raw score of each row of `x` (rows, features): a regressor's value or a classifier's log-odds."""
        result = np.empty(len(x))
        first_leaf = np.arange(len(self.values)) * MAX_LEAVES
        for start in range(0, len(x), _TILE):
            tile = x[start : start + _TILE]
            ruled_out = np.zeros((len(tile), len(self.values)), np.uint32)
            for feature, edges, masks in self._lookups:
                ruled_out |= masks.take(edges.searchsorted(tile[:, feature], "right"), axis=0)
            leaf = np.bitwise_count(ruled_out & ~(ruled_out + np.uint32(1)))  # the run of ones at the low end
            result[start : start + _TILE] = self.values.take(first_leaf + leaf).sum(axis=1)
        return result + self.baseline

    @cached_property
    def _lookups(self) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """Per feature: its bins' edges and the leaves that each bin rules out (bins, trees). NaN is the last bin."""
        lookups = []
        for feature in np.unique(self.feature):
            own = self.feature == feature
            finite, missing = own & np.isfinite(self.threshold), own & self.missing_right
            thresholds, position = np.unique(self.threshold[finite], return_inverse=True)
            masks = np.zeros((len(thresholds) + 2, len(self.values)), np.uint32)
            np.bitwise_or.at(masks, (position + 1, self.tree[finite]), self.left_leaves[finite])
            masks[:-1] = np.bitwise_or.accumulate(masks[:-1], axis=0)
            np.bitwise_or.at(masks[-1], self.tree[missing], self.left_leaves[missing])
            lookups.append((int(feature), np.append(np.nextafter(thresholds, np.inf), np.nan), masks))
        return lookups
