"""Five levels for each input, and the bits that an RBM needs (section 3.1 of the paper, step 6)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

LEVELS = 5


@dataclass(frozen=True)
class Coding:
    """One-hot, as in the paper, an input has a bit for each level.

    `cumulative`, it has a bit for being above each cut, so that neighbouring levels share what is learned.
    """

    cuts: NDArray[np.float64]
    """Shape (inputs, 4): the greatest value of each level but the last. Infinite where levels are left unused."""
    shares: NDArray[np.float64]
    """Shape (inputs, 5): how the training rows fell among the levels."""
    cumulative: bool

    @classmethod
    def fit(cls, x: NDArray[np.float64], *, cumulative: bool) -> Self:
        known = [column[~np.isnan(column)] for column in x.T]
        cuts = np.array([_cuts(column) for column in known])
        levels = [np.searchsorted(own, column) for own, column in zip(cuts, known, strict=True)]
        counts = np.array([np.bincount(level, minlength=LEVELS) for level in levels])
        return cls(cuts, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), cumulative)

    def levels(self, x: NDArray[np.float64]) -> NDArray[np.uint8]:
        """Shape (rows, inputs): from 0, low, to 4, high. An unknown value has level 0."""
        return np.asarray(self._above(x).sum(axis=1, dtype=np.uint8).T)

    def bits(self, x: NDArray[np.float64]) -> NDArray[np.float32]:
        """Shape (rows, inputs * 4 or 5). An unknown value is spread over the levels as the training rows were."""
        on = self._above(x) if self.cumulative else self.levels(x).T[:, None, :] == np.arange(LEVELS)[:, None]
        bits = on.astype(np.float32)
        unknown = np.isnan(x.T)
        for column in np.flatnonzero(unknown.any(axis=1)):
            np.copyto(bits[column], self._unknown[column, :, None], where=unknown[column])
        return np.asarray(bits.reshape(-1, len(x)).T)

    def _above(self, x: NDArray[np.float64]) -> NDArray[np.bool_]:
        return x.T[:, None, :] > self.cuts[:, :, None]

    @cached_property
    def _unknown(self) -> NDArray[np.float64]:
        """In sixteenths, which float32 adds exactly."""
        return np.rint(16 * (1 - self.shares.cumsum(axis=1)[:, :-1] if self.cumulative else self.shares)) / 16


def _cuts(values: NDArray[np.float64]) -> list[float]:
    """Each cut takes an equal share of the rows still left, so a value that most rows share uses only one level.

    A cut lies midway between two values, where rounding cannot move a row across it.
    """
    cuts = []
    for levels_left in range(LEVELS, 1, -1):
        top = np.quantile(values, 1 / levels_left, method="lower") if len(values) else np.inf
        if len(values) and top == values.max():  # the shared value is the greatest: cut just under it
            top = values[values < top].max(initial=-np.inf)
        values = values[values > top] if np.isfinite(top) else values[:0]
        cuts.append(float(top + values.min()) / 2 if len(values) else np.inf)
    return cuts
